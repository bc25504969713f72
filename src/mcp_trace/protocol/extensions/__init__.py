"""The protocol extensions that rules can belong to."""

from typing import Final, Literal, get_args

Extension = Literal[
    "io.modelcontextprotocol/tasks",
    "io.modelcontextprotocol/skills",
    "io.modelcontextprotocol/ui",
]
TASKS: Final = "io.modelcontextprotocol/tasks"
SKILLS: Final = "io.modelcontextprotocol/skills"
APPS: Final = "io.modelcontextprotocol/ui"

_KNOWN: Final[frozenset[Extension]] = frozenset(get_args(Extension))


def declared_in(capabilities: object) -> frozenset[Extension]:
    """The known extensions that a party's capabilities name. Misshapen ones name none."""
    named = capabilities.get("extensions") if type(capabilities) is dict else None
    return _KNOWN.intersection(named) if type(named) is dict else frozenset()
