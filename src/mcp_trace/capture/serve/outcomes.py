"""Says how a run ended, where the traffic alone does not show it."""

from mcp_trace.capture.serve.runs import Run
from mcp_trace.protocol.revisions import TRAITS


def trouble(run: Run) -> str | None:
    """What went wrong with the client's process, if anything did."""
    ended, server = run.ended, run.server
    if not run.settings.command:
        return None if server.was_reached else "no client connected"
    if ended is None:
        what = "did not exit" if server.was_reached else "did not connect"
        return f"the client {what} within {run.settings.timeout:g} s, and was stopped"
    how = f"exited with status {ended.code}"
    if ended.signal is not None:
        how = f"crashed with signal {ended.signal}"
    if not server.was_reached:
        return f"the client {how} and never connected"
    gave_up = run.scenario.may_give_up and server.was_provoked and ended.signal is None
    return None if ended.code == 0 or gave_up else f"the client {how}"


def speaks(run: Run, *, exactly: bool) -> bool:
    """Whether the client used the run's revision or, if not `exactly`, another of its era."""
    if exactly:
        return run.revision in run.server.spoken
    era = TRAITS[run.revision].has_handshake
    return any(TRAITS[revision].has_handshake == era for revision in run.server.spoken)
