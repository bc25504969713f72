# Publishes a tag only if the server conforms, breaks no caller of the last tag, and the traffic
# really exercised what matters.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # to find the last tag
      - uses: org/mcp-trace-action/setup@v1
      # Install or build your server here.
      - run: mcp-trace probe -o traces/probe.jsonl --fail-on never --allow-partial -- python server.py
      - name: Record the last tag, if there is one
        run: |
          last=$(git describe --tags --abbrev=0 --match 'v*' HEAD^) || exit 0
          git worktree add "$RUNNER_TEMP/last" "$last"
          cd "$RUNNER_TEMP/last"
          # Install or build that version here.
          mcp-trace probe -o "$GITHUB_WORKSPACE/previous/probe.jsonl" --no-config \
            --fail-on never --allow-partial -- python server.py
      - name: Fetch the last release's report, if it has one
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release download --pattern mcp-trace.json --dir previous || true
      - uses: org/mcp-trace-action@v1
        with:
          traces: traces/*.jsonl
          party: server
          compact: true
          fail-on: warning
          baseline: mcp-trace-baseline.json # from `mcp-trace validate --write-baseline`
          require: TOOL-003 TOOL-011
          require-revision: 2025-11-25
          contract: ${{ hashFiles('previous/probe.jsonl') && 'previous/probe.jsonl' || '' }}
          compare: ${{ hashFiles('previous/mcp-trace.json') && 'previous/mcp-trace.json' || '' }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: mcp-trace-report
          path: mcp-trace.json

  publish:
    needs: conformance
    runs-on: ubuntu-latest
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: mcp-trace-report
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" mcp-trace.json --repo "$GITHUB_REPOSITORY" --generate-notes
