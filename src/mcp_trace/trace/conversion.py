"""Writes events that were read from any format as the lines of a trace."""

import json

import msgspec

from mcp_trace.secrets import mask_document, mask_headers, mask_target, mask_urls
from mcp_trace.trace.events import Event

_encode = msgspec.json.Encoder().encode


def to_line(event: Event) -> bytes:
    """The event's line, with credentials masked. The payload is evidence, so it is unchanged."""
    event = msgspec.structs.replace(
        event,
        headers=event.headers and mask_headers(event.headers),
        document=mask_document(event.document),
        path=event.path and mask_urls(event.path),
        target=event.target and mask_target(mask_urls(event.target)),
        line=0,
        origin=None,
    )
    try:
        return _encode(event) + b"\n"
    except UnicodeEncodeError:
        # A lone surrogate can be written only as an escape.
        return json.dumps(event, default=_members, separators=(",", ":")).encode() + b"\n"


def _members(struct: msgspec.Struct) -> dict[str, object]:
    values = ((field, getattr(struct, field.name)) for field in msgspec.structs.fields(struct))
    return {
        field.name: value for field, value in values if field.required or value != field.default
    }
