"""Tells whether two request IDs, or two progress tokens, are the same."""

from collections.abc import Hashable


def id_key(value: object) -> Hashable:
    """Turns an ID or a token into a dictionary key. A null or absent one gives None.

    1, "1" and true are three IDs. 1 and 1.0 are one, because JSON has a single type of number:
    a JavaScript peer cannot tell them apart, and answers the ID 1.0 with the ID 1.
    """
    if type(value) is int or type(value) is str or value is None:
        return value
    if type(value) is float and value.is_integer():
        return int(value)
    try:
        return (repr(value),)
    except (ValueError, RecursionError):  # It holds a huge integer, or nests too deeply.
        return (type(value).__name__,)
