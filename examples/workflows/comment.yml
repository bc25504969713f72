# Keeps one comment on each pull request up to date. It follows pull-request.yml, and runs only
# once it is on the default branch.
#
# It is safe for forks. It checks out nothing and runs none of the pull request's code. It asks
# GitHub which pull request the run was for, and quotes the report only inside a code block.
name: MCP comment

on: # zizmor: ignore[dangerous-triggers] A fork's own run cannot write a comment.
  workflow_run:
    workflows: [MCP conformance]
    types: [completed]

permissions: {}

concurrency:
  group: mcp-comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    permissions:
      actions: read
      pull-requests: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        continue-on-error: true # A run without a report must replace the last comment too.
        with:
          name: mcp-trace-reports
          path: ${{ runner.temp }}/reports
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Write or update the comment
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          REPORT: ${{ runner.temp }}/reports/mcp-trace.json
          HEAD: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
          SHA: ${{ github.event.workflow_run.head_sha }}
          CONCLUSION: ${{ github.event.workflow_run.conclusion }}
          RUN_URL: ${{ github.event.workflow_run.html_url }}
        run: |
          api="repos/$GITHUB_REPOSITORY"
          number=$(gh api -X GET "$api/pulls" -f head="$HEAD" | jq 'map(select(.head.sha == env.SHA))[0].number')
          if [ "$number" = null ]; then
            echo "The pull request is closed, or has a newer commit."
            exit 0
          fi

          # The indent makes a code block, and no line break is left that could end it.
          quoted=$(jq -ren 'input
            | [.findings[] | select(.severity != "notice" and .accepted == null and (.ignored | not))]
              as $open
            | .reason, ($open | map("\(.severity): \(.message)") | unique | .[:20][])
            | "    " + (.[:500] | gsub("[\\p{C}\\p{Zl}\\p{Zp}]"; " "))' "$REPORT") ||
            quoted="The run made no report."
          export MARK='<!-- mcp-trace -->'
          body=$(printf '%s\n### MCP conformance: %s\n\n%s\n\n[The full report](%s), for %s\n' \
            "$MARK" "$CONCLUSION" "$quoted" "$RUN_URL" "$SHA")

          id=$(gh api --paginate "$api/issues/$number/comments" | jq -s 'add
            | map(select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))))[0].id')
          if [ "$id" = null ]; then
            gh api --silent -X POST "$api/issues/$number/comments" -f body="$body"
          else
            gh api --silent -X PATCH "$api/issues/comments/$id" -f body="$body"
          fi
