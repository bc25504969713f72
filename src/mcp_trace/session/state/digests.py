"""Hashes JSON values, so that a memo can compare them without keeping them."""

import json


def digest(value: object) -> int | None:
    """Equal values have equal digests within one run. None if the value cannot be serialized."""
    try:
        return hash(json.dumps(value, sort_keys=True))
    except (RecursionError, ValueError):
        return None
