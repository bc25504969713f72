"""Just enough JSON-RPC to tell which request a message answers."""

import json
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

from mcp_trace.capture.messages import parse_json
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import Json, member


@dataclass(frozen=True)
class Message:
    """A message or a batch, with its text so that it can be passed on as it came."""

    text: bytes
    value: Any

    @classmethod
    def parse(cls, text: bytes) -> Self | None:
        try:
            return cls(text, parse_json(text))
        except (ValueError, RecursionError):
            return None

    @classmethod
    def of(cls, value: Any) -> Self:
        return cls(json.dumps(value, separators=(",", ":")).encode(), value)

    @property
    def method(self) -> Any:
        return member(self.value, "method")

    @property
    def parts(self) -> list[Json]:
        values = self.value if isinstance(self.value, list) else [self.value]
        return [value for value in values if isinstance(value, dict)]

    @property
    def is_jsonrpc(self) -> bool:
        """False for an OAuth error, whose `error` is a string."""
        return any(
            "method" in part or "result" in part or isinstance(member(part, "error", "code"), int)
            for part in self.parts
        )

    def request_ids(self) -> dict[Hashable, Any]:
        """The ID of each request in the message, by its key."""
        requests = (part for part in self.parts if "method" in part and "id" in part)
        return {id_key(request["id"]): request["id"] for request in requests}

    def answered_keys(self) -> list[Hashable]:
        return [id_key(part.get("id")) for part in self.parts if "method" not in part]


def messages_in(data: bytes) -> list[Json]:
    """The messages in a line or a body. There are none if it is not JSON."""
    message = Message.parse(data)
    return message.parts if message else []
