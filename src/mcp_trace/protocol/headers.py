"""The names of HTTP headers, and how to read the values that have a syntax of their own."""

import re
from functools import lru_cache
from typing import Final

RESUME_HEADER: Final = "last-event-id"
METHOD_HEADER: Final = "mcp-method"
NAME_HEADER: Final = "mcp-name"
PARAM_PREFIX: Final = "mcp-param-"
CHALLENGE_HEADER: Final = "www-authenticate"

_QUOTED: Final = re.compile(r'"(?:[^"\\]|\\.)*+"?')

# This matches a scheme, or a parameter with its value. Some servers leave URLs unquoted.
_CHALLENGE_ITEM: Final = r'([^\s,="]++)(?:\s*+(=)\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^\s,]*+)))?'


@lru_cache(maxsize=256)
def accepted_types(accept: str) -> frozenset[str]:
    """The media types that an Accept header lists."""
    ranges = _QUOTED.sub("", accept).split(",")
    return frozenset(item.partition(";")[0].strip().lower() for item in ranges)


def bearer_parameters(header: str) -> dict[str, str] | None:
    """The parameters of the Bearer challenge in a WWW-Authenticate header, if it has one."""
    bearer: dict[str, str] | None = None
    is_inside = False
    after = 0
    for item in re.finditer(_CHALLENGE_ITEM, header):
        name, equals, quoted, bare = item.groups()
        if equals and is_inside and bearer is not None:
            bearer.setdefault(name.lower(), re.sub(r"\\(.)", r"\1", quoted or bare or ""))
        elif not equals and (not after or "," in header[after : item.start()]):
            is_inside = name.lower() == "bearer"
            if is_inside and bearer is None:
                bearer = {}
        after = item.end()
    return bearer
