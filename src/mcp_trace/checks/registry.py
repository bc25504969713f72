"""The decorators that make a function a check."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Final, Literal, NamedTuple, TypeVar

from mcp_trace.checks.listeners import Listener
from mcp_trace.session.context import Evidence
from mcp_trace.session.subjects import Party, Subject

SENDER: Final = "sender"
RECEIVER: Final = "receiver"
Blamed = Party | Literal["sender", "receiver"]
Listeners = Listener | Sequence[Listener]

F = TypeVar("F", bound=Callable[..., Any])


class Memo:
    """What checks remember of one session. A check takes one as a further parameter."""


class TraceMemo(Memo):
    """A memo that all the sessions of a trace share."""


class Check(NamedTuple):
    name: str
    run: Callable[..., Any]
    listeners: tuple[Listener, ...]
    memos: tuple[type[Memo], ...]
    blames: Blamed = SENDER
    needs: Evidence = Evidence.NONE
    once: tuple[Listener, ...] = ()
    unless: Callable[[Subject], bool] | None = None
    general: bool = False
    writes: bool = False
    """It may change a memo, so it has to see the subjects that another process judges."""


_checks: dict[str, Check] = {}
_recorders: list[Check] = []


def check(
    on: Listeners,
    *,
    blames: Blamed = SENDER,
    needs: Evidence = Evidence.NONE,
    once: Listeners = (),
    unless: Callable[[Subject], bool] | None = None,
    general: bool = False,
    only_reads: bool = False,
) -> Callable[[F], F]:
    """Registers a check under its function's name, by which the catalog cites it.

    It runs where a clause that cites it binds the party that it `blames`, and where the
    recording has the evidence that it `needs`. A `general` check's problem gives way to
    another check's on the same member of the same message.

    The others only spare work. A check that has nothing to say until the trace has shown some
    subject runs `once` it has. Several that have nothing to say about the same subjects run
    `unless` one shared test holds. One that `only_reads` its memos is left out of skimming.
    """

    def register(run: F) -> F:
        if run.__name__ in _checks:
            raise ValueError(f"two checks are named {run.__name__}")
        described = _describe(run, on, once)
        _checks[run.__name__] = described._replace(
            blames=blames,
            needs=needs,
            unless=unless,
            general=general,
            writes=described.writes and not only_reads,
        )
        return run

    return register


def remember(on: Listeners, *, once: Listeners = ()) -> Callable[[F], F]:
    """Registers a function that fills a memo. It runs after the checks of the same subject,
    wherever some check that takes that memo is in force."""

    def register(run: F) -> F:
        _recorders.append(_describe(run, on, once))
        return run

    return register


@cache
def load() -> tuple[dict[str, Check], list[Check]]:
    """Every check by name, and every function that fills a memo."""
    package = importlib.import_module("mcp_trace.checks")
    for module in pkgutil.walk_packages(package.__path__, "mcp_trace.checks."):
        importlib.import_module(module.name)
    return _checks, _recorders


@cache
def triggers() -> frozenset[Listener]:
    """All that some check waits for."""
    checks, recorders = load()
    return frozenset(each for step in (*checks.values(), *recorders) for each in step.once)


def _describe(run: Callable[..., Any], on: Listeners, once: Listeners) -> Check:
    parameters = run.__code__.co_varnames[1 : run.__code__.co_argcount]
    memos = tuple(run.__annotations__[name] for name in parameters)
    writes = bool(memos) or not {"memos", "trace_memos"}.isdisjoint(run.__code__.co_names)
    return Check(run.__name__, run, _each(on), memos, once=_each(once), writes=writes)


def _each(listeners: Listeners) -> tuple[Listener, ...]:
    return (listeners,) if isinstance(listeners, Listener) else tuple(listeners)
