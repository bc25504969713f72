name: MCP trace conformance
description: Judge recorded Model Context Protocol sessions against the specification, clause by clause.
branding:
  icon: check-circle
  color: purple

# An input with no default leaves the choice to the config file, and then to the default it names.
inputs:
  traces:
    description: Trace files, folders or globs, one a line. A line that starts with `!` excludes.
  reports:
    description: JSON reports of earlier jobs to merge, written like `traces`.
  client-log:
    description: What a client wrote, as JSON-RPC lines. It goes with `server-log`.
  server-log:
    description: What its server wrote.
  revision:
    description: Judge under this revision, whatever the sessions agreed.
  party:
    description: Whom to judge, `both` (the default), `server` or `client`.
  fail-on:
    description: The mildest finding that fails the step, `error` (the default), `warning` or `never`.
  ignore:
    description: Clause IDs or patterns whose findings do not count.
  require:
    description: Clause IDs or patterns that must be observed and pass.
  require-revision:
    description: Revisions that the server must have spoken.
  baseline:
    description: A file of findings to accept.
  write-baseline:
    description: Accept this run's findings in this file.
  compare:
    description: An earlier JSON report, to show what is new, fixed and no longer observed.
  portability:
    description: Clients to give portability advice for, or `all`.
  fail-on-portability:
    description: Set to `true` to let portability advice fail the step.
  source-root:
    description: The checkout, or a folder of it, in which to find each finding's source; by default the workspace.
  anchor:
    description: A file, or `file:line`, for findings that have no other place; by default the workflow's own.
  sarif-file:
    description: Where to write SARIF. Empty writes none.
    default: mcp-trace.sarif
  junit-file:
    description: Where to write JUnit XML. Empty writes none.
    default: mcp-trace.junit.xml
  json-file:
    description: Where to write the JSON report. Empty writes none.
    default: mcp-trace.json
  summary-file:
    description: Where to write a copy of the job summary.
  summary:
    description: Set to `false` to write no job summary.
  annotations:
    description: Set to `false` to annotate no findings.
  format:
    description: What to print in the log, `text` (the default), `json`, `sarif`, `junit` or `markdown`.
  strict-format:
    description: Set to `true` to refuse anything but plain JSON Lines.
  max-line-bytes:
    description: The longest line to read; by default 67108864.
  max-events:
    description: The most events to read in a trace; by default 10000000.
  max-depth:
    description: The deepest nesting to read; by default 200.
  jobs:
    description: How many files to judge at once; by default one per core.
  config:
    description: A config file to read in place of `mcp-trace.toml` or `pyproject.toml`.
  # The runner rewrites a host path that starts an input. The `@` keeps these two as they are.
  host-workspace:
    description: Leave unset. It lets the container follow paths that start with `github.workspace`.
    default: "@${{ github.workspace }}"
  host-temp:
    description: Leave unset. It does the same for `runner.temp`.
    default: "@${{ runner.temp }}"

outputs:
  verdict:
    description: "`pass`, `fail` or `incomplete`."
  exit-code:
    description: 0 if the gate passed, 1 if it failed, 2 if the traces could not be judged, 3 if one is malformed.
  errors:
    description: How many errors were found, without the accepted and ignored ones.
  warnings:
    description: How many warnings were found, without the accepted and ignored ones.
  sarif-file:
    description: The SARIF file that was written.
  junit-file:
    description: The JUnit file that was written.
  json-file:
    description: The JSON report that was written.

runs:
  using: docker
  image: Dockerfile
