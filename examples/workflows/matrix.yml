# Judges on each system, then gates once on the whole.
name: MCP conformance

on: pull_request

permissions:
  contents: read

jobs:
  probe:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/mcp-trace-action/setup@v1
      # Install or build your server here.
      - shell: bash
        run: >-
          mcp-trace probe -o "traces/$RUNNER_OS.jsonl" --json "reports/$RUNNER_OS.json"
          --fail-on never --allow-partial -- python server.py
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: report-${{ matrix.os }}
          path: reports/

  gate:
    needs: probe
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: report-*
          path: reports
          merge-multiple: true
      - uses: org/mcp-trace-action@v1
        with:
          # Named one by one, so that a job that made no report fails the gate.
          reports: |
            reports/Linux.json
            reports/macOS.json
            reports/Windows.json
          party: server
          compact: true
