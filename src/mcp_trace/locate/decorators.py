"""Functions that a decorator, annotation or attribute turns into a tool, prompt or resource."""

from typing import NamedTuple

from mcp_trace.locate.declarations import FUNCTION_WORDS
from mcp_trace.locate.source import Source

_MAX_DISTANCE = 200
_MODIFIERS = ("pub", "public", "internal", "private", "static", "async")


class Decorator(NamedTuple):
    name: list[str]
    """The parts of its dotted name."""
    arguments: int | None
    """The opening bracket of its arguments, if it has any."""
    function: int
    """The name of the function that it decorates."""


def decorators(source: Source) -> list[Decorator]:
    found = []
    if source.language in ("rust", "csharp"):
        starts = [
            part.start
            for group in source.find("symbol", "[")
            if source.code(group - 1) in ("#", "]", "{", "}", ";", "")
            for part in source.split(source.inside(group))
        ]
    else:
        starts = [at + 1 for at in source.find("symbol", "@")]
    for at in starts:
        name, end = _dotted(source, at)
        in_brackets = source.code(source.parent(at)) == "["
        function = _function(source, source.after(source.parent(at)) if in_brackets else at - 1)
        if function is not None:
            arguments = end if source.code(end) == "(" else None
            if arguments is not None and source.code(end + 1) == "{":  # one object of options
                arguments = end + 1
            found.append(Decorator(name, arguments, function))
    return found


def _dotted(source: Source, at: int) -> tuple[list[str], int]:
    """The words of a dotted name, and the token after it."""
    names = [source.code(at)]
    while source.code(at + 1) in (".", "::"):
        at += 2
        names.append(source.code(at))
    return names, at + 1


def _function(source: Source, at: int) -> int | None:
    """The name of the next function from `at`, skipping other decorators and modifiers."""
    for _ in range(_MAX_DISTANCE):
        code = source.code(at)
        if code == "@":
            at = _dotted(source, at + 1)[1]
            at = source.after(at) if source.code(at) == "(" else at
        elif code in FUNCTION_WORDS:
            return at + 1
        elif code in ("{", "}", ";", "=", "class", "struct", "impl", ""):
            break
        elif source[at].kind == "word" and source.code(at + 1) == "(" and code not in _MODIFIERS:
            return at
        else:
            at = source.after(at)
    return None
