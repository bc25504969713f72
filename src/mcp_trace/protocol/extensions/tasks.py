"""The methods and shapes of the tasks extension."""

from functools import cache
from typing import Final

from mcp_trace.protocol.names import LISTEN
from mcp_trace.protocol.wire import client_features
from mcp_trace.protocol.wire.parts import JULY_2026, Parts
from mcp_trace.protocol.wire.shapes import (
    INTEGER,
    NULL,
    OBJECT,
    STRING,
    STRINGS,
    Map,
    Members,
    Object,
    Shape,
    any_of,
    one_of,
)

GET: Final = "tasks/get"
UPDATE: Final = "tasks/update"
CANCEL: Final = "tasks/cancel"
OPERATIONS: Final = (GET, UPDATE, CANCEL)
NOTIFICATION: Final = "notifications/tasks"

TASK: Final = Object(
    {
        "taskId": STRING,
        "status": one_of("working", "input_required", "completed", "cancelled", "failed"),
        "statusMessage?": STRING,
        "createdAt": STRING,
        "lastUpdatedAt": STRING,
        "ttlMs": any_of("an integer or null", INTEGER, NULL),
        "pollIntervalMs?": INTEGER,
    }
)


@cache
def details() -> Members:
    """What a report on a task adds for its status."""
    return {
        "input_required": Object(
            {"inputRequests": Map(client_features.input_request(Parts(JULY_2026)))}
        ),
        "completed": Object({"result": OBJECT}),
        "failed": Object({"error": Object({"code": INTEGER, "message": STRING})}),
    }


@cache
def tool_result() -> Shape:
    """Within a task it need not have a `resultType`, as the extension's examples show."""
    return Object(Parts(JULY_2026).tool_outcome())


@cache
def parameters() -> Members:
    named = {"taskId": STRING}
    answers = Map(client_features.input_response(Parts(JULY_2026)))
    return {
        GET: Object(named),
        CANCEL: Object(named),
        UPDATE: Object(named, {"inputResponses": answers}),
        LISTEN: Object({"notifications": Object({"taskIds?": STRINGS})}),
    }
