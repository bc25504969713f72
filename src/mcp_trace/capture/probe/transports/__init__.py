"""How the probe reaches a server: over stdio, or over Streamable HTTP."""
