"""The codes, `_meta` keys, headers, media types and methods that more than one module names."""

from typing import Final, NamedTuple

PARSE_ERROR: Final = -32700
INVALID_REQUEST: Final = -32600
METHOD_NOT_FOUND: Final = -32601
INVALID_PARAMS: Final = -32602
INTERNAL_ERROR: Final = -32603
SERVER_ERROR: Final = -32000
"""The first of the codes that JSON-RPC leaves to servers; many use it for any refusal."""
REQUEST_CANCELLED: Final = -32800
"""From the Language Server Protocol. MCP does not define it, but SDKs send it."""
RESOURCE_NOT_FOUND: Final = -32002
URL_ELICITATION_REQUIRED: Final = -32042
HEADER_MISMATCH: Final = -32020
MISSING_CAPABILITY: Final = -32021
UNSUPPORTED_VERSION: Final = -32022
MODERN_ERRORS: Final = (HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION)
"""No revision before 2026-07-28 has these."""

VERSION_KEY: Final = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY: Final = "io.modelcontextprotocol/clientCapabilities"
CLIENT_INFO_KEY: Final = "io.modelcontextprotocol/clientInfo"
SERVER_INFO_KEY: Final = "io.modelcontextprotocol/serverInfo"
LOG_LEVEL_KEY: Final = "io.modelcontextprotocol/logLevel"
SUBSCRIPTION_KEY: Final = "io.modelcontextprotocol/subscriptionId"
TASK_KEY: Final = "io.modelcontextprotocol/related-task"

ON_ANY_RESULT: Final = ("resultType", "_meta", "ttlMs", "cacheScope")
"""The members that SDKs add to results, whatever the handler returned."""
KEYED_BY_ID: Final = ("inputRequests", "inputResponses")
"""The members whose keys are IDs, which a new recording may change."""

SESSION_HEADER: Final = "mcp-session-id"
VERSION_HEADER: Final = "mcp-protocol-version"
JSON: Final = "application/json"
STREAM: Final = "text/event-stream"

PROGRESS: Final = "notifications/progress"
CANCELLED: Final = "notifications/cancelled"
LISTEN: Final = "subscriptions/listen"
SAMPLING: Final = "sampling/createMessage"
ELICITATION: Final = "elicitation/create"
ROOTS: Final = "roots/list"
OPENERS: Final = ("initialize", "server/discover")
"""The requests with which a client begins, on revisions with and without a handshake."""
LISTS: Final = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
TASK_OPERATIONS: Final = ("tasks/get", "tasks/result", "tasks/list", "tasks/cancel")
LOG_LEVELS: Final = (
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
)
NAMED_CALLS: Final = {
    "tools/call": ("tool", "name"),
    "prompts/get": ("prompt", "name"),
    "resources/read": ("resource", "uri"),
}
"""The requests that are about one thing: its kind, and the parameter that names it."""
REQUEST_METHODS: Final = (
    "initialize",
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
    "ping",
    *NAMED_CALLS,
    "resources/templates/list",
    "resources/subscribe",
    "resources/unsubscribe",
    "completion/complete",
    "logging/setLevel",
    LISTEN,
    SAMPLING,
    ELICITATION,
    ROOTS,
    *TASK_OPERATIONS,
)
"""Every request that some revision defines."""


def list_changed(feature: str) -> str:
    return f"notifications/{feature}/list_changed"


LIST_CHANGES: Final = tuple(map(list_changed, ("tools", "prompts", "resources")))
"""The notifications with which a server announces that a list has changed."""


class Listing(NamedTuple):
    capability: tuple[str, ...]
    member: str
    """The member of the result that holds the items."""
    key: str
    """The member that names an item."""


LISTINGS: Final = {
    "tools/list": Listing(("tools",), "tools", "name"),
    "resources/list": Listing(("resources",), "resources", "uri"),
    "resources/templates/list": Listing(("resources",), "resourceTemplates", "uriTemplate"),
    "prompts/list": Listing(("prompts",), "prompts", "name"),
    "tasks/list": Listing(("tasks", "list"), "tasks", "taskId"),
}
