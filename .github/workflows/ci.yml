name: CI

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        # 3.13 is the image's Python. The old SDKs that the tests start cannot be installed on a newer one.
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}
      - name: Put micromamba on PATH, to install actionlint
        uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
          generate-run-shell: false
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: A sound trace passes
        uses: ./
        with:
          traces: examples/traces/sound.jsonl
          fail-on: warning
      - name: A faulty trace fails
        id: faulty
        continue-on-error: true
        uses: ./
        with:
          traces: examples/traces/faulty.jsonl
          annotations: false
      - name: It failed for the right reason
        env:
          EXIT_CODE: ${{ steps.faulty.outputs.exit-code }}
          SARIF: ${{ steps.faulty.outputs.sarif-file }}
        run: test "$EXIT_CODE" = 1 && grep -q faulty_server.py "$SARIF"

  setup:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.x"
      - uses: ./setup
      - run: pip install "mcp>=2.4,<3"
      - run: mcp-trace probe -- python examples/notes-server/server.py
