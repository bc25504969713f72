"""The base of the objects that a hook puts in the place of a stream."""

from __future__ import annotations

from typing import Any

from .spool import Channel


class StandIn:
    """Has the stream's members and passes for its class, so that a test sees no difference."""

    def __init__(self, stream: Any, channel: Channel) -> None:
        self._stream, self._channel = stream, channel

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._stream)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._stream

    def __hash__(self) -> int:
        return hash(self._stream)
