"""Puts a fault of shape into a plain sentence."""

from collections.abc import Callable

from mcp_trace.wire.shapes import MISSING, Fault, Path

Quote = Callable[[object], str]
_LONGEST_PLAIN_KEY = 60


def describe(fault: Fault, path: Path, quote: Quote) -> str:
    """`path` is the end of the fault's path, by which to name the member."""
    member = f"`{member_name(path, quote)}`"
    if fault.found is MISSING:
        return f"{member} is missing; it must be {fault.expected}."
    if fault.found is None and fault.is_optional:
        return f"{member} is null; leave it out, or make it {fault.expected}."
    return f"{member} is {_found(fault.found, quote)}; it must be {fault.expected}."


def member_name(path: Path, quote: Quote) -> str:
    """Such as `content[0].text`."""
    steps = (
        f".{step}" if type(step) is str and _is_plain(step) else f"[{quote(step)}]" for step in path
    )
    return "".join(steps).removeprefix(".")


def _is_plain(key: str) -> bool:
    return key.isascii() and len(key) <= _LONGEST_PLAIN_KEY and key.lstrip("$").isidentifier()


def _found(value: object, quote: Quote) -> str:
    if type(value) is list:
        return f"an array of {len(value)} item{'' if len(value) == 1 else 's'}"
    return f"the string {quote(value)}" if type(value) is str else quote(value)
