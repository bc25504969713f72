"""`mcp-trace bridge`: serve a remote HTTPS server on stdio."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

_MIN_ECHOED_KEY_LENGTH = 8


def bridge(
    client_file: Annotated[
        Path,
        typer.Argument(metavar="CLIENT_FILE", help="TOML with url, key_file and, optionally, ca."),
    ],
    record: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Write a trace of the HTTP side. In a folder, each run gets a new file.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the trace.")] = False,
) -> None:
    """Let an agent that only starts stdio commands use a remote HTTPS server."""
    import asyncio

    from mcp_trace.capture.bridge.client_file import BadClientFile, read_client_file
    from mcp_trace.capture.bridge.errors import Fatal
    from mcp_trace.capture.bridge.run import run_bridge
    from mcp_trace.capture.pipes import reserve_standard_streams
    from mcp_trace.secrets import KnownSecrets
    from mcp_trace.trace.writer import CannotWriteTrace, TraceWriter

    reserve_standard_streams()
    secrets = KnownSecrets(_MIN_ECHOED_KEY_LENGTH)
    try:
        client = read_client_file(client_file)
        secrets.add(client.key)
        writer = None if record is None else TraceWriter(record, force=force, scrub=secrets.scrub)
        with writer or nullcontext():
            asyncio.run(run_bridge(client, writer, secrets))
    except (BadClientFile, CannotWriteTrace, Fatal) as error:
        cause = "--record: " if isinstance(error, CannotWriteTrace) else ""
        typer.echo(secrets.scrub_text(f"{cause}{error}"), err=True)
        raise typer.Exit(1 if isinstance(error, Fatal) else 2) from None
