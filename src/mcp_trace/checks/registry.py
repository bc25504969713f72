"""The decorator that makes a function a check."""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Any, Final, Literal, NamedTuple, TypeVar

from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import Listener, Listeners, as_tuple
from mcp_trace.session.memos import Memo, memos_taken_by
from mcp_trace.session.subjects import Party

SENDER: Final = "sender"
RECEIVER: Final = "receiver"
Blamed = Party | Literal["sender", "receiver"]

F = TypeVar("F", bound=Callable[..., Any])


class Check(NamedTuple):
    name: str
    run: Callable[..., Any]
    listeners: tuple[Listener, ...]
    memos: tuple[type[Memo], ...]
    blames: Blamed = SENDER
    needs: Evidence = Evidence.NONE
    general: bool = False


_checks: dict[str, Check] = {}


def check(
    on: Listeners,
    *,
    blames: Blamed = SENDER,
    needs: Evidence = Evidence.NONE,
    general: bool = False,
) -> Callable[[F], F]:
    """Registers a check under its function's name, by which the catalog cites it.

    It runs where a clause that cites it binds the party that it `blames`, and where the
    recording has the evidence that it `needs`. The problem that a `general` check finds is
    dropped when another check reports the same member of the same message.
    """

    def register(run: F) -> F:
        name = run.__name__
        if name in _checks:
            raise ValueError(f"two checks are named {name}")
        _checks[name] = Check(name, run, as_tuple(on), memos_taken_by(run), blames, needs, general)
        return run

    return register


@cache
def load() -> dict[str, Check]:
    """Imports every module of `checks`, and returns the checks by name."""
    package = importlib.import_module("mcp_trace.checks")
    for module in pkgutil.walk_packages(package.__path__, "mcp_trace.checks."):
        importlib.import_module(module.name)
    return _checks
