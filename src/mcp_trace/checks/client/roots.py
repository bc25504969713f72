"""The roots that a client lists, and how it announces a change."""

from mcp_trace.checks.client.problems import response_problem
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, quote
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.json_values import as_list, as_object
from mcp_trace.protocol.names import ROOTS
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import notification, result, session_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.input_responses import Replying, input_responses_in, replying
from mcp_trace.session.state.rounds import Rounds
from mcp_trace.session.subjects import CLIENT, Notification, Result, SessionEnd


class RootsSeen(Memo):
    uris: set[str] | None = None
    asked_seq = -1
    line = 0
    announced_seq = -1
    has_changed = False
    unannounced: tuple[Result, int] | None = None
    """A changed list that no notification has announced yet, and the line of the old list."""


@check(on=replying(ROOTS))
def root_is_a_file_uri(subject: Replying, rounds: Rounds) -> Verdicts:
    for reply in input_responses_in(subject, ROOTS, rounds):
        for index, root in enumerate(as_list(reply.result.get("roots"))):
            uri = as_object(root).get("uri")
            if type(uri) is str:
                text = f"The root {quote(uri)} does not start with file://."
                is_file = uri[:7].lower() == "file://"
                yield OK if is_file else response_problem(reply, text, "roots", index, "uri")


@remember(on=notification("notifications/roots/list_changed", by=CLIENT))
def note_roots_announced(changed: Notification, seen: RootsSeen) -> None:
    seen.announced_seq, seen.unannounced = changed.seq, None


@remember(on=result(ROOTS, by=CLIENT))
def note_roots(answer: Result, seen: RootsSeen) -> None:
    roots = answer.result.get("roots")
    if answer.request is None or type(roots) is not list:
        return
    given = [as_object(root).get("uri") for root in roots]
    uris = {uri for uri in given if type(uri) is str}
    if any(type(uri) is not str for uri in given):
        return  # We cannot compare this list. The shape checks report it.
    if seen.uris is not None and uris != seen.uris:
        seen.has_changed = True
        first_asked = min(seen.asked_seq, answer.request.seq)  # Answers may cross.
        if seen.announced_seq < first_asked and seen.unannounced is None:
            seen.unannounced = (answer, seen.line)
    seen.uris, seen.asked_seq, seen.line = uris, answer.request.seq, answer.event.line


@check(on=session_end(of=CLIENT), needs=Evidence.ORDER | Evidence.COMPLETE | Evidence.ONE_CLIENT)
def changed_roots_are_announced(end: SessionEnd, seen: RootsSeen) -> Verdict:
    if not seen.has_changed or not declares(
        end.session.client_capabilities, "roots", "listChanged"
    ):
        return None
    if seen.unannounced is None:
        return OK
    answer, earlier_line = seen.unannounced
    last = end.session.last
    if last is None or last is answer or (last.exchange and last.exchange is answer.exchange):
        return None  # The recording stops before a notification could follow.
    text = "The roots changed, and the client sent no notifications/roots/list_changed."
    return Problem(text, "/result/roots", SESSION, on=answer, see=earlier_line)
