"""Records the MCP sessions of a test suite, through hooks in its own processes."""
