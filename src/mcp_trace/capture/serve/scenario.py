"""What a scenario is: the few ways in which the server departs from an ordinary one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, Literal

from mcp_trace.capture.serve.calls import Handler
from mcp_trace.capture.serve.site import Site
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.revisions import REVISIONS, TRAITS, Traits

Transport = Literal["http", "stdio"]


def tool(name: str, properties: Json | None = None) -> Json:
    """A tool that requires no argument, so that any client can call it."""
    schema = {"type": "object", "properties": properties or {}}
    return {"name": name, "description": "Tests the client.", "inputSchema": schema}


ADD_NUMBERS: Final = tool("add_numbers", {"a": {"type": "number"}, "b": {"type": "number"}})


def revisions_where(holds: Callable[[Traits], bool]) -> tuple[str, ...]:
    return tuple(date for date, traits in TRAITS.items() if holds(traits))


@dataclass(frozen=True)
class Scenario:
    name: str
    about: str
    """What the server does, in one sentence."""
    known_as: str | None = None
    """The name that the client is told, since a conformance client refuses any that is new."""
    revisions: Sequence[str] = REVISIONS
    transports: Sequence[Transport] = ("http", "stdio")
    tools: Sequence[Json] = (ADD_NUMBERS,)
    handlers: Mapping[str, Handler] = field(default_factory=dict)
    """By method. Any other request gets an ordinary answer."""
    context: Json = field(default_factory=dict)
    """Data for the client, in `MCP_CONFORMANCE_CONTEXT`."""
    set_up: Callable[[Site], None] | None = None
    """Adds routes and a guard to the HTTP server. It is called once for each run."""
    may_give_up: bool = False
    """The client may exit with an error, once it has been provoked."""
    by_default: bool = True
    """It runs when no scenario is named."""
    needs_sign_in: bool = False

    def runs_on(self, revision: str, transport: Transport) -> bool:
        has_transport = transport == "stdio" or TRAITS[revision].has_streamable_http
        return has_transport and revision in self.revisions and transport in self.transports
