"""The HTTP server of one run, to which a scenario can add routes and a guard."""

import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Final

from aiohttp import web
from yarl import URL

from mcp_trace.capture.addresses import listen_on, origin_of
from mcp_trace.capture.http_recorder import Exchange
from mcp_trace.protocol.json_values import Json

MCP_PATH: Final = "/mcp"


@dataclass(frozen=True)
class Visit:
    """One HTTP request. Set `exchange.deliberate` to mark the response as a test of the client."""

    request: web.BaseRequest
    body: bytes
    exchange: Exchange


Route = Callable[[Visit], Awaitable[web.Response | None]]


@dataclass
class Site:
    revision: str
    listeners: list[socket.socket]
    routes: list[Route] = field(default_factory=list)
    """Asked in turn about each request that is not for the MCP endpoint. None means "not mine"."""
    guard: Route | None = None
    """Asked about each request for the MCP endpoint. None lets the request through."""
    context: Json = field(default_factory=dict)
    """Data for the client, beside the scenario's own."""
    was_asked_to_sign_in: bool = False
    """The client has looked for OAuth metadata or an OAuth endpoint."""

    @property
    def url(self) -> URL:
        return origin_of(self.listeners[0]).with_path(MCP_PATH)

    def new_origin(self) -> URL:
        """Listens on one more loopback port, with the same routes and in the same trace."""
        self.listeners.append(listen_on("0"))
        return origin_of(self.listeners[-1])
