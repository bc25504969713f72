"""One run of the Action: judge, write the reports, and tell the runner."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mcp_trace.action.inputs import FILE_OPTIONS, Inputs
from mcp_trace.action.workspace import (
    allowed_roots,
    checkout_of,
    confine,
    confine_options,
    owned_by_workspace_owner,
    workflow_anchor,
)
from mcp_trace.errors import UsageError, crash_message, crash_traceback
from mcp_trace.render import annotations, render, wording
from mcp_trace.render.safe_text import log_line
from mcp_trace.report.model import Report
from mcp_trace.run.config import find_config
from mcp_trace.run.options import Options, parse_options
from mcp_trace.run.paths import is_within
from mcp_trace.run.pipeline import failed_report, publish, run


def run_step(environment: Mapping[str, str]) -> int:
    if os.path.isdir(workspace := environment.get("GITHUB_WORKSPACE", "")):
        os.chdir(workspace)
    inputs = Inputs(environment)
    roots = allowed_roots(inputs)
    # Until the options are known to be valid, the inputs alone say where the reports go.
    files = {field: p for field, p in inputs.report_files().items() if is_within(p, roots)}
    options = parse_options(files)
    try:
        options = options.replace(**inputs.action_only())
        options = _checked_options(inputs, roots, environment)
        with owned_by_workspace_owner([options.write_baseline, options.write_contract]):
            report = run(options, roots=roots, checkout=checkout_of(options))
    except UsageError as error:
        report = failed_report(str(error))
    except Exception:  # A traceback may quote a trace, and the runner reads commands from it.
        _print("".join(f"{log_line(line)}\n" for line in crash_traceback().splitlines()))
        report = failed_report(crash_message())
    with owned_by_workspace_owner(options.files.values()):
        report, write_errors = publish(report, options)
    _print(render(report, options.format, compact=options.compact))
    if options.format != "text" and report.config:  # The text report names the file itself.
        print(log_line(wording.config_sentence(report.config)), file=sys.stderr)
    if options.annotations:
        _print(annotations.render(report))
    elif report.verdict == "incomplete":
        _print(annotations.render(replace(report, findings=[])))
    if options.job_summary:
        _append(environment.get("GITHUB_STEP_SUMMARY"), render(report, "markdown"))
    _append(environment.get("GITHUB_OUTPUT"), _outputs(report, options, write_errors))
    return report.exit_code


def _checked_options(inputs: Inputs, roots: list[Path], environment: Mapping[str, str]) -> Options:
    found = find_config() if inputs.action_only().get("use_config", True) else None
    for config in inputs.paths("config") or filter(None, [found]):
        confine(config, roots)
    options = inputs.options()
    confine_options(options, roots)
    if not (options.traces or options.reports or options.client_log or options.server_log):
        raise UsageError("input traces: give the trace files to judge, one path or glob a line")
    anchor = options.anchor or workflow_anchor(environment, checkout_of(options))
    return options.replace(anchor=anchor)


def _outputs(report: Report, options: Options, write_errors: list[str]) -> str:
    values = {
        "verdict": report.verdict,
        "exit-code": str(report.exit_code),
        "errors": str(len(report.open_findings("error"))),
        "warnings": str(len(report.open_findings("warning"))),
    }
    for field in FILE_OPTIONS:
        path = getattr(options, field)
        has_failed = any(error.startswith(f"{path}: ") for error in write_errors)
        values[field.replace("_", "-")] = path if path and not has_failed else ""
    # A line break in a path would start another output.
    return "".join(f"{name}={v if v.isprintable() else ''}\n" for name, v in values.items())


def _append(path: str | None, text: str) -> None:
    try:
        if path:
            with open(path, "a", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        _print(annotations.command("warning", f"{path}: {error.strerror}") + "\n")


def _print(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
