"""Every message has the shape that its revision's schema gives it."""

from typing import Any, Final

from mcp_trace.checks.members import member_name
from mcp_trace.checks.registry import check
from mcp_trace.checks.unanswered_calls import called_thing
from mcp_trace.checks.verdicts import OK, Problem, Thing, Verdict, Verdicts, pointer, quote
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import as_object
from mcp_trace.protocol.names import KEYED_BY_ID, ON_ANY_RESULT
from mcp_trace.protocol.wire import messages
from mcp_trace.protocol.wire.shapes import Path, Shape
from mcp_trace.session.listeners import notification, request, result
from mcp_trace.session.messages import is_legacy_attempt
from mcp_trace.session.state.listings import Cursors
from mcp_trace.session.state.progress import ProgressTokens
from mcp_trace.session.state.tasks import TaskOrigins, is_task_handle, is_wrapped_task
from mcp_trace.session.subjects import PEER, Message, Notification, Request, Result

_MOST_FAULTS_PER_MESSAGE: Final = 500
"""Past this many, a fault counts only if it is the first of its kind in the message."""
_LIST_ITEMS: Final[dict[object, tuple[str, str]]] = {
    "tools": ("tool", "name"),
    "prompts": ("prompt", "name"),
    "resources": ("resource", "uri"),
    "resourceTemplates": ("resource-template", "uriTemplate"),
}
"""For each list in a result: the kind of its items, and the member that names an item."""


@check(on=request(), general=True)
def request_has_its_shape(call: Request) -> Verdict | Verdicts:
    shape = messages.requests(call.session.traits.rules_of).get(call.method)
    if shape is None:
        return None
    if shape.accepts(call.payload):
        return OK
    if not call.session.traits.has_handshake and is_legacy_attempt(call):
        return None
    return _problems(shape, call, call.method)


@check(on=notification(), general=True)
def notification_has_its_shape(call: Notification) -> Verdict | Verdicts:
    shape = messages.notifications(call.session.traits.rules_of).get(call.method)
    if shape is None:
        return None
    return OK if shape.accepts(call.payload) else _problems(shape, call, call.method)


@check(on=result(), general=True)
def result_has_its_shape(answer: Result) -> Verdict | Verdicts:
    asked, session = answer.request, answer.session
    shape = None if asked is None else messages.results(session.traits.rules_of).get(asked.method)
    if asked is None or shape is None:
        return None
    if not session.traits.has_server_requests:  # A result may ask for input in place of an answer.
        if answer.result.get("resultType") != "complete":
            shape = _shape_of_incomplete_result(answer) or shape
    elif "task" in answer.result and is_task_handle(answer):
        shape = messages.task_handle()
    if shape.accepts(answer.payload):
        return OK
    if "result" not in answer.payload:
        return None
    if is_wrapped_task(answer):
        text = f"The {asked.method} result wraps the task in `task`; its members belong at the top."
        return Problem(text, "/result/task")
    return _problems(shape, answer, asked.method, called_thing(asked))


@check(on=result("tasks/result"), general=True)
def task_result_has_its_shape(answer: Result, origins: TaskOrigins) -> Verdict | Verdicts:
    origin, shapes = origins.of(answer), messages.results(answer.session.traits.rules_of)
    if origin is None or not shapes["tasks/result"].accepts(answer.payload):
        return None
    shape = shapes[origin.method]
    if shape.accepts(answer.payload):
        return OK
    return _problems(shape, answer, origin.method, _thing("tool", origin.name))


def _shape_of_incomplete_result(answer: Result) -> Shape | None:
    kind = answer.result.get("resultType")
    if type(kind) is not str:
        asks = "inputRequests" in answer.result or "requestState" in answer.result
        return messages.input_required() if asks else None
    return messages.input_required() if kind == "input_required" else messages.extension_result()


def _problems(shape: Shape, message: Message, method: str, owner: Thing | None = None) -> Verdicts:
    noun = type(message).__name__.lower()
    seen: set[Thing] = set()
    for number, fault in enumerate(shape.explain(message.payload, ())):
        path = fault.path
        if _is_echo(message, path, fault.found):
            continue
        if listed := _list_item_at(message.payload, path):
            thing, path = listed, path[3:]
            where = f"{thing.kind.replace('-', ' ')} {quote(thing.name)}"
        elif owner and (len(path) == 1 or path[1] not in ON_ANY_RESULT):
            thing, where = owner, f"the result for {owner.kind} {quote(owner.name)}"
        else:
            thing, where = Thing("method", method), f"the {method} {noun}"
        thing = thing._replace(part=_part(path))
        if number >= _MOST_FAULTS_PER_MESSAGE and thing in seen:
            continue
        seen.add(thing)
        member = path if listed else path[1:] or path
        yield Problem(
            f"In {where}, `{member_name(member)}` {fault.words(quote)}.",
            at=pointer(*fault.path),
            thing=thing,
        )


def _is_echo(message: Message, path: Path, value: object) -> bool:
    """Whether the peer made this faulty value, and the sender had to return it unchanged."""
    memos = message.session.memos
    if path == ("params", "cursor"):
        return type(value) is int and str(value) in memos[Cursors].issued
    is_token = path == ("params", "progressToken")
    return is_token and (PEER[message.sender], id_key(value)) in memos[ProgressTokens].given


def _list_item_at(payload: Any, path: Path) -> Thing | None:
    if len(path) < 4 or path[1] not in _LIST_ITEMS:
        return None
    kind, key = _LIST_ITEMS[path[1]]
    return _thing(kind, as_object(payload[path[0]][path[1]][path[2]]).get(key))


def _thing(kind: str, name: object) -> Thing | None:
    return Thing(kind, name) if type(name) is str else None


def _part(path: Path) -> str:
    """The path without indexes and IDs, which a new recording may change."""
    steps = zip(("", *path), path, strict=False)
    return "/".join(s for above, s in steps if type(s) is str and above not in KEYED_BY_ID)
