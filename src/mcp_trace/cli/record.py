"""`mcp-trace record`: write a trace of other programs' traffic."""

from typing import Annotated

import typer

from mcp_trace.capture.child import CannotStart, find_program
from mcp_trace.capture.pipes import reserve_standard_streams
from mcp_trace.capture.record.wrapper import wrap_server
from mcp_trace.capture.signals import exit_like
from mcp_trace.cli.console import complain, fail
from mcp_trace.secrets import KnownSecrets
from mcp_trace.trace.events import Exit
from mcp_trace.trace.writer import CannotWriteTrace, TraceWriter


def record(
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="The trace to write. In a folder (end it with /), each run gets a new file.",
        ),
    ],
    command: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- COMMAND...]",
            help="The stdio server; with --upstream, the tests to run against MCP_TRACE_URL.",
        ),
    ] = None,
    upstream: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Be a reverse proxy for this Streamable HTTP server."),
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT", help="The proxy's address. By default, a free port on loopback."
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the trace.")] = False,
) -> None:
    """Record the traffic between your client and a stdio or HTTP server."""
    if upstream is None and not command:
        fail("name the server: `-- COMMAND...` for stdio, or `--upstream URL` for HTTP")
    if upstream is None and listen is not None:
        fail("--listen needs --upstream")
    reserve_standard_streams()
    try:
        if command:
            find_program(command[0])  # before --force empties the old trace
        if upstream is None:
            with TraceWriter(output, force=force) as writer:
                ended = wrap_server(command or [], writer)
        else:
            ended = _record_http(upstream, listen or "0", command or [], output, force)
    except CannotStart as error:
        fail(str(error), error.status)
    except CannotWriteTrace as error:
        fail(str(error))
    exit_like(ended)


def _record_http(upstream: str, listen: str, command: list[str], output: str, force: bool) -> Exit:
    # These imports are slow, and recording a stdio server does not need them.
    import asyncio

    from mcp_trace.capture.addresses import BadAddress, listen_on, parse_url
    from mcp_trace.capture.http_recorder import MIN_ECHOED_TOKEN_LENGTH
    from mcp_trace.capture.record.proxy import URL_VARIABLE, run_proxy

    try:
        url = parse_url(upstream, ("http", "https"))
    except BadAddress as error:
        fail(f"--upstream {error}")
    try:
        listener = listen_on(listen)
    except BadAddress as error:
        fail(f"--listen {error}")
    secrets = KnownSecrets(MIN_ECHOED_TOKEN_LENGTH)
    with listener, TraceWriter(output, force=force, scrub=secrets.scrub) as writer:
        ended = asyncio.run(run_proxy(url, listener, writer, secrets, command))
    if command and not writer.events and not writer.lost_events:
        complain(f"nothing was recorded. Does the client use {URL_VARIABLE}?")
    return ended
