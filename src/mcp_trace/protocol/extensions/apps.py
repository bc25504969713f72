"""The names and shapes of the apps extension. A view is the page that shows a tool's result."""

from typing import Final

from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.wire.shapes import BOOLEAN, OBJECT, STRING, STRINGS, Array, Object, one_of

SCHEME: Final = "ui://"
VIEW_TYPE: Final = "text/html;profile=mcp-app"

CLIENT_SETTINGS: Final = Object({"mimeTypes": STRINGS})
TOOL_META: Final = Object({"resourceUri?": STRING, "visibility?": Array(one_of("model", "app"))})
_DOMAINS: Final = ("connectDomains?", "resourceDomains?", "frameDomains?", "baseUriDomains?")
_PERMISSIONS: Final = ("camera?", "microphone?", "geolocation?", "clipboardWrite?")
VIEW_META: Final = Object(
    {
        "csp?": Object(dict.fromkeys(_DOMAINS, STRINGS)),
        "permissions?": Object(dict.fromkeys(_PERMISSIONS, OBJECT)),
        "domain?": STRING,
        "prefersBorder?": BOOLEAN,
    }
)


def view_of(tool: object) -> str | None:
    """The URI of the view that a tool names, in the current form or the deprecated one."""
    uri = member(tool, "_meta", "ui", "resourceUri") or member(tool, "_meta", "ui/resourceUri")
    return uri if type(uri) is str else None


def is_view_type(media_type: object) -> bool:
    """Spaces, quotes, letter case and further parameters do not make it another type."""
    if type(media_type) is not str:
        return False
    kind, *parameters = (part.strip() for part in media_type.lower().replace('"', "").split(";"))
    return kind == "text/html" and "profile=mcp-app" in parameters
