"""Checks of the Streamable HTTP transport."""
