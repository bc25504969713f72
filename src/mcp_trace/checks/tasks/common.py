"""What the checks of tasks share."""

from typing import Final

from mcp_trace.protocol.capabilities import declares
from mcp_trace.session.context import Evidence
from mcp_trace.session.subjects import CLIENT, Request

ONE_CLIENT_IN_ORDER: Final = Evidence.ORDER | Evidence.ONE_CLIENT


def receiver_declares(call: Request, *path: str) -> bool | None:
    """Whether the receiver declared a capability under `tasks`; None if that is unknown."""
    session = call.session
    of_server = call.sender == CLIENT
    declared = session.server_capabilities if of_server else session.client_capabilities
    return declares(declared, "tasks", *path)


def takes_tasks(call: Request) -> bool | None:
    return receiver_declares(call, "requests", *call.method.split("/"))


def is_augmented(call: Request) -> bool:
    """Whether the request asks to be run as a task."""
    return type(call.params.get("task")) is dict
