"""`uniqueItems` follows JSON Schema's equality, at any size."""

import pytest

from mcp_trace.protocol.schemas.fit import fitter

LARGE = [10**30 + number for number in range(20_000)]


@pytest.mark.parametrize(
    ("items", "is_unique"),
    [
        (LARGE, True),
        ([*LARGE, LARGE[7]], False),
        ([{"a": [number]} for number in LARGE], True),
        ([1, 1.0], False),
        ([0, -0.0], False),
        ([1, True, "1", [1], 0, False, None, "None", {}, []], True),
        ([{"a": 1, "b": [2]}, {"b": [2.0], "a": 1}], False),
        ([["a,b"], ["a", "b"]], True),
    ],
    ids=range(8),
)
def test_unique_items(items, is_unique):
    answer = fitter({"uniqueItems": True}, "2025-11-25").check(items)
    assert answer is True if is_unique else answer.words(repr).endswith("free of repeated items")
    assert fitter({"uniqueItems": False}, "2025-11-25").check(items) is True
