"""Stands in for a JSON value, so that a memo can compare values without keeping them."""

import json


def digest(value: object) -> int | None:
    """Equal for equal values, within one run. None for a value too deep or large to write."""
    try:
        return hash(json.dumps(value, sort_keys=True))
    except (RecursionError, ValueError):
        return None
