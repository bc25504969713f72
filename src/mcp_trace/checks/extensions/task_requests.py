"""How a client polls, updates and cancels a task of the tasks extension."""

from mcp_trace.checks.extensions.common import judge_shape
from mcp_trace.checks.http.metadata_sent import describe
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named
from mcp_trace.protocol.extensions.tasks import CANCEL, GET, OPERATIONS, parameters
from mcp_trace.protocol.headers import NAME_HEADER
from mcp_trace.protocol.json_values import as_object
from mcp_trace.protocol.names import CANCELLED, LISTEN
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import lacks_header, seconds_between
from mcp_trace.session.listeners import notification, request
from mcp_trace.session.messages import is_legacy_attempt
from mcp_trace.session.state.extension_tasks import Task, Tasks
from mcp_trace.session.state.issued_ids import cancelled_key
from mcp_trace.session.state.mirrored_headers import (
    CORRECT,
    MirroredHeader,
    Source,
    State,
    header_state,
)
from mcp_trace.session.subjects import CLIENT, Notification, Request


@check(on=request(*OPERATIONS, LISTEN, by=CLIENT), general=True)
def task_request_has_its_members(call: Request) -> Verdicts:
    is_about_tasks = "taskIds" in as_object(call.params.get("notifications"))
    if (call.method != LISTEN or is_about_tasks) and not is_legacy_attempt(call):
        shape, owner = parameters()[call.method], named("method", call.method)
        yield from judge_shape(shape, call.params, ("params",), f"the {call.method} request", owner)


def name_header_of(call: Request) -> MirroredHeader | None:
    """How `Mcp-Name` compares with the task ID. None if the recording does not show it."""
    post = call.exchange.request if call.exchange else None
    if post is None or post.exchange.message is not call or is_legacy_attempt(call):
        return None
    sent, task_id = post.exchange.header(NAME_HEADER), call.params.get("taskId")
    if sent is None and not lacks_header(post, NAME_HEADER):
        return None
    state = header_state(Source.NAME, sent, task_id)
    known = state is not State.UNKNOWN
    return MirroredHeader(Source.NAME, NAME_HEADER, state, sent, task_id) if known else None


@check(on=request(*OPERATIONS, by=CLIENT))
def task_request_names_its_task_in_a_header(call: Request) -> Verdict:
    mirror = name_header_of(call)
    if mirror is None or call.exchange is None:
        return None
    if mirror.state in CORRECT:
        return OK
    return Problem(
        f"On a {call.method} request, the {describe(mirror)}.",
        thing=named("header", NAME_HEADER, mirror.state.name.lower()),
        on=call.exchange.request,
    )


def _cancels_its_call(cancel: Notification, task: Task) -> bool:
    """Until the client has used the handle, the two may have crossed on the wire."""
    call, key = task.call, cancelled_key(cancel)
    if call is None or call.key != key or cancel.session.in_flight[CLIENT].expects(key):
        return False
    return task.latest_request is not None and task.ending is None and not task.was_cancelled


@check(
    on=[notification(CANCELLED, by=CLIENT), request(CANCEL, by=CLIENT)],
    needs=Evidence.ORDER,
    general=True,
)
def task_is_cancelled_by_request(cancel: Notification | Request, tasks: Tasks) -> Verdict:
    if isinstance(cancel, Request):
        return OK
    names_a_task = "taskId" in cancel.params or cancelled_key(cancel) in tasks.by_id
    if names_a_task or any(_cancels_its_call(cancel, task) for task in tasks.by_id.values()):
        text = f"The client sent {CANCELLED} for a task; only {CANCEL} cancels one."
        return Problem(text, "/params/requestId", SESSION)
    return None


@check(on=request(GET, by=CLIENT), needs=Evidence.ORDER)
def polls_keep_their_interval(poll: Request, tasks: Tasks) -> Verdict:
    """Half of the interval is allowed, because timers and recorders are not exact."""
    task = tasks.named_in(poll.params)
    earlier = task.latest_request if task else None
    if task is None or earlier is None or earlier.method != GET or task.ending:
        return None
    interval, seconds = task.poll_interval, seconds_between(earlier.event.ts, poll.event.ts)
    if type(interval) is not int or seconds is None or earlier.is_deliberate:
        return None
    if earlier.client_identity != poll.client_identity:
        return None
    if 2000 * seconds >= interval:
        return OK
    text = f"The client polled again after {seconds * 1000:.0f} ms; the task asks for {interval}."
    return Problem(text, thing=SESSION, see=earlier)
