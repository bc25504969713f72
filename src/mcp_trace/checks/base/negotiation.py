"""The version with which a server answers `initialize`."""

from collections.abc import Hashable

from mcp_trace.checks.base.versions import could_be_a_revision, is_invented, listed_in
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, quote
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS
from mcp_trace.session.listeners import error, result
from mcp_trace.session.memos import Memo, TraceMemo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import SERVER, Error, Result, as_object

_AT = "/result/protocolVersion"


class Agreed(TraceMemo):
    """For each server in the trace, the revisions that it has agreed to, and on which line."""

    def __init__(self) -> None:
        self.by_server: Recent[Hashable, dict[str, int]] = Recent(1000)


class Listed(Memo):
    """The revisions that the server named when it refused an earlier `initialize`."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


def _identity(welcome: Result) -> Hashable:
    """A trace can hold several servers, so they are told apart by name, version and address."""
    info, exchange = as_object(welcome.result.get("serverInfo")), welcome.exchange
    name, version = info.get("name"), info.get("version")
    if type(name) is not str or type(version) is not str:
        return None
    if welcome.session.is_stdio:
        return name[:200], version[:200]
    if exchange is None or exchange.request is None:
        return None
    return name[:200], version[:200], exchange.header("host"), exchange.request.event.target_path


@remember(on=result("initialize", by=SERVER))
def note_agreed_revision(welcome: Result, agreed: Agreed) -> None:
    server, version = _identity(welcome), welcome.result.get("protocolVersion")
    if server is not None and version in HANDSHAKE_REVISIONS:
        agreed.by_server.put(
            server, {version: welcome.event.line} | agreed.by_server.get(server, {})
        )


@remember(on=error("initialize", by=SERVER))
def note_listed_revisions(refusal: Error, listed: Listed) -> None:
    listed.lines |= {v: refusal.event.line for v in listed_in(refusal) if v in HANDSHAKE_REVISIONS}


def _known_support(welcome: Result, agreed: Agreed, listed: Listed) -> dict[str, int]:
    return listed.lines | agreed.by_server.get(_identity(welcome), {})


def _requested(welcome: Result) -> str | None:
    version = welcome.request.params.get("protocolVersion") if welcome.request else None
    return version if type(version) is str else None


@check(on=result("initialize", by=SERVER))
def server_answers_with_a_supported_version(
    welcome: Result, agreed: Agreed, listed: Listed
) -> Verdict:
    asked, requested = welcome.request, _requested(welcome)
    answered = welcome.result.get("protocolVersion")
    if asked is None or type(welcome.payload.get("result")) is not dict:
        return None
    if "protocolVersion" not in welcome.result:
        return Problem("The result of `initialize` has no `protocolVersion`.", _AT)
    if type(answered) is not str:
        return Problem(f"`protocolVersion` is {quote(answered)}, not a string.", _AT)
    if answered == requested:
        if not is_invented(answered, asked):
            return OK
        text = (
            f"The server echoed the made-up version {quote(answered)} instead of offering its own."
        )
        return Problem(text, _AT, see=asked)
    if not could_be_a_revision(answered):
        text = f"{quote(answered)} is no protocol version; those are recent dates, from 2024 on."
        return Problem(text, _AT)
    known = _known_support(welcome, agreed, listed)
    if requested is None or requested not in known:
        return OK
    return Problem(
        f"The server answered a request for {requested}, which it has shown that it supports, "
        f"with {quote(answered)}.",
        at=_AT,
        see=known[requested],
    )


@check(on=result("initialize", by=SERVER))
def server_offers_its_latest_version(welcome: Result, agreed: Agreed, listed: Listed) -> Verdict:
    requested, answered = _requested(welcome), welcome.result.get("protocolVersion")
    known = _known_support(welcome, agreed, listed)
    if (
        requested is None
        or requested == answered
        or requested in known
        or answered not in HANDSHAKE_REVISIONS
    ):
        return None
    latest = max(known, default=HANDSHAKE_REVISIONS[-1])
    if answered >= latest:
        return OK
    if not known:
        return None
    return Problem(
        f"In place of {quote(requested)} the server offered {answered}, "
        f"though it has shown that it supports {latest}.",
        at=_AT,
        see=known[latest],
    )
