"""What a check answers."""

from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from msgspec import Struct

from mcp_trace.secrets import excerpt
from mcp_trace.session.subjects import Subject


class Thing(NamedTuple):
    """What is at fault. Never an ID, a time or anything else that a new recording changes."""

    kind: str = ""
    name: str = ""
    part: str = ""


SESSION: Final = Thing()
"""For a fault that is the same defect whichever message shows it."""


class Problem(Struct):
    message: str
    """What was seen, in one or two plain sentences. Trace values go through `quote`."""
    at: str = ""
    """A JSON pointer from the message's root to the member at fault, even if it is absent."""
    thing: Thing | None = None
    """By default the method of the message, or for other subjects the session."""
    on: Subject | None = None
    """The offending party's event, when that is not the subject."""
    see: Subject | int | None = None
    """An earlier subject, or its line, that explains this one."""
    notice: bool = False
    """The specification lets a party knowingly do this, so it is listed but breaks nothing."""


OK: Final = True
Verdict = Problem | Literal[True] | None
"""None means that the subject gave no evidence either way."""
Verdicts = Iterator[Verdict]


def quote(value: object) -> str:
    """A value from the trace, short and with secrets masked, for use in a message."""
    return excerpt(value, 80)


def pointer(*steps: str | int) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def named(kind: str, name: object, part: str = "") -> Thing:
    """A `tool`, `prompt`, `resource`, `resource-template`, `method` or `header`, for instance."""
    return Thing(kind, name if type(name) is str else "", part)
