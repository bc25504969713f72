"""What a check answers."""

from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from msgspec import Struct

from mcp_trace.protocol.pointers import pointer as pointer
from mcp_trace.secrets import excerpt
from mcp_trace.session.subjects import Subject


class Thing(NamedTuple):
    """What is at fault. It holds nothing that a new recording changes, such as an ID or a time."""

    kind: str = ""
    name: str = ""
    part: str = ""


SESSION: Final = Thing()
"""Use it for a fault that is the same defect, whichever message shows it."""


class Formerly(NamedTuple):
    """How an earlier release named a fault. With it, that release's baselines still match."""

    thing: Thing
    check: str = ""
    """The check that reported it, if that was another."""


class Problem(Struct, gc=False):
    message: str
    """What was seen, in one or two plain sentences. Trace values go through `quote`."""
    at: str = ""
    """A JSON pointer from the message's root to the member at fault, even if it is absent."""
    thing: Thing | None = None
    """The default is the message's method. For a subject that is no message, it is the session."""
    on: Subject | None = None
    """The offending party's event, when that is not the subject."""
    see: Subject | int | None = None
    """An earlier subject, or its line, that explains this one."""
    notice: bool = False
    """The specification lets a party knowingly do this, so it is listed but breaks nothing."""
    formerly: Formerly | None = None


OK: Final = True
Verdict = Problem | Literal[True] | None
"""None means that the subject gave no evidence either way."""
Verdicts = Iterator[Verdict]


def quote(value: object) -> str:
    """Shortens a value from the trace and masks its secrets, for use in a message."""
    return excerpt(value, 80)


def named(kind: str, name: object, part: str = "") -> Thing:
    """Names what is at fault. `kind` is a word such as `tool`, `resource`, `method` or `header`."""
    return Thing(kind, name if type(name) is str else "", part)
