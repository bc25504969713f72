"""What MCP defines: revisions, names, wire shapes and schemas."""
