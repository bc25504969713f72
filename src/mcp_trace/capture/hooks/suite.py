"""Runs a test suite with the hooks in place, and writes a trace for each of its sessions."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from mcp_trace.capture import signals
from mcp_trace.capture.child import Child
from mcp_trace.capture.hooks.replay import write_trace
from mcp_trace.capture.hooks.sessions import sessions_in
from mcp_trace.capture.hooks.spool import read_spool
from mcp_trace.trace.events import Exit
from mcp_trace.trace.writer import CannotWriteTrace


@dataclass
class SuiteRun:
    ended: Exit
    traces: int
    sdk_paths: set[str]
    """Files or folders of the SDKs that the tests loaded."""
    error: str | None = None
    """Why not all of the traces could be written."""


def run_suite(command: Sequence[str], folder: Path) -> SuiteRun:
    # Only we can read this folder, which matters because the spool is not masked.
    with tempfile.TemporaryDirectory(prefix="mcp-trace-", ignore_cleanup_errors=True) as temporary:
        # Node's coverage tools leave out whatever is under `node_modules`.
        hooks = Path(temporary, "node_modules", "mcp-trace-hooks")
        # The hooks find the spool beside them, so they need no variable of their own.
        (hooks / "spool").mkdir(parents=True)
        for language in ("python", "node"):
            _copy_files(Path(__file__).with_name(language), hooks / language)
        with (
            Child(command, env=_with_hooks(os.environ, hooks), stdin=None, stdout=None) as child,
            signals.handling(signals.FORWARDED, child.send_signal),
        ):
            ended = child.wait()
        spool = read_spool(hooks / "spool")
    run = SuiteRun(ended, 0, spool.sdk_paths)
    stem = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{os.getpid()}"
    try:
        for number, session in enumerate(sessions_in(spool.channels), 1):
            if not write_trace(session, folder / f"{stem}-{number:04}.jsonl"):
                raise CannotWriteTrace(f"the traces in {folder} are incomplete")
            run.traces = number
    except CannotWriteTrace as error:
        run.error = str(error)
    return run


def _copy_files(source: Path, target: Path) -> None:
    """Unlike `copytree`, this does not pass on the modes of a read-only installation."""
    target.mkdir()
    for file in filter(Path.is_file, source.iterdir()):
        shutil.copyfile(file, target / file.name)


def _with_hooks(env: Mapping[str, str], hooks: Path) -> dict[str, str]:
    preload = (hooks / "node" / "preload.cjs").as_posix()
    return {
        **env,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(hooks / "python"), env.get("PYTHONPATH")])),
        "NODE_OPTIONS": f'--require "{preload}" {env.get("NODE_OPTIONS", "")}'.strip(),
    }
