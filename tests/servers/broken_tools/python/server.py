"""A server on the Python SDK with a sound tool, one that throws and one that breaks its schema."""

from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("garden", log_level="CRITICAL")
READ_ONLY = ToolAnnotations(read_only_hint=True)


@server.tool(annotations=READ_ONLY)
def list_beds() -> str:
    """Name the beds."""
    return "north, south"


@server.tool(annotations=READ_ONLY)
def read_sensor() -> str:
    """Read the moisture sensor."""
    raise RuntimeError("the sensor is unplugged")


@server.tool(annotations=READ_ONLY)
def count_seeds() -> int:
    """Count the seeds."""
    return "twelve"


server.run()
