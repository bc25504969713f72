"""Reads the `pattern` of a schema as JavaScript does, since JSON Schema prescribes that syntax."""

import re
from typing import Final

_TOKEN: Final = re.compile(
    r"(?s)\\[pPu]\{[\w=]+\}|\\k<\w+>|\\c[A-Za-z]|\\x[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\\.?"
    r"|\{[0-9]+(?:,[0-9]*)?\}|\(\?(?:[:=!<]|[ims-]+:)?|."
)
_VALID_ESCAPES: Final = frozenset(r"^$\.*+?()[]{}|/bBdDsSwWfnrtv0123456789")
_CLASS_ESCAPES: Final = (r"\d", r"\D", r"\s", r"\S", r"\w", r"\W", r"\p{", r"\P{")
_ASCII_BOUNDARIES: Final = {r"\b": r"(?-u:\b)", r"\B": r"(?-u:\B)"}


def _tokens(pattern: str) -> list[tuple[str, bool]]:
    """Each token, and whether it is in a character class, of which the closing bracket is part."""
    tokens, in_class = [], False
    for token in _TOKEN.findall(pattern):
        tokens.append((token, in_class))
        in_class = token != "]" if in_class else token == "["
    return tokens


def _is_needless_escape(token: str) -> bool:
    return len(token) == 2 and token[0] == "\\" and token[1] not in _VALID_ESCAPES


def refused_under_u_flag(pattern: str) -> str | None:
    """The first piece of a pattern that is a syntax error under JavaScript's `u` flag.

    It looks for what other engines allow, and not for errors in all of them, such as `(a`.
    """
    tokens = _tokens(pattern)
    for index, (token, in_class) in enumerate(tokens):
        if _is_needless_escape(token) and not (in_class and token == r"\-"):
            return token
        if in_class and token == "-" and index + 1 < len(tokens):
            (before, is_after_start), (after, _) = tokens[index - 1], tokens[index + 1]
            follows_range = index > 2 and tokens[index - 2] == ("-", True)
            is_range = (
                is_after_start and not follows_range and before not in ("^", "-") and after != "]"
            )
            if is_range and (before.startswith(_CLASS_ESCAPES) or after.startswith(_CLASS_ESCAPES)):
                return f"{before}-{after}"
        if not in_class and token in ("{", "}", "]", "(?"):
            return token
    return None


def for_rust(pattern: str) -> str | None:
    """Rewrites what Rust's engine reads differently. Gives None for a pattern of another syntax.

    JavaScript would read the anchor `\\A` as a letter, and so refuse what was meant to fit.
    """
    if re.search(r"\[:[a-z]+:\]", pattern):
        return None
    rewritten = []
    for token, in_class in _tokens(pattern):
        if _is_needless_escape(token) and token[1].isalnum():
            return None
        if token in (r"\<", r"\>"):
            token = token[1]
        rewritten.append(token if in_class else _ASCII_BOUNDARIES.get(token, token))
    return "".join(rewritten)


def as_written(pattern: str) -> str:
    """A rewritten pattern as its author would know it."""
    for written, rewritten in _ASCII_BOUNDARIES.items():
        pattern = pattern.replace(rewritten, written)
    return pattern
