"""Records the exchanges that reach the SDK's ASGI app, for clients other than httpx."""

from __future__ import annotations

from functools import wraps
from typing import Any

from .spool import Channel, header_pairs


def patch(module: Any) -> None:
    manager = module.StreamableHTTPSessionManager
    # Newer releases can bypass the public method.
    name = "_handle_request" if hasattr(manager, "_handle_request") else "handle_request"
    handle = getattr(manager, name)

    @wraps(handle)
    async def handle_recorded(self: Any, scope: Any, receive: Any, send: Any) -> Any:
        try:
            channel = _open(scope)
        except Exception:  # A unit test may pass any scope.
            return await handle(self, scope, receive, send)

        async def receive_recorded() -> Any:
            message = await receive()
            if message.get("type") == "http.disconnect":
                channel.note("end", sender="client")
            else:
                channel.data("client", message.get("body", b""))
            return message

        async def send_recorded(message: Any) -> None:
            if message.get("type") == "http.response.start":
                headers = header_pairs(message.get("headers", ()))
                channel.note("response", status=message["status"], headers=headers)
            else:
                channel.data("server", message.get("body", b""))
                if not message.get("more_body"):
                    channel.note("end", sender="server")
            await send(message)

        return await handle(self, scope, receive_recorded, send_recorded)

    setattr(manager, name, handle_recorded)


def _open(scope: Any) -> Channel:
    host, port = scope.get("server") or ("", 0)
    query = scope.get("query_string", b"").decode("latin-1")
    return Channel(
        "http-handler",
        verb=scope["method"],
        url=f"http://{host}:{port}{scope['path']}?{query}",
        headers=header_pairs(scope["headers"]),
        lacks=["headers"],  # Middleware may add some to the response.
    )
