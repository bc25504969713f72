"""Masks the secrets in free text, including those on a command line or under colour codes."""

import re
from collections.abc import Iterator
from typing import Final

from mcp_trace.secrets.patterns import (
    MASK,
    is_secret_name,
    mask_credentials,
    mask_for_fingerprint,
    named_values,
    replace_spans,
    value_at,
)
from mcp_trace.secrets.printed import passwords_in_addresses, printed_values, values_before_names

# An escape may be spelled out in JSON or in source code. A finding's subject has `#` for digits.
_ESCAPE: Final = r"(?:\x1b|\\{1,4}(?:u001[bB]|x1[bB]|0?33|e))"
_INVISIBLE: Final = re.compile(
    rf"(?:{_ESCAPE}\[|\x9b)[0-9;:?#]{{0,64}}[A-Za-z]|{_ESCAPE}\(B"
    r"|\x1b\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\)|[\xad\u200b-\u200f\u2060\ufeff]"
)
# The arguments may be printed as a list, with quotes and commas between them.
_FLAG: Final = re.compile(
    r"(?<![\w-])(--?[A-Za-z][\w-]{0,63})"
    r"(?:\\{0,8}[\"'], {0,8}|(?:[ \t]|\\t){1,8}|=)(?![\s-]|\[masked)"
)
# A JSON pointer writes a slash as `~1`.
_USERINFO_IN_POINTER: Final = re.compile(r"(?<=:~1~1)(?:[^\s/@~]|~0)+(?=@)")
_USER_AND_PASSWORD: Final = re.compile(r"[^\s:]{1,256}:(?!//)\S")
_PRINTED_FORMS: Final = (printed_values, values_before_names, passwords_in_addresses)


def mask(text: str, *, by_shape: bool = True) -> str:
    """Hides credentials in free text. With `by_shape`, it also hides what only looks random.

    Colour codes are dropped from a text that holds a secret, and otherwise kept.
    """
    visible = without_colour(text)
    masked = replace_spans(visible, _flag_values(visible))
    for find in _PRINTED_FORMS:
        masked = replace_spans(masked, find(masked))
    masked = _USERINFO_IN_POINTER.sub(MASK, masked) if "~1" in masked else masked
    masked = mask_for_fingerprint(masked) if by_shape else mask_credentials(masked)
    if visible == text or masked != visible:
        return masked
    # A colour code may be all that parts a token from the word before it.
    spaced = _INVISIBLE.sub(" ", text)
    masked = mask(spaced, by_shape=by_shape)
    return text if masked == spaced else masked


def without_colour(text: str) -> str:
    return _INVISIBLE.sub("", text) if "\\" in text or not text.isprintable() else text


def secrets_in(text: str) -> Iterator[str]:
    """The values that a text gives under a secret's name, and the pieces of a coloured secret."""
    visible = without_colour(text)
    for find in (_flag_values, named_values, *_PRINTED_FORMS):
        yield from (visible[start:end] for start, end in find(visible))
    if visible != text and (masked := mask(text)) != text:
        for word in text.split():
            pieces = [part for piece in _INVISIBLE.split(word) for part in piece.split("=")]
            yield from (piece for piece in (*pieces, "".join(pieces)) if piece not in masked)


def is_secret_flag(argument: str) -> bool:
    """Whether the next word of a command line is a secret."""
    name = argument.lower()
    if not name.startswith("-") or name.startswith("--no-"):
        return False
    return is_secret_name(name) or name.endswith(("-pass", "-pwd", "-key", "_key", "-pat"))


def _flag_values(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    for flag in _FLAG.finditer(text) if "-" in text else ():
        names_user = flag[1] in ("-u", "--user")
        if flag.start() >= done and (names_user or is_secret_flag(flag[1])):
            start, end, _ = value_at(text, flag.end())
            is_secret = not names_user or _USER_AND_PASSWORD.match(text, start, end)
            if start < end and is_secret and not text.startswith(("-", MASK), start):
                yield start, (done := end)
