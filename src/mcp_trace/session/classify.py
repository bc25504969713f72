"""Tells what kind of JSON-RPC message a payload is, or means to be."""

from typing import Any, Final

from mcp_trace.session.subjects import (
    EMPTY,
    NO_SESSION,
    Batch,
    Body,
    Error,
    Exchange,
    Json,
    Junk,
    Notification,
    Party,
    Request,
    Result,
    as_object,
    wire_key,
)
from mcp_trace.trace.events import Event

_MEMBERS: Final = frozenset({"id", "method", "params", "result", "error"})


def classify(
    event: Event, sender: Party, exchange: Exchange | None, payload: Any, at: str = ""
) -> Body:
    if type(payload) is not dict:
        if type(payload) is list and not at and any(map(_means_to_be_message, payload)):
            items = [classify(event, sender, exchange, p, f"/{n}") for n, p in enumerate(payload)]
            return Batch(event, sender, exchange, NO_SESSION, payload, at, items)
    elif "jsonrpc" in payload or _means_to_be_message(payload):
        key = payload.get("id")
        if type(key) is not int:
            key = wire_key(key)
        if "method" in payload and (payload.get("params") or not _has_outcome(payload)):
            method, params = payload["method"], payload.get("params")
            if type(method) is not str:
                method = ""
            if type(params) is not dict:
                params = EMPTY
            meta = as_object(params["_meta"]) if "_meta" in params else EMPTY
            if "id" not in payload or method.startswith("notifications/"):
                return Notification(
                    event, sender, exchange, NO_SESSION, payload, at, method, params, meta
                )
            return Request(
                event, sender, exchange, NO_SESSION, payload, at, method, params, meta, key
            )
        if "error" in payload and (payload["error"] is not None or "result" not in payload):
            error = as_object(payload["error"])
            number = wire_key(error.get("code"))
            code = number if type(number) is int else None
            return Error(
                event, sender, exchange, NO_SESSION, payload, at, key, None, False, error, code
            )
        if "result" in payload or "id" in payload:
            result = payload.get("result")
            if type(result) is not dict:
                result = EMPTY
            return Result(
                event, sender, exchange, NO_SESSION, payload, at, key, None, False, result
            )
    return Junk(event, sender, exchange, NO_SESSION, payload, at)


def _has_outcome(payload: Json) -> bool:
    """A response may repeat its request's method, or carry an empty one from a shared struct."""
    return "id" in payload and not (payload.get("result") is None and payload.get("error") is None)


def _means_to_be_message(value: object) -> bool:
    """A JSON log line can have a `method` or an `error` too, but has other members beside it."""
    if type(value) is not dict:
        return False
    return "jsonrpc" in value or (value.keys() <= _MEMBERS and ("id" in value or "method" in value))
