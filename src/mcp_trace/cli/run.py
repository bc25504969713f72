"""`mcp-trace run`: record the sessions of a test suite."""

from pathlib import Path
from typing import Annotated

import typer

from mcp_trace.cli.console import complain, fail
from mcp_trace.render.wording import plural


def run(
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="DIR", help="The folder that gets a trace for each session."
        ),
    ],
    command: Annotated[
        list[str],
        typer.Argument(metavar="-- COMMAND...", help="The tests, such as pytest or npm test."),
    ],
) -> None:
    """Run your Python or Node tests, and record the MCP sessions in them."""
    from mcp_trace.capture.child import CannotStart
    from mcp_trace.capture.hooks.suite import run_suite
    from mcp_trace.capture.signals import exit_like

    older = _prepare(output)
    try:
        suite = run_suite(command, output)
    except CannotStart as error:
        fail(str(error), error.status)
    if suite.error or not suite.traces:
        complain(suite.error or _why_nothing_was_recorded(suite.sdk_paths))
        if suite.ended.code == 0:
            raise typer.Exit(2)
    else:
        sessions = plural(suite.traces, "session")
        complain(f"recorded {sessions}. Next: mcp-trace validate --party server {_quoted(output)}")
        if older:
            complain(
                f"{output} also holds traces from before this run, and those will be judged too."
            )
    exit_like(suite.ended)


def _prepare(folder: Path) -> bool:
    """Fails before the tests run if the folder is unusable. Returns whether it has traces."""
    import tempfile

    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError:
        fail(f"{folder} is a file; --output names a folder, since each session gets a trace")
    except OSError as error:
        fail(f"cannot write to {folder}: {error.strerror}")
    return any(folder.glob("*.jsonl"))


def _why_nothing_was_recorded(sdk_paths: set[str]) -> str:
    from mcp_trace.capture.hooks.sdk_versions import sdk_versions

    if sdks := sdk_versions(sdk_paths):
        cause = (
            f"The tests loaded {', '.join(sdks)}, but opened no session. "
            "A test that calls a tool's function directly sends no message, so connect a client"
        )
    else:
        cause = (
            "No MCP SDK for Python or Node was seen to load. The tests must connect a client, and "
            "whatever starts them, such as tox, must pass on PYTHONPATH and NODE_OPTIONS"
        )
    return f"nothing was recorded. {cause}. Or use `mcp-trace probe` or `mcp-trace record`."


def _quoted(path: Path) -> str:
    return f'"{path}"' if " " in str(path) else str(path)
