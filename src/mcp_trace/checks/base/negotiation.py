"""The version with which a server answers `initialize`."""

from collections.abc import Hashable
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, quote
from mcp_trace.protocol.json_values import as_object
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, could_be_a_revision
from mcp_trace.session.listeners import error, result
from mcp_trace.session.memos import Memo, Recent, TraceMemo, remember
from mcp_trace.session.state.versions import is_invented, listed_in
from mcp_trace.session.subjects import SERVER, Error, Result

_AT: Final = "/result/protocolVersion"


class AgreedRevisions(TraceMemo):
    """For each server in the trace, the revisions that it has agreed to, and on which line."""

    def __init__(self) -> None:
        self.by_server: Recent[Hashable, dict[str, int]] = Recent(1000)


class RevisionsInRefusal(Memo):
    """The revisions that the server named when it refused an earlier `initialize`."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


def _server_identity(answer: Result) -> Hashable:
    """A trace can hold several servers, so they are told apart by name, version and address."""
    info, exchange = as_object(answer.result.get("serverInfo")), answer.exchange
    name, version = info.get("name"), info.get("version")
    if type(name) is not str or type(version) is not str:
        return None
    if answer.session.is_stdio:
        return name[:200], version[:200]
    if exchange is None or exchange.request is None:
        return None
    return name[:200], version[:200], exchange.header("host"), exchange.request.event.target_path


@remember(on=result("initialize", by=SERVER))
def note_agreed_revision(answer: Result, agreed: AgreedRevisions) -> None:
    server, version = _server_identity(answer), answer.result.get("protocolVersion")
    if server is not None and version in HANDSHAKE_REVISIONS:
        agreed.by_server.put(
            server, {version: answer.event.line} | agreed.by_server.get(server, {})
        )


@remember(on=error("initialize", by=SERVER))
def note_listed_revisions(refusal: Error, refused: RevisionsInRefusal) -> None:
    refused.lines |= {v: refusal.event.line for v in listed_in(refusal) if v in HANDSHAKE_REVISIONS}


def _supported_revisions(
    answer: Result, agreed: AgreedRevisions, refused: RevisionsInRefusal
) -> dict[str, int]:
    """The revisions that the server has shown it supports, each with the line that shows it."""
    return refused.lines | agreed.by_server.get(_server_identity(answer), {})


def _requested(answer: Result) -> str | None:
    version = answer.request_param("protocolVersion")
    return version if type(version) is str else None


@check(on=result("initialize", by=SERVER))
def server_answers_with_a_supported_version(
    answer: Result, agreed: AgreedRevisions, refused: RevisionsInRefusal
) -> Verdict:
    asked, requested = answer.request, _requested(answer)
    answered = answer.result.get("protocolVersion")
    if asked is None or not answer.is_object:
        return None
    if "protocolVersion" not in answer.result:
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
    known = _supported_revisions(answer, agreed, refused)
    if requested is None or requested not in known:
        return OK
    return Problem(
        f"The server answered a request for {requested}, which it has shown that it supports, "
        f"with {quote(answered)}.",
        at=_AT,
        see=known[requested],
    )


@check(on=result("initialize", by=SERVER))
def server_offers_its_latest_version(
    answer: Result, agreed: AgreedRevisions, refused: RevisionsInRefusal
) -> Verdict:
    requested, answered = _requested(answer), answer.result.get("protocolVersion")
    known = _supported_revisions(answer, agreed, refused)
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
