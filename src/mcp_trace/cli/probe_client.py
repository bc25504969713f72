"""The `probe-client` command."""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Final

import typer

from mcp_trace.cli.console import complain, fail, show
from mcp_trace.cli.flags import with_options
from mcp_trace.cli.judging import finish
from mcp_trace.render.safe_text import short_line
from mcp_trace.report.judgement import Judgement
from mcp_trace.run.option_types import Group
from mcp_trace.run.options import Options
from mcp_trace.run.pipeline import file_judge, run
from mcp_trace.trace.reader import read_events

if TYPE_CHECKING:
    from mcp_trace.capture.serve.runs import Run, Settings
    from mcp_trace.capture.serve.suite import Choice

_MOST_JOBS: Final = 4
_OUTPUT_LINES: Final = 5


@with_options(without=[Group.READING], fixed={"party": "client"})
def probe_client(
    options: Options,
    command: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="-- COMMAND...",
            help="The client. Its last argument will be the server's URL or, on stdio, the "
            "server's command. Without a client, serve until stopped.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Keep the traces in this folder."),
    ] = None,
    transport: Annotated[
        str, typer.Option(metavar="http|stdio", help="How the client reaches the server.")
    ] = "http",
    scenario: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Run only this scenario; may be repeated."),
    ] = None,
    list_scenarios: Annotated[
        bool, typer.Option("--list", help="Show the scenarios, and exit.")
    ] = False,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long the client has for one scenario.")
    ] = 30,
    parallel: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many clients run at once.  [default: up to 4]"),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port to serve on; 0 is any.")
    ] = 0,
) -> None:
    """Provoke a client with a scripted server, and judge what it does."""
    from mcp_trace.capture.serve.runs import Settings

    if transport not in ("http", "stdio"):
        fail(f"--transport takes http or stdio, not {transport!r}")
    if list_scenarios:
        show(_table_of_scenarios())
        return
    if options.party == "server":
        fail("probe-client judges the client alone, so the party cannot be server")
    if not 0 < timeout < float("inf"):
        fail("--timeout takes a number of seconds above 0")
    choice = _choice(scenario or [], options.revision)
    # The revision chose what the server speaks. The traffic shows what the client spoke.
    options = options.replace(party="client", revision=None, traces=[], reports=[])
    with tempfile.TemporaryDirectory() as unkept:
        settings = Settings(
            command=command or [],
            folder=output or Path(unkept),
            transport="stdio" if transport == "stdio" else "http",
            timeout=timeout,
            port=port,
            jobs=1 if port else parallel or min(_MOST_JOBS, 2 * (os.cpu_count() or 1)),
        )
        _check_plan(choice, settings)
        judgements = _probe_and_judge(settings, choice, options, is_kept=output is not None)
    # The table of tools tells how a server did, and this one is ours.
    finish(replace(run(options, also=judgements), tools=[]), options)


def _choice(names: list[str], revision: str | None) -> "Choice":
    from mcp_trace.capture.serve.scenarios import SCENARIOS
    from mcp_trace.capture.serve.suite import Choice

    for name in names:
        if name not in SCENARIOS:
            fail(f"there is no scenario {name!r}; `mcp-trace probe-client --list` shows them")
    return Choice(names, revision)


def _check_plan(choice: "Choice", settings: "Settings") -> None:
    planned = {scenario.name for scenario, _ in choice.plan(settings.transport)}
    where = f"over {settings.transport}" + (f" on {choice.revision}" if choice.revision else "")
    for name in choice.names:
        if name not in planned:
            fail(f"the scenario {name} does not run {where}; see --list")
    if not planned:
        fail(f"no scenario runs {where}; try --transport stdio")
    if settings.port and not settings.command and len(choice.names) > 1:
        fail("each scenario needs a port of its own, so --port goes with one --scenario")
    if settings.folder.is_file():
        fail(f"{settings.folder} is a file; --output names a folder, since each run gets a trace")


def _table_of_scenarios() -> str:
    from mcp_trace.capture.serve.scenarios import SCENARIOS

    lines = []
    for each in SCENARIOS.values():
        first, last = each.revisions[0], each.revisions[-1]
        revisions = first if first == last else f"{first} to {last}"
        told = f"; the client is told {each.known_as}" if each.known_as else ""
        lines.append(f"{each.name}  ({', '.join(each.transports)}; {revisions}{told})")
        lines.append(f"    {each.about}")
    return "\n".join(lines) + "\n"


def _probe_and_judge(
    settings: "Settings", choice: "Choice", options: Options, is_kept: bool
) -> list[Judgement]:
    import asyncio

    from mcp_trace.capture.addresses import BadAddress
    from mcp_trace.capture.child import CannotStart, find_program
    from mcp_trace.capture.serve.suite import Suite
    from mcp_trace.trace.writer import CannotWriteTrace

    def announce(served: "Run", address: str) -> None:
        if options.format == "text":  # Any other report must have standard output to itself.
            print(address, flush=True)
        complain(f"serving {served.scenario.name} at {address}; Ctrl-C stops and judges.")

    suite = Suite(settings, choice, _explain)
    try:
        if settings.command:
            find_program(settings.command[0])  # before any old trace is replaced
        asyncio.run(suite.run_client() if settings.command else suite.serve(announce))
    except CannotStart as error:
        return [Judgement(errors=[str(error)])]
    except BadAddress as error:
        fail(f"--port {error}")
    except CannotWriteTrace as error:
        fail(str(error))
    return [_judge(each.writer.path, options, is_kept) for each in suite.runs]


def _judge(path: Path, options: Options, is_kept: bool) -> Judgement:
    name = path.as_posix() if is_kept else path.name
    return file_judge(options).judge(name, lambda: read_events(str(path), options.limits))


def _explain(ended: "Run", trouble: str) -> None:
    lines = ended.output.lines()[-_OUTPUT_LINES:]
    more = " Its output ended with:" if lines else ""
    complain(f"{ended.scenario.name} on {ended.revision}: {trouble}.{more}")
    for line in lines:
        print(short_line(f"  | {line}"), file=sys.stderr)
