"""How the probe names itself, and the values that it makes up."""

from typing import Final

from mcp_trace.version import VERSION

CLIENT_INFO: Final = {"name": "mcp-trace-probe", "version": VERSION}
UNKNOWN_NAME: Final = "mcp-trace-probe-unknown"
UNKNOWN_REVISION: Final = "1900-01-01"
