"""A small, sound server on the Python SDK."""

from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("notes", version="1.0.0", log_level="ERROR")
NOTES = ["Buy milk.", "Call home."]


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def search_notes(word: str) -> list[str]:
    """List the notes that hold a word."""
    return [note for note in NOTES if word in note]


@server.resource("note://first")
def first_note() -> str:
    return NOTES[0]


if __name__ == "__main__":
    server.run()
