"""Every message has the shape that its revision's schema gives it."""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import islice
from types import ModuleType
from typing import TYPE_CHECKING, Any, Final, Literal

from mcp_trace.checks.base.common import is_legacy_attempt
from mcp_trace.checks.members import member_name
from mcp_trace.checks.registry import check
from mcp_trace.checks.task_origins import TaskOrigins, is_task_handle, is_wrapped_task
from mcp_trace.checks.verdicts import OK, Problem, Thing, Verdicts, pointer, quote
from mcp_trace.protocol.names import NAMED_CALLS
from mcp_trace.session.listeners import notification, request, result
from mcp_trace.session.state.listings import Cursors
from mcp_trace.session.state.progress import ProgressTokens
from mcp_trace.session.subjects import (
    PEER,
    Message,
    Notification,
    Request,
    Result,
    as_object,
    wire_key,
)

if TYPE_CHECKING:
    from mcp_trace.protocol.wire.shapes import Path, Shape

Answer = Verdicts | Literal[True] | None
_MOST_FAULTS: Final = 500
"""In one message."""
_LISTED: Final[dict[object, tuple[str, str]]] = {
    "tools": ("tool", "name"),
    "prompts": ("prompt", "name"),
    "resources": ("resource", "uri"),
    "resourceTemplates": ("resource-template", "uriTemplate"),
}
_WRITTEN_BY_SDKS: Final = ("_meta", "resultType", "ttlMs", "cacheScope")
_KEYED_BY_ID: Final = ("inputRequests", "inputResponses")


@cache
def _messages() -> ModuleType:
    from mcp_trace.protocol.wire import messages

    return messages


class _ByRevision(dict[str, Mapping[str, "Shape"]]):
    def __init__(self, build: Callable[[str], Mapping[str, "Shape"]]) -> None:
        self._build = build

    def __missing__(self, revision: str) -> Mapping[str, "Shape"]:
        shapes = self[revision] = self._build(revision)
        return shapes


_REQUESTS: Final = _ByRevision(lambda revision: _messages().requests(revision))
_NOTIFICATIONS: Final = _ByRevision(lambda revision: _messages().notifications(revision))
_RESULTS: Final = _ByRevision(lambda revision: _messages().results(revision))


@check(on=request(), general=True)
def request_has_its_shape(call: Request) -> Answer:
    shape = _REQUESTS[call.session.revision].get(call.method)
    if shape is None:
        return None
    if shape.accepts(call.payload):
        return OK
    if call.session.is_modern and is_legacy_attempt(call):
        return None
    return _problems(shape, call, call.method)


@check(on=notification(), general=True)
def notification_has_its_shape(call: Notification) -> Answer:
    shape = _NOTIFICATIONS[call.session.revision].get(call.method)
    if shape is None:
        return None
    return OK if shape.accepts(call.payload) else _problems(shape, call, call.method)


@check(on=result(), general=True)
def result_has_its_shape(answer: Result) -> Answer:
    asked, session = answer.request, answer.session
    shape = None if asked is None else _RESULTS[session.revision].get(asked.method)
    if asked is None or shape is None:
        return None
    if session.is_modern:
        if answer.result.get("resultType") != "complete":
            shape = _unfinished_shape(answer) or shape
    elif "task" in answer.result and is_task_handle(answer):
        shape = _messages().task_handle()
    if shape.accepts(answer.payload):
        return OK
    if "result" not in answer.payload:
        return None
    if is_wrapped_task(answer):
        text = f"The {asked.method} result wraps the task in `task`; its members belong at the top."
        return iter([Problem(text, "/result/task")])
    kind, key = NAMED_CALLS.get(asked.method, ("", ""))
    return _problems(shape, answer, asked.method, _thing(kind, asked.params.get(key)))


@check(on=result("tasks/result"), general=True)
def task_result_has_its_shape(answer: Result, origins: TaskOrigins) -> Answer:
    origin, shapes = origins.of(answer), _RESULTS[answer.session.revision]
    if origin is None or not shapes["tasks/result"].accepts(answer.payload):
        return None
    shape = shapes[origin.method]
    if shape.accepts(answer.payload):
        return OK
    return _problems(shape, answer, origin.method, _thing("tool", origin.name))


def _unfinished_shape(answer: Result) -> "Shape | None":
    kind = answer.result.get("resultType")
    if type(kind) is not str:
        asks = "inputRequests" in answer.result or "requestState" in answer.result
        return _messages().input_required() if asks else None
    shape: Shape = (
        _messages().input_required() if kind == "input_required" else _messages().extension_result()
    )
    return shape


def _problems(
    shape: "Shape", message: Message, method: str, owner: Thing | None = None
) -> Verdicts:
    noun = type(message).__name__.lower()
    for fault in islice(shape.explain(message.payload, ()), _MOST_FAULTS):
        path = fault.path
        if _is_echo(message, path, fault.found):
            continue
        if listed := _listed_holder(message.payload, path):
            thing, path = listed, path[3:]
            where = f"{thing.kind.replace('-', ' ')} {quote(thing.name)}"
        elif owner and (len(path) == 1 or path[1] not in _WRITTEN_BY_SDKS):
            thing, where = owner, f"the result for {owner.kind} {quote(owner.name)}"
        else:
            thing, where = Thing("method", method), f"the {method} {noun}"
        member = path if listed else path[1:] or path
        yield Problem(
            f"In {where}, `{member_name(member)}` {fault.words(quote)}.",
            at=pointer(*fault.path),
            thing=thing._replace(part=_part(path)),
        )


def _is_echo(message: Message, path: "Path", value: object) -> bool:
    """The peer made this misshapen value, and it had to be handed back as it came."""
    memos = message.session.memos
    if path == ("params", "cursor"):
        return type(value) is int and str(value) in memos[Cursors].issued
    is_token = path == ("params", "progressToken")
    return is_token and (PEER[message.sender], wire_key(value)) in memos[ProgressTokens].given


def _listed_holder(payload: Any, path: "Path") -> Thing | None:
    if len(path) < 4 or path[1] not in _LISTED:
        return None
    kind, key = _LISTED[path[1]]
    return _thing(kind, as_object(payload[path[0]][path[1]][path[2]]).get(key))


def _thing(kind: str, name: object) -> Thing | None:
    return Thing(kind, name) if kind and type(name) is str else None


def _part(path: "Path") -> str:
    """The path without what a new recording would change."""
    steps = zip(("", *path), path, strict=False)
    return "/".join(s for above, s in steps if type(s) is str and above not in _KEYED_BY_ID)
