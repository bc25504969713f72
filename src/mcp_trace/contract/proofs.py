"""Proofs that one small schema accepts every value of another."""

import json
from functools import lru_cache
from typing import Final

import jsonschema_rs
from jsonschema_rs.canonical import Containment

from mcp_trace.protocol.schemas.walk import Schema

_LONGEST: Final = 20_000
"""Native code cannot be interrupted, so a longer schema is not handed to it."""


def covers(wide: Schema, narrow: Schema) -> bool:
    """Both schemas stand alone, in normal form. False means only that no proof was found."""
    texts = [json.dumps(schema, sort_keys=True) for schema in (wide, narrow)]
    return texts[0] == texts[1] or (max(map(len, texts)) <= _LONGEST and _covers(*texts))


@lru_cache(maxsize=4096)
def _covers(*texts: str) -> bool:
    try:
        wide, narrow = (
            jsonschema_rs.canonicalize(json.loads(text), validate_formats=False, offline=True)
            for text in texts
        )
        return wide.covers(narrow) == Containment.YES
    except ValueError:  # The library does not model one of them.
        return False
