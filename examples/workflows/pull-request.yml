# Annotates pull requests and uploads SARIF. The job that runs the pull request's code can only
# read; the job that can write runs none of it. Both work on pull requests from forks.
name: MCP conformance

on:
  pull_request:
  push:
    branches: [main] # code scanning compares a pull request with this branch's results

permissions: {}

jobs:
  judge:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      verdict: ${{ steps.judge.outputs.verdict }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/mcp-trace-action/setup@v1
      # Install or build your server here.
      - run: mcp-trace probe -o traces/probe.jsonl --fail-on never --allow-partial -- python server.py
      - id: judge
        if: ${{ !cancelled() }}
        uses: org/mcp-trace-action@v1
        with:
          traces: traces/*.jsonl
          party: server
          compact: true
          html-file: mcp-trace.html
      - if: ${{ !cancelled() && steps.judge.outputs.sarif-file }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: mcp-trace-reports # comment.yml reads the JSON report from it
          path: |
            ${{ steps.judge.outputs.sarif-file }}
            ${{ steps.judge.outputs.json-file }}
            ${{ steps.judge.outputs.html-file }}

  upload:
    needs: judge
    # A run that could not judge must not close the alerts of one that could.
    if: ${{ !cancelled() && contains(fromJSON('["pass", "fail"]'), needs.judge.outputs.verdict) }}
    runs-on: ubuntu-latest
    permissions:
      actions: read # only private repositories need this and the next
      contents: read
      security-events: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: mcp-trace-reports
      - uses: github/codeql-action/upload-sarif@5595ccaf912efad79be6eef63a5619ff05969be3 # v4.37.6
        with:
          sarif_file: mcp-trace.sarif
          category: mcp-trace
