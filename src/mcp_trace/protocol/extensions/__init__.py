"""The protocol extensions that rules can belong to."""

from typing import Final, Literal, get_args

from mcp_trace.protocol.json_values import Json

Extension = Literal[
    "io.modelcontextprotocol/tasks",
    "io.modelcontextprotocol/skills",
    "io.modelcontextprotocol/ui",
]
TASKS: Final = "io.modelcontextprotocol/tasks"
SKILLS: Final = "io.modelcontextprotocol/skills"
APPS: Final = "io.modelcontextprotocol/ui"

_KNOWN: Final[frozenset[Extension]] = frozenset(get_args(Extension))


def named_in(capabilities: object) -> Json:
    """The settings of each extension that a party's capabilities name. Misshapen ones name none."""
    named = capabilities.get("extensions") if type(capabilities) is dict else None
    return named if type(named) is dict else {}


def declared_in(capabilities: object) -> frozenset[Extension]:
    """The known extensions among them."""
    return _KNOWN.intersection(named_in(capabilities))
