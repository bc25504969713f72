"""Memos hold what checks need to know about the earlier events of a session."""

import inspect
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, TypeVar

from mcp_trace.session.listeners import Listener, Listeners, as_tuple

F = TypeVar("F", bound=Callable[..., Any])
K = TypeVar("K")
V = TypeVar("V")


class Memo:
    """What is remembered of one session. A check takes one as a further parameter."""


class TraceMemo(Memo):
    """A memo that all the sessions of a trace share."""


class ReportMemo(TraceMemo):
    """A memo that is filled even where no check takes it, because the report reads it."""

    advice: ClassVar[str | None] = None
    """If set, the memo is filled only when the run asks for this advice."""


class MemoWriter(NamedTuple):
    name: str
    run: Callable[..., None]
    listeners: tuple[Listener, ...]
    memos: tuple[type[Memo], ...]
    stage: int
    """On one subject, lower stages run first. Within a stage the order must not matter."""


_writers: dict[Callable[..., None], MemoWriter] = {}


def remember(on: Listeners, *, after: Callable[..., None] | None = None) -> Callable[[F], F]:
    """Registers a function that fills the first memo that it takes. It may read further ones.

    It runs after the checks of the same subject, wherever a check in force needs that memo,
    directly or through another memo.

    If it relies on what another such function notes about that subject, `after` must name it.
    """

    def register(run: F) -> F:
        stage = _writers[after].stage + 1 if after else 0
        _writers[run] = MemoWriter(run.__name__, run, as_tuple(on), memos_taken_by(run), stage)
        return run

    return register


def writers() -> list[MemoWriter]:
    """The registered functions in the order in which they run, whatever the order of imports."""
    return sorted(_writers.values(), key=lambda w: (w.stage, w.name, w.run.__module__))


def memos_taken_by(function: Callable[..., Any]) -> tuple[type[Memo], ...]:
    """The classes of the parameters that follow the subject."""
    _subject, *memos, _returned = inspect.get_annotations(function).values()
    return tuple(memos)


class Recent(OrderedDict[K, V]):
    """A dictionary that drops its oldest entry when full, so that memos do not grow with a trace.

    Once it `has_forgotten`, a missing key proves nothing.
    """

    def __init__(self, most: int = 10_000) -> None:
        super().__init__()
        self._most = most
        self.has_forgotten = False

    def put(self, key: K, value: V) -> None:
        self[key] = value
        if len(self) > self._most:
            self.popitem(last=False)
            self.has_forgotten = True
