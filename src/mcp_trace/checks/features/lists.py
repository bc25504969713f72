"""Checks that a server serves what it declares, and announces changes to its lists."""

from typing import Final, NamedTuple

from mcp_trace.checks.features.refusals import says
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.names import METHOD_NOT_FOUND, list_changed
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import Listener, notification, response, result, session_end
from mcp_trace.session.memos import Memo
from mcp_trace.session.state.listings import is_whole_list, names_in
from mcp_trace.session.state.subscriptions import Subscriptions
from mcp_trace.session.subjects import SERVER, Error, Notification, Response, Result, Subject

_NOTHING_LOST: Final = Evidence.START | Evidence.COMPLETE | Evidence.ORDER
_KEY_OF: Final = {"prompts": "name", "resources": "uri"}
_CAPABILITY_FOR: Final = {
    "tools/list": ("tools",),
    "prompts/list": ("prompts",),
    "resources/list": ("resources",),
    "resources/subscribe": ("resources", "subscribe"),
    "logging/setLevel": ("logging",),
}
_SAYS_NO_SUCH_THING: Final = r"\bresource\b"
"""An error that matches this is about the parameter, so the method exists."""


def _served(answer: Response, feature: str) -> Verdict:
    if not declares(answer.session.server_capabilities, feature):
        return None
    if not isinstance(answer, Error):
        return OK
    if answer.code != METHOD_NOT_FOUND or answer.request is None or answer.request.is_deliberate:
        return None
    text = f"The server declares {feature} but answers {feature}/list with error -32601."
    return Problem(text, "/error/code", see=answer.request)


@check(on=response("prompts/list", by=SERVER))
def declared_prompts_are_listed(answer: Response) -> Verdict:
    return _served(answer, "prompts")


@check(on=response("resources/list", by=SERVER))
def declared_resources_are_listed(answer: Response) -> Verdict:
    return _served(answer, "resources")


@check(on=response(*_CAPABILITY_FOR, by=SERVER))
def declared_capability_is_served(answer: Response) -> Verdict:
    asked = answer.request
    if asked is None or not declares(
        answer.session.server_capabilities, *_CAPABILITY_FOR[asked.method]
    ):
        return None
    if not isinstance(answer, Error):
        return OK
    if answer.code != METHOD_NOT_FOUND or asked.is_deliberate or says(answer, _SAYS_NO_SUCH_THING):
        return None
    capability = ".".join(_CAPABILITY_FOR[asked.method])
    text = f"The server declares {capability} but answers {asked.method} with error -32601."
    return Problem(text, "/error/code", see=asked)


class _Snapshot(NamedTuple):
    digest: int
    asked_seq: int
    line: int


class ListChanges(Memo):
    """Each feature's list. We report a change at the end, since its notification may come late."""

    def __init__(self) -> None:
        self.latest: dict[str, _Snapshot] = {}
        self.announced_seq: dict[str, int] = {}
        self.unannounced: dict[str, Problem] = {}


def _traffic_of(feature: str) -> list[Listener]:
    listing = result(f"{feature}/list", by=SERVER)
    return [listing, notification(list_changed(feature), by=SERVER), session_end(of=SERVER)]


def _was_listening(page: Result, feature: str, since: int, known: Subscriptions) -> bool:
    session = page.session
    if not session.traits.has_listen_streams:
        return session.initialized is not None and session.initialized.seq < since
    return any(
        list_changed(feature) in s.agreed
        and s.agreed_seq < since
        and not (s.request.answered or s.request.cancelled)
        for s in known.by_id.values()
    )


def _announced(
    subject: Subject, feature: str, changes: ListChanges, known: Subscriptions
) -> Verdict:
    session = subject.session
    # Over HTTP the notification may have had no open stream to travel on.
    if not session.is_stdio or not declares(session.server_capabilities, feature, "listChanged"):
        return None
    if isinstance(subject, Notification):
        changes.announced_seq[feature] = subject.seq
        return OK if changes.unannounced.pop(feature, None) else None
    if not isinstance(subject, Result):
        problem = changes.unannounced.get(feature)
        return problem if problem and problem.on and problem.on.seq < subject.seq else None
    if subject.request is None or not is_whole_list(subject):
        return None
    items, names = subject.result.get(feature), names_in(subject, feature, _KEY_OF[feature])
    if type(items) is not list or len(names) != len(items):
        return None  # We cannot tell which item a malformed one is.
    digest = hash(frozenset(names))
    earlier = changes.latest.get(feature)
    changes.latest[feature] = _Snapshot(digest, subject.request.seq, subject.event.line)
    if earlier is None or earlier.digest == digest:
        return None
    if changes.announced_seq.get(feature, -1) > earlier.asked_seq:
        return OK
    if _was_listening(subject, feature, earlier.asked_seq, known):
        text = f"The list of {feature} changed, but the server never sent {list_changed(feature)}."
        changes.unannounced[feature] = Problem(text, thing=SESSION, on=subject, see=earlier.line)
    return None


@check(on=_traffic_of("prompts"), needs=_NOTHING_LOST)
def prompt_changes_are_announced(
    sent: Subject, changes: ListChanges, known: Subscriptions
) -> Verdict:
    return _announced(sent, "prompts", changes, known)


@check(on=_traffic_of("resources"), needs=_NOTHING_LOST)
def resource_changes_are_announced(
    sent: Subject, changes: ListChanges, known: Subscriptions
) -> Verdict:
    return _announced(sent, "resources", changes, known)
