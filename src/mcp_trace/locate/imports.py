"""What a file's imports tell: where a name comes from, and whether the file is a client."""

import posixpath
import re

from mcp_trace.locate.source import Source

_PYTHON = re.compile(r"^[ \t]*from (?P<module>[\w.]+) import (?P<names>\([^()]*+|[^\n]*+)", re.M)
_JS = re.compile(r"""\{(?P<names>[^{}]*+)\}\s*+from\s*+["'](?P<module>[^"'\n]+)""")
_CALLS_TOOLS = (
    *("stdio_client(", "sse_client(", "streamablehttp_client(", "streamable_http_client("),
    *("ClientSession(read", "from fastmcp import Client", "ClientTransport"),
    *("mcp.NewClient(", "McpClient."),
)
_MAKES_AGENTS = re.compile(
    r"^(?:from|import) (?:langchain|langgraph|crewai|smolagents|pydantic_ai|llama_index|agents\b"
    r"|anthropic|openai)"
    r"""|from ["'](?:ai|openai|@?langchain[^"']*|@openai/agents|@anthropic-ai/sdk)["']""",
    re.M,
)
_SERVES = re.compile(
    r"FastMCP|M[Cc][Pp]Server|mcp\.server|/server\b|ServerTransport|NewServer\(|[rR]egisterTool"
    r"|\b(?:mcp|server)\.(?:tool|prompt|resource|[Aa]dd_?[Tt]ool)\b"
)


def module_of(source: Source, name: str) -> str | None:
    """The path that `name` is imported from, without extension. A leading slash is the root."""
    is_python = source.language == "python"
    imports = (_PYTHON if is_python else _JS).finditer(source.content)
    module = next((i["module"] for i in imports if name in re.findall(r"[\w$]+", i["names"])), None)
    if module is None:
        return None
    if is_python:
        dots = len(module) - len(module.lstrip("."))
        module = ("./" + "../" * (dots - 1) if dots else "") + module[dots:].replace(".", "/")
    else:
        module = re.sub(r"\.[cm]?[jt]sx?$", "", module)
    if not module.startswith("."):
        return module
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(source.path), module))


def is_client(source: Source) -> bool:
    """Whether the file calls MCP servers and serves nothing."""
    text = source.content
    return any(call in text for call in _CALLS_TOOLS) and not _SERVES.search(text)


def is_agent(source: Source) -> bool:
    """Whether its tools are for a model's own API or an agent framework, and not for MCP."""
    text = source.content
    has_mcp_types = "mcp.types" in text or "@modelcontextprotocol" in text
    return bool(_MAKES_AGENTS.search(text)) and not (has_mcp_types or _SERVES.search(text))
