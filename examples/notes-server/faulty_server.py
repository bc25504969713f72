"""A server with two common faults: a line on standard output, and a space in a tool's name."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("notes", version="1.0.0", log_level="ERROR")
NOTES = ["Buy milk.", "Call home."]


@server.tool(name="find notes")
def find_notes(word: str) -> list[str]:
    """List the notes that hold a word."""
    return [note for note in NOTES if word in note]


if __name__ == "__main__":
    print(f"Loaded {len(NOTES)} notes", flush=True)
    server.run()
