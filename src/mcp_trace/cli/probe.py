"""The `probe` command."""

import math
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, Final

import typer

from mcp_trace.cli.console import fail
from mcp_trace.cli.flags import with_options
from mcp_trace.cli.judging import finish
from mcp_trace.render.safe_text import short_line
from mcp_trace.report.judgement import Judgement
from mcp_trace.run.option_types import Group
from mcp_trace.run.options import Options
from mcp_trace.run.pipeline import file_judge, run
from mcp_trace.trace.reader import read_events

if TYPE_CHECKING:
    from mcp_trace.capture.probe.settings import Settings

# What reports call the trace when it is not kept.
UNKEPT_TRACE: Final = "probe.jsonl"

_server_flag = partial(typer.Option, rich_help_panel="The server")
_trace_flag = partial(typer.Option, rich_help_panel="The trace")
_tools_flag = partial(typer.Option, rich_help_panel="Tools to call")
_stopping_flag = partial(typer.Option, rich_help_panel="When to stop")


@with_options(without=[Group.READING], fixed={"party": "server"})
def probe(
    options: Options,
    context: typer.Context,
    command: Annotated[
        list[str] | None,
        typer.Argument(metavar="-- COMMAND", help="The command that starts a stdio server."),
    ] = None,
    url: Annotated[
        str | None, _server_flag(metavar="URL", help="A Streamable HTTP endpoint.")
    ] = None,
    output: Annotated[
        str | None,
        _trace_flag("-o", "--output", metavar="PATH", help="Keep the trace: a file or a folder."),
    ] = None,
    force: Annotated[bool, _trace_flag("--force", help="Overwrite the trace file.")] = False,
    call: Annotated[
        list[str] | None,
        _tools_flag(metavar="NAME[=JSON]", help="Call this tool, not the read-only ones."),
    ] = None,
    call_all: Annotated[
        bool, _tools_flag("--call-all", help="Call every tool, also those that change things.")
    ] = False,
    skip: Annotated[
        list[str] | None, _tools_flag(metavar="NAME", help="Never call this tool.")
    ] = None,
    env: Annotated[
        list[str] | None,
        _server_flag(metavar="NAME[=VALUE]", help="Give the server this environment variable."),
    ] = None,
    header: Annotated[
        list[str] | None,
        _server_flag(metavar="'NAME: VALUE'", help="Send this header; ${VAR} reads a variable."),
    ] = None,
    timeout: Annotated[
        float,
        _stopping_flag(metavar="SECONDS", help="The wait for an answer; twice this for the first."),
    ] = 15,
    max_time: Annotated[
        float, _stopping_flag(metavar="SECONDS", help="Stop probing after this long.")
    ] = 300,
    max_requests: Annotated[
        int, _stopping_flag(min=1, metavar="N", help="Stop probing after this many requests.")
    ] = 2000,
) -> None:
    """Drive a server through the specification, and judge how it answers."""
    from mcp_trace.capture.probe import settings as given
    from mcp_trace.capture.probe.errors import ProbeError

    if bool(command) == (url is not None):
        fail("name one server: mcp-trace probe -- COMMAND..., or mcp-trace probe --url URL")
    if (header and command) or (env and url):
        fail("--header goes with --url, and --env with a command")
    if options.party == "client":
        fail("probe judges the server alone, so the party cannot be client")
    if not all(0 < seconds < math.inf for seconds in (timeout, max_time)):
        fail("--timeout and --max-time must be more than 0 seconds")
    limits = {"--max-time": "max_time", "--max-requests": "max_requests"}
    try:
        settings = given.Settings(
            command=tuple(command or ()),
            url=None if url is None else given.check_url(url),
            env=given.server_environment(env or (), os.environ),
            headers=given.parse_headers(header or (), os.environ),
            revision=options.revision,
            tools=given.ToolChoice(given.parse_calls(call or ()), call_all, frozenset(skip or ())),
            timeout=timeout,
            max_time=max_time,
            max_requests=max_requests,
            users_limits=frozenset(
                flag for flag, name in limits.items() if _is_given(context, name)
            ),
        )
    except ProbeError as error:
        fail(str(error))
    with tempfile.TemporaryDirectory() as folder:
        destination = os.path.join(folder, UNKEPT_TRACE) if output is None else output
        judgement = _probe_and_judge(settings, options, destination, force, output is not None)
    options = options.replace(party="server", traces=[], reports=[])
    finish(run(options, also=[judgement]), options)


def _is_given(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def _probe_and_judge(
    settings: "Settings", options: Options, destination: str, force: bool, kept: bool
) -> Judgement:
    import asyncio

    from mcp_trace.capture.child import CannotStart, find_program
    from mcp_trace.capture.probe import summary
    from mcp_trace.capture.probe.runner import run_probe
    from mcp_trace.trace.writer import CannotWriteTrace, TraceWriter

    try:
        if settings.command:
            find_program(settings.command[0])  # before --force empties the old trace
        writer = TraceWriter(destination, force=force, scrub=settings.secrets().redact)
    except CannotStart as error:
        return Judgement(errors=[str(error)])
    except CannotWriteTrace as error:
        fail(str(error))
    with writer, _progress() as show:
        outcome = asyncio.run(run_probe(settings, writer, show))
    for what, lines in summary.stderr_tails(settings, outcome):
        print(short_line(f"mcp-trace: {what} Its standard error ended with:"), file=sys.stderr)
        print(*(short_line(f"  | {line}") for line in lines), sep="\n", file=sys.stderr)
    notes = summary.notes(settings, outcome)
    writer.close_with_notes(notes)
    errors = [note.text for note in notes if note.effect == "error"]
    if not writer.events:
        if writer.path.is_file():
            writer.path.unlink()  # or the next run would need --force
        return Judgement(errors=errors or [outcome.failure or "the trace could not be written"])
    if outcome.is_wrong_address:
        return Judgement(errors=errors)
    name = writer.path.as_posix() if kept else UNKEPT_TRACE
    judgement = file_judge(options).judge(
        name, lambda: read_events(str(writer.path), options.limits)
    )
    if writer.lost_events:
        judgement.errors += [
            *errors,
            f"the trace could not be written after {writer.events} events",
        ]
    return judgement


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Probing") as status:
        yield lambda text: status.update(Text(short_line(text, 100)))
