"""The shape of each method's messages, apart from the JSON-RPC envelope."""

from functools import cache
from typing import Final

from mcp_trace.protocol.names import LISTS
from mcp_trace.protocol.wire import client_features as client
from mcp_trace.protocol.wire.parts import (
    JULY_2026,
    JUNE_2025,
    LOG_LEVEL,
    MARCH_2025,
    NOVEMBER_2025,
    ROLE,
    TASK,
    Parts,
)
from mcp_trace.protocol.wire.shapes import (
    ANYTHING,
    BOOLEAN,
    COUNT,
    IDENTIFIER,
    INTEGER,
    NUMBER,
    OBJECT,
    STRING,
    STRINGS,
    Array,
    Map,
    Members,
    Object,
    Shape,
    Tagged,
    one_of,
)

_RESERVED: Final = "io.modelcontextprotocol/"
_CHANGES: Final = ("toolsListChanged?", "promptsListChanged?", "resourcesListChanged?")
_FILTER: Final = Object(dict.fromkeys(_CHANGES, BOOLEAN), {"resourceSubscriptions?": STRINGS})


@cache
def requests(revision: str) -> Members:
    parts = Parts(revision)
    meta = _request_meta(parts)

    def call(*groups: Members) -> Shape:
        return _call(meta, *groups)

    uri = {"uri": STRING}
    page = call({"cursor?": STRING})
    task = parts.only(NOVEMBER_2025, {"task?": Object({"ttl?": INTEGER})})
    answers = {"inputResponses?": Map(client.input_response(parts)), "requestState?": STRING}
    retry = parts.since(JULY_2026, answers)
    completion = {
        "ref": Tagged("type", {"ref/prompt": Object(parts.named), "ref/resource": Object(uri)}),
        "argument": Object({"name": STRING, "value": STRING}),
        **parts.since(JUNE_2025, {"context?": Object({"arguments?": Map(STRING)})}),
    }
    hello = {
        "protocolVersion": STRING,
        "capabilities": parts.client_capabilities(),
        "clientInfo": parts.implementation(),
    }
    elicit = Object({"params": client.elicitation_params(parts, {**meta, **task})})
    until_july = {
        "initialize": call(hello),
        "ping": call(),
        "resources/subscribe": call(uri),
        "resources/unsubscribe": call(uri),
        "logging/setLevel": call({"level": LOG_LEVEL}),
        "sampling/createMessage": call(client.sampling_params(parts), task),
        "roots/list": call(),
        **parts.since(JUNE_2025, {"elicitation/create": elicit}),
    }
    tasks = dict.fromkeys(("tasks/get", "tasks/result", "tasks/cancel"), call({"taskId": STRING}))
    from_july = {
        "server/discover": call(),
        "subscriptions/listen": call({"notifications": _FILTER}),
    }
    return {
        **dict.fromkeys(LISTS, page),
        "tools/call": call({"name": STRING, "arguments?": OBJECT}, task, retry),
        "prompts/get": call({"name": STRING, "arguments?": Map(STRING)}, retry),
        "resources/read": call(uri, retry),
        "completion/complete": call(completion),
        **parts.before(JULY_2026, until_july),
        **parts.only(NOVEMBER_2025, {**tasks, "tasks/list": page}),
        **parts.since(JULY_2026, from_july),
    }


@cache
def notifications(revision: str) -> Members:
    parts = Parts(revision)
    meta = {"_meta?": Object(parts.since(JULY_2026, {f"{_RESERVED}subscriptionId?": IDENTIFIER}))}

    def call(*groups: Members) -> Shape:
        return _call(meta, *groups)

    cancellation = Object(
        meta,
        {"requestId": IDENTIFIER, "reason?": STRING},
        parts.only(NOVEMBER_2025, {"requestId?": IDENTIFIER}),
    )
    progress = {"progressToken": IDENTIFIER, "progress": NUMBER, "total?": NUMBER}
    november = {
        "tasks/status": call(TASK),
        "elicitation/complete": call({"elicitationId": STRING}),
    }
    shapes = {
        "cancelled": Object({"params": cancellation}),
        "progress": call(progress, parts.since(MARCH_2025, {"message?": STRING})),
        "message": call({"level": LOG_LEVEL, "logger?": STRING, "data": ANYTHING}),
        "resources/updated": call({"uri": STRING}),
        **{f"{listed}/list_changed": call() for listed in ("tools", "prompts", "resources")},
        **parts.before(JULY_2026, {"initialized": call(), "roots/list_changed": call()}),
        **parts.only(NOVEMBER_2025, november),
        **parts.since(JULY_2026, {"subscriptions/acknowledged": call({"notifications": _FILTER})}),
    }
    return {f"notifications/{name}": shape for name, shape in shapes.items()}


