"""The request IDs that each party has used, and so may cancel."""

from bisect import bisect_right
from collections.abc import Hashable
from typing import Final

from mcp_trace.protocol.ids import id_key
from mcp_trace.session.listeners import request
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import CLIENT, SERVER, Notification, Party, Request

_MOST: Final = 10_000
_LONGEST_TEXT: Final = 200


class UsedIds:
    """Keeps integers as ranges and strings one by one. Past a limit, it forgets old ones."""

    def __init__(self) -> None:
        self._firsts: list[int] = []
        self._lasts: list[int] = []
        """The ranges are sorted. Range `n` runs from `_firsts[n]` to `_lasts[n]`, inclusive."""
        self._texts: Recent[str, None] = Recent(_MOST)
        self._has_dropped = False

    @property
    def has_forgotten(self) -> bool:
        return self._has_dropped or self._texts.has_forgotten

    def __contains__(self, key: Hashable) -> bool:
        if type(key) is not int:
            return key in self._texts
        after = bisect_right(self._firsts, key)
        return after > 0 and key <= self._lasts[after - 1]

    def count(self) -> int:
        return sum(self._lasts) - sum(self._firsts) + len(self._firsts) + len(self._texts)

    def add(self, key: Hashable) -> bool | None:
        """Adds the ID and tells whether it is new. None if it is too long, or of a wrong type."""
        if type(key) is int:
            lasts = self._lasts
            if lasts and lasts[-1] + 1 == key:  # Most senders count up.
                lasts[-1] = key
                return True
            return self._insert(key)
        if type(key) is not str or len(key) > _LONGEST_TEXT:
            self._has_dropped = True
            return None
        is_new = key not in self._texts
        self._texts.put(key, None)
        return is_new

    def _insert(self, number: int) -> bool:
        """Adds a range for the number, joined to the ranges that it touches."""
        firsts, lasts = self._firsts, self._lasts
        after = bisect_right(firsts, number)
        if after and number <= lasts[after - 1]:
            return False
        first = last = number
        start = end = after
        if after and lasts[after - 1] + 1 == number:
            start, first = after - 1, firsts[after - 1]
        if after < len(firsts) and firsts[after] - 1 == number:
            end, last = after + 1, lasts[after]
        firsts[start:end], lasts[start:end] = [first], [last]
        if len(firsts) > _MOST:
            del firsts[: _MOST // 2], lasts[: _MOST // 2]
            self._has_dropped = True
        return True


class IssuedIds(Memo):
    def __init__(self) -> None:
        self.ids: dict[Party, UsedIds] = {CLIENT: UsedIds(), SERVER: UsedIds()}
        self.early: list[Notification] = []
        """Cancellations of unknown IDs. Over HTTP, their requests may still arrive."""


@remember(on=request())
def note_issued_id(asked: Request, issued: IssuedIds) -> None:
    issued.ids[asked.sender].add(asked.key)


def cancelled_key(cancel: Notification) -> Hashable:
    """The ID that the notification cancels, or None if that is no string or integer."""
    key = id_key(cancel.params.get("requestId"))
    return key if type(key) is int or type(key) is str else None
