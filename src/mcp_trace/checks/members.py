"""Describes the members of a message, for the text of a finding and for its fingerprint."""

from collections.abc import Sequence
from typing import Final

from mcp_trace.checks.verdicts import quote
from mcp_trace.session.subjects import Error, Response

_LONGEST_PLAIN_KEY: Final = 60
_STEPS_AT_EACH_END: Final = 6
_KINDS: Final[dict[type, str]] = {
    type(None): "null",
    bool: "a boolean",
    str: "a string",
    list: "an array",
    dict: "an object",
}


def member_name(path: Sequence[str | int]) -> str:
    """The path as a reader would write it, such as `content[0].text`."""
    if len(path) > 2 * _STEPS_AT_EACH_END:
        first, last = path[:_STEPS_AT_EACH_END], path[-_STEPS_AT_EACH_END:]
        return f"{member_name(first)}…{member_name(last)}"
    steps = (
        f".{step}" if type(step) is str and _is_plain(step) else f"[{quote(step)}]" for step in path
    )
    return "".join(steps).removeprefix(".")


def _is_plain(key: str) -> bool:
    return key.isascii() and len(key) <= _LONGEST_PLAIN_KEY and key.lstrip("$").isidentifier()


def part(path: Sequence[str | int]) -> str:
    """The path without its indexes, which a new recording may change."""
    return "/".join(step for step in path if type(step) is str)


def kind_of(value: object) -> str:
    """The JSON type of the value in words, such as "an array"."""
    return _KINDS.get(type(value), "a number")


def outcome_of(answer: Response) -> tuple[str, str]:
    """Words for what a request got, such as "error -32601", and a JSON pointer to it."""
    if isinstance(answer, Error):
        return f"error {quote(answer.code)}", "/error/code"
    return "a result", ""
