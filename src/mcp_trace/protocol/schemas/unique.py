"""`uniqueItems` in linear time. The library compares every pair of large numbers."""

from typing import Any


class UniqueItems:
    """A keyword for jsonschema-rs."""

    def __init__(self, _schema: Any, value: Any, _path: Any) -> None:
        self._is_demanded = value is True

    def validate(self, instance: Any) -> None:
        items = instance if self._is_demanded and type(instance) is list else []
        if len(set(map(_canonical, items))) < len(items):
            raise ValueError("an item is repeated")


def _canonical(value: Any) -> str:
    """The same text for values that JSON Schema holds equal, such as 1 and 1.0."""
    if type(value) is list:
        return f"[{','.join(map(_canonical, value))}]"
    if type(value) is dict:
        return f"{{{','.join(sorted(f'{key!r}:{_canonical(v)}' for key, v in value.items()))}}}"
    return repr(int(value) if type(value) is float and value.is_integer() else value)
