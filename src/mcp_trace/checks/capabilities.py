"""Each party uses only the capabilities that were declared."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, pointer
from mcp_trace.protocol.capabilities import CAPABILITY_FOR, declares
from mcp_trace.protocol.names import ELICITATION, LIST_CHANGES, ROOTS, SAMPLING, list_changed
from mcp_trace.session.listeners import notification, request, result
from mcp_trace.session.state.input_requests import Asking, asking, input_requests_in
from mcp_trace.session.subjects import CLIENT, SERVER, Notification, Request, Result

_TOOLS: Final = ("tools/list", "tools/call")
_PROMPTS: Final = ("prompts/list", "prompts/get")
_SUBSCRIBING: Final = ("resources/subscribe", "resources/unsubscribe")
_RESOURCES: Final = ("resources/list", "resources/read", "resources/templates/list", *_SUBSCRIBING)
_NEEDED_FOR: Final = {
    **dict.fromkeys(_TOOLS, "tools"),
    **dict.fromkeys(_RESOURCES, "resources"),
    "logging/setLevel": "logging",
    "completion/complete": "completions",
}


def _server_declared(subject: Result | Notification, capability: str) -> Verdict:
    if capability in subject.session.offered:
        return OK
    if subject.session.server_capabilities is None:
        return None
    if isinstance(subject, Notification):
        did = f"sent {subject.method}"
    elif subject.request is None or subject.result.get("isError") is True:
        return None  # Such a result may be the server's way to refuse.
    else:
        did = f"served {subject.request.method}"
    return Problem(
        f"The server {did} but did not declare the {capability} capability.",
        thing=SESSION,
        see=subject.session.initialize_result,
    )


@check(on=[result(*_TOOLS, by=SERVER), notification(list_changed("tools"), by=SERVER)])
def tools_capability_declared(subject: Result | Notification) -> Verdict:
    return _server_declared(subject, "tools")


@check(
    on=[
        result(*_RESOURCES, by=SERVER),
        notification(list_changed("resources"), "notifications/resources/updated", by=SERVER),
    ]
)
def resources_capability_declared(subject: Result | Notification) -> Verdict:
    return _server_declared(subject, "resources")


@check(on=[result(*_PROMPTS, by=SERVER), notification(list_changed("prompts"), by=SERVER)])
def prompts_capability_declared(subject: Result | Notification) -> Verdict:
    return _server_declared(subject, "prompts")


@check(on=notification("notifications/message", by=SERVER))
def logging_capability_declared(log: Notification) -> Verdict:
    return _server_declared(log, "logging")


@check(on=result("completion/complete", by=SERVER))
def completions_capability_declared(completion: Result) -> Verdict:
    return _server_declared(completion, "completions")


def _client_declared(subject: Asking, method: str) -> Verdicts:
    capability = CAPABILITY_FOR[method]
    for ask in input_requests_in(subject, method):
        if ask.is_of_task:
            continue  # The extension has a clause of its own for this.
        declared = declares(ask.capabilities, capability)
        if declared is not False:
            yield declared
            continue
        yield Problem(
            f"The server sent {method} to a client that did not declare {capability}.",
            at=pointer(*ask.path[:-1], "method"),
            thing=SESSION,
            see=subject.request if isinstance(subject, Result) else subject.session.initialize,
        )


@check(on=asking(SAMPLING))
def sampling_capability_declared(subject: Asking) -> Verdicts:
    return _client_declared(subject, SAMPLING)


@check(on=asking(ROOTS))
def roots_capability_declared(subject: Asking) -> Verdicts:
    return _client_declared(subject, ROOTS)


@check(on=asking(ELICITATION))
def elicitation_capability_declared(subject: Asking) -> Verdicts:
    return _client_declared(subject, ELICITATION)


def _may_call(asked: Request, *path: str) -> Verdict:
    declared = declares(asked.session.server_capabilities, *path)
    if declared is not False:
        return declared
    capability = ".".join(path)
    return Problem(
        f"The client sent {asked.method} to a server that did not declare {capability}.",
        thing=named("capability", capability),
        see=asked.session.initialize_result,
    )


@check(on=request(*_NEEDED_FOR, by=CLIENT))
def client_calls_declared_capability(asked: Request) -> Verdict:
    """Prompts are left to the next check, because they have a clause of their own."""
    capability = _NEEDED_FOR[asked.method]
    if capability in asked.session.offered and asked.method not in _SUBSCRIBING:
        return OK
    if capability == "completions" and not asked.session.traits.has_completions_capability:
        return None  # The revision has the method, but no capability for it.
    verdict = _may_call(asked, capability)
    if verdict is OK and asked.method in _SUBSCRIBING:
        return _may_call(asked, capability, "subscribe")
    return verdict


@check(on=request(*_PROMPTS, by=CLIENT))
def client_calls_declared_prompts(asked: Request) -> Verdict:
    return _may_call(asked, "prompts")


def _may_notify(sent: Notification, feature: str, option: str) -> Verdict:
    session = sent.session
    by_server = sent.sender == SERVER
    capabilities = session.server_capabilities if by_server else session.client_capabilities
    if by_server and not declares(capabilities, feature):
        return None  # Another check reports that the whole capability is missing.
    declared = declares(capabilities, feature, option)
    if declared is not False:
        return declared
    return Problem(
        f"The {sent.sender} sent {sent.method} but did not declare {feature}.{option} as true.",
        see=session.initialize_result if by_server else session.initialize,
    )


@check(
    on=[
        notification(*LIST_CHANGES, by=SERVER),
        notification(list_changed("roots"), by=CLIENT),
    ]
)
def list_changed_capability_declared(changed: Notification) -> Verdict:
    return _may_notify(changed, changed.method.split("/")[1], "listChanged")


@check(on=notification("notifications/resources/updated", by=SERVER))
def subscribe_capability_declared(updated: Notification) -> Verdict:
    return _may_notify(updated, "resources", "subscribe")