@cache
def results(revision: str) -> Members:
    """The shape of each result, by the method of its request."""
    parts = Parts(revision)

    def result(*groups: Members) -> Shape:
        return _result(parts, *groups)

    cached = parts.since(JULY_2026, {"ttlMs": COUNT, "cacheScope": one_of("public", "private")})
    page = {"nextCursor?": STRING, **cached}
    message = Object({"role": ROLE, "content": parts.content_block()})
    values = Array(STRING, most=100 if parts.revision >= JULY_2026 else None)
    completion = Object({"values": values, "total?": INTEGER, "hasMore?": BOOLEAN})
    offer = {"capabilities": parts.server_capabilities(), "instructions?": STRING}
    empty = ("ping", "resources/subscribe", "resources/unsubscribe", "logging/setLevel")
    until_july = {
        "initialize": result(
            {"protocolVersion": STRING, "serverInfo": parts.implementation()}, offer
        ),
        **dict.fromkeys(empty, result()),
        "sampling/createMessage": result(client.sampling_result(parts)),
        "roots/list": result(client.roots_result(parts)),
        **parts.since(JUNE_2025, {"elicitation/create": result(client.elicitation_result(parts))}),
    }
    tasks = {
        "tasks/get": result(TASK),
        "tasks/cancel": result(TASK),
        "tasks/result": result(),
        "tasks/list": result({"tasks": Array(Object(TASK))}, page),
    }
    ended = Object(_result_meta(parts), {f"{_RESERVED}subscriptionId": IDENTIFIER})
    from_july = {
        "server/discover": result({"supportedVersions": STRINGS}, offer, cached),
        "subscriptions/listen": result({"_meta": ended}),
    }
    templates = Array(parts.resource_template())
    return {
        "tools/list": result({"tools": Array(parts.tool())}, page),
        "tools/call": result(parts.tool_outcome()),
        "prompts/list": result({"prompts": Array(parts.prompt())}, page),
        "prompts/get": result({"description?": STRING, "messages": Array(message)}),
        "resources/list": result({"resources": Array(parts.resource())}, page),
        "resources/templates/list": result({"resourceTemplates": templates}, page),
        "resources/read": result({"contents": Array(parts.resource_contents())}, cached),
        "completion/complete": result({"completion": completion}),
        **parts.before(JULY_2026, until_july),
        **parts.only(NOVEMBER_2025, tasks),
        **parts.since(JULY_2026, from_july),
    }


@cache
def task_handle() -> Shape:
    """What a task-augmented request of 2025-11-25 gets in place of its result."""
    return _result(Parts(NOVEMBER_2025), {"task": Object(TASK)})


@cache
def input_required() -> Shape:
    parts = Parts(JULY_2026)
    asked = Map(client.input_request(parts))
    return _result(parts, {"inputRequests?": asked, "requestState?": STRING})


@cache
def extension_result() -> Shape:
    """The members that a result must have even if an extension defines its type."""
    return _result(Parts(JULY_2026))


def _call(*groups: Members) -> Shape:
    is_needed = any(not name.endswith("?") for group in groups for name in group)
    return Object({"params" if is_needed else "params?": Object(*groups)})


def _request_meta(parts: Parts) -> Members:
    token = {"progressToken?": IDENTIFIER}
    if parts.revision < JULY_2026:
        return {"_meta?": Object(token)}
    declared = {
        f"{_RESERVED}protocolVersion": STRING,
        f"{_RESERVED}clientCapabilities": parts.client_capabilities(),
        f"{_RESERVED}clientInfo?": parts.implementation(),
        f"{_RESERVED}logLevel?": LOG_LEVEL,
    }
    return {"_meta": Object(declared, token)}


def _result(parts: Parts, *groups: Members) -> Shape:
    from_july = {"resultType": STRING, "_meta?": Object(_result_meta(parts))}
    return Object(
        {"result": Object({"_meta?": OBJECT}, parts.since(JULY_2026, from_july), *groups)}
    )


def _result_meta(parts: Parts) -> Members:
    return {f"{_RESERVED}serverInfo?": parts.implementation()}
