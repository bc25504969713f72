"""Records `Client(server)` of the SDK's 2.x, which calls the server and builds no messages."""

from __future__ import annotations

from functools import wraps
from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

from .spool import Channel

_ENVELOPE = (
    "io.modelcontextprotocol/protocolVersion",
    "io.modelcontextprotocol/clientCapabilities",
)


class _Sender:
    """Builds the messages that one party would have put on a wire."""

    def __init__(self, channel: Channel, party: str) -> None:
        self._channel, self._party = channel, party

    def send(self, model: str, **members: Any) -> None:
        given = {name: value for name, value in members.items() if value is not None}
        built = getattr(import_module("mcp_types"), model).model_construct(jsonrpc="2.0", **given)
        self._channel.message(self._party, built)


# For each dispatcher, its peer and itself as senders.
_senders: WeakKeyDictionary[Any, tuple[_Sender, _Sender]] = WeakKeyDictionary()


def _senders_at(dispatcher: Any) -> tuple[_Sender, _Sender]:
    if dispatcher not in _senders:
        channel = Channel("memory", lacks=["transport"])
        pair = _senders[dispatcher] = _Sender(channel, "client"), _Sender(channel, "server")
        _senders[dispatcher._peer or dispatcher] = pair[::-1]
    return _senders[dispatcher]


def patch(module: Any) -> None:
    dispatcher = module.DirectDispatcher
    run, notify = dispatcher.run, dispatcher._dispatch_notify
    error_data = import_module("mcp.shared.jsonrpc_dispatcher").handler_exception_to_error_data

    @wraps(run)
    async def run_recorded(self: Any, on_request: Any, *args: Any, **kwargs: Any) -> Any:
        async def answer(context: Any, method: str, params: Any) -> Any:
            meta = params.get("_meta") if isinstance(params, dict) else None
            if not isinstance(meta, dict) or not all(key in meta for key in _ENVELOPE):
                # On a wire the transport refuses this request, but here nothing looks at it.
                return await on_request(context, method, params)
            peer, own = _senders_at(self)
            id, token = context.request_id, getattr(context, "progress_token", None)
            sent = {**params, "_meta": {**meta, "progressToken": token}} if token else params
            peer.send("JSONRPCRequest", id=id, method=method, params=sent)
            try:
                result = await on_request(context, method, params)
            except Exception as error:
                internal = {"code": -32603, "message": "Internal server error"}
                own.send("JSONRPCError", id=id, error=error_data(error) or internal)
                raise
            except BaseException:
                cancelled = {"method": "notifications/cancelled", "params": {"requestId": id}}
                peer.send("JSONRPCNotification", **cancelled)
                raise
            own.send("JSONRPCResponse", id=id, result=result)
            return result

        return await run(self, answer, *args, **kwargs)

    @wraps(notify)
    async def notify_recorded(
        self: Any, method: str, params: Any, *args: Any, **kwargs: Any
    ) -> Any:
        _senders_at(self)[0].send("JSONRPCNotification", method=method, params=params)
        return await notify(self, method, params, *args, **kwargs)

    dispatcher.run, dispatcher._dispatch_notify = run_recorded, notify_recorded
