"""Tells what kind of JSON-RPC message a payload is, even if it is malformed."""

from typing import Any, Final

from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.session.subjects import (
    Batch,
    Body,
    Error,
    Exchange,
    Junk,
    Notification,
    Party,
    Request,
    Result,
)
from mcp_trace.trace.events import Event

_MEMBERS: Final = frozenset({"id", "method", "params", "result", "error"})


def classify(
    event: Event, sender: Party, exchange: Exchange | None, payload: Any, at: str = ""
) -> Body:
    if type(payload) is not dict:
        if type(payload) is list and not at and any(map(_looks_like_message, payload)):
            items = [classify(event, sender, exchange, p, f"/{n}") for n, p in enumerate(payload)]
            return Batch(event, sender, exchange, payload, at, items)
    elif "jsonrpc" in payload or _looks_like_message(payload):
        key = id_key(payload.get("id"))
        if "method" in payload and (payload.get("params") or not _has_result_or_error(payload)):
            method = payload["method"] if type(payload["method"]) is str else ""
            params = as_object(payload.get("params"))
            meta = as_object(params["_meta"]) if "_meta" in params else {}
            if "id" not in payload or method.startswith("notifications/"):
                return Notification(event, sender, exchange, payload, at, method, params, meta)
            return Request(event, sender, exchange, payload, at, method, params, meta, key)
        if "error" in payload and (payload["error"] is not None or "result" not in payload):
            error = as_object(payload["error"])
            number = id_key(error.get("code"))
            code = number if type(number) is int else None
            return Error(event, sender, exchange, payload, at, key, error, code)
        if "result" in payload or "id" in payload:
            result = as_object(payload.get("result"))
            return Result(event, sender, exchange, payload, at, key, result)
    return Junk(event, sender, exchange, payload, at)


def _has_result_or_error(payload: Json) -> bool:
    """Such a payload is a response even with a `method`, which some SDKs repeat or leave empty."""
    return "id" in payload and not (payload.get("result") is None and payload.get("error") is None)


def _looks_like_message(value: object) -> bool:
    """A JSON log line can have a `method` or an `error` too, but has other members beside it."""
    if type(value) is not dict:
        return False
    return "jsonrpc" in value or (value.keys() <= _MEMBERS and ("id" in value or "method" in value))
