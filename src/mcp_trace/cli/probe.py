"""The `probe` command."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Final

from mcp_trace.cli.console import fail, is_output_redirected
from mcp_trace.cli.flags import with_options
from mcp_trace.cli.judging import finish
from mcp_trace.cli.probe_flags import with_probe_options
from mcp_trace.engine.files import load_rules
from mcp_trace.render.safe_text import short_line
from mcp_trace.report.judgement import Judgement
from mcp_trace.report.model import Report
from mcp_trace.run.config import probe_table_name
from mcp_trace.run.option_types import Group
from mcp_trace.run.options import Options
from mcp_trace.run.pipeline import file_judge, run
from mcp_trace.run.probe_entries import probe_entries
from mcp_trace.run.probe_options import ProbeOptions
from mcp_trace.run.secrets import secrets_of
from mcp_trace.trace.reader import read_events

if TYPE_CHECKING:
    from mcp_trace.capture.probe.settings import Settings
    from mcp_trace.capture.probe.state import Outcome

# What reports call the trace when it is not kept.
UNKEPT_TRACE: Final = "probe.jsonl"


@with_options(without=[Group.READING], fixed={"party": "server"})
@with_probe_options
def probe(options: Options, wanted: ProbeOptions) -> None:
    """Drive a server through the specification, and judge how it answers."""
    from mcp_trace.capture.probe import summary

    if options.party == "client":
        fail("probe judges the server alone, so the party cannot be client")
    settings, output, force = _settings(wanted, options.revision), wanted.output, wanted.force
    with tempfile.TemporaryDirectory() as folder:
        destination = os.path.join(folder, UNKEPT_TRACE) if output is None else output
        judgement, outcome = _probe_and_judge(
            settings, options, destination, force, output is not None
        )
    options = options.replace(party="server", traces=[], reports=[])
    report = run(options, also=[judgement])
    table = probe_table_name(options.config_used.path if options.config_used else None)
    _explain_incidents(summary.stderr_tails(settings, outcome), report, options)
    arguments = summary.suggested_arguments(settings, outcome)
    entries = probe_entries(report.tools, arguments, table, secrets_of(judgement))
    finish(replace(report, probe_entries=entries), options)


def _settings(wanted: ProbeOptions, revision: str | None) -> "Settings":
    from mcp_trace.capture.probe import settings as given
    from mcp_trace.capture.probe.errors import ProbeError

    if not (wanted.command or wanted.url):
        fail(
            "name one server: mcp-trace probe -- COMMAND..., mcp-trace probe --url URL, "
            "or `command` or `url` in the config's [probe] table"
        )
    if (wanted.header and not wanted.url) or (wanted.env and not wanted.command):
        fail("--header goes with --url, and --env with a command")
    if wanted.root and not os.path.isdir(wanted.root):
        fail(f"--root {wanted.root}: there is no such folder")
    limits = wanted.model_fields_set & {"max_time", "max_requests"}
    try:
        calls = [(call.tool, call.arguments) for call in wanted.calls]
        return given.Settings(
            command=tuple(wanted.command),
            url=wanted.url and given.check_url(wanted.url),
            env=given.server_environment(wanted.env, os.environ),
            headers=given.parse_headers(wanted.header, os.environ),
            root=Path(wanted.root).resolve() if wanted.root else None,
            one_process=wanted.one_process,
            revision=revision,
            tools=given.ToolChoice(
                calls=(*calls, *given.parse_calls(wanted.call)),
                only_named=bool(wanted.call),
                everything=wanted.call_all,
                skipped=frozenset(wanted.skip),
            ),
            timeout=wanted.timeout,
            max_time=wanted.max_time,
            max_requests=wanted.max_requests,
            users_limits=frozenset(f"--{name.replace('_', '-')}" for name in limits),
        )
    except ProbeError as error:
        fail(str(error))


def _probe_and_judge(
    settings: "Settings", options: Options, destination: str, force: bool, kept: bool
) -> tuple[Judgement, "Outcome"]:
    import asyncio

    from mcp_trace.capture.child import CannotStart, find_program
    from mcp_trace.capture.probe import summary
    from mcp_trace.capture.probe.runner import run_probe
    from mcp_trace.capture.probe.state import Outcome
    from mcp_trace.trace.writer import CannotWriteTrace, TraceWriter

    try:
        if settings.command:
            find_program(settings.command[0])  # before --force empties the old trace
        writer = TraceWriter(destination, force=force, scrub=settings.secrets().redact)
    except CannotStart as error:
        return Judgement(errors=[str(error)]), Outcome()
    except CannotWriteTrace as error:
        fail(str(error))
    with writer, _progress() as show:
        outcome = asyncio.run(run_probe(settings, writer, show, load_rules))
    notes = summary.notes(settings, outcome)
    writer.close_with_notes(notes)
    errors = [note.text for note in notes if note.effect == "error"]
    if not writer.events:
        if writer.path.is_file():
            writer.path.unlink()  # or the next run would need --force
        errors = errors or [outcome.failure or "the trace could not be written"]
        return Judgement(errors=errors), outcome
    if outcome.is_wrong_address:
        return Judgement(errors=errors), outcome
    name = writer.path.as_posix() if kept else UNKEPT_TRACE
    judgement = file_judge(options).judge(
        name, lambda: read_events(str(writer.path), options.limits)
    )
    if writer.lost_events:
        judgement.errors += [
            *errors,
            f"the trace could not be written after {writer.events} events",
        ]
    return judgement, outcome


def _explain_incidents(
    tails: list[tuple[str, list[str]]], report: Report, options: Options
) -> None:
    """Prints the server's last lines, unless a finding will show them in the same log."""
    is_logged = options.format == "text" and not is_output_redirected()
    shown = [finding.stderr for finding in report.findings if is_logged and finding.is_open]
    for what, lines in tails:
        # A finding cuts long lines short.
        if any(len(lines) == len(cut) and all(map(str.startswith, lines, cut)) for cut in shown):
            continue
        print(short_line(f"mcp-trace: {what} Its standard error ended with:"), file=sys.stderr)
        print(*(short_line(f"  | {line}") for line in lines), sep="\n", file=sys.stderr)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Probing") as status:
        yield lambda text: status.update(Text(short_line(text, 100)))
