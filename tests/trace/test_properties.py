import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.targets import TARGETS, read_bytes
from mcp_trace.trace import errors
from mcp_trace.trace.limits import Limits
from tests.trace.samples import event

scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**80), 2**80),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text('\\"[]{}:,\n u03aé𝄞\u2028\ud800', max_size=8),
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=10,
)


def depth(value):
    if not isinstance(value, list | dict):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@given(
    st.lists(values, min_size=1, max_size=5),
    st.sampled_from([None, 1]),
    st.booleans(),
    st.integers(1, 50),
)
def test_payloads_survive_any_layout_and_chunking(read, payloads, indent, as_array, chunk):
    events = [event(seq, payload=payload) for seq, payload in enumerate(payloads)]
    texts = [json.dumps(value, indent=indent) for value in ([events] if as_array else events)]
    with patch("mcp_trace.trace.text.CHUNK_SIZE", chunk):
        assert repr([event.payload for event in read("\n".join(texts))]) == repr(payloads)


@given(values, st.integers(1, 4))
def test_depth_is_measured_exactly(payload, limit):
    events = read_bytes(json.dumps(event(0, payload=payload)).encode(), Limits(max_depth=limit))
    if depth(payload) + 1 > limit:
        with pytest.raises(errors.TooDeep):
            list(events)
    else:
        assert len(list(events)) == 1


@given(values, values)
def test_a_duplicate_key_never_loses_a_value(refusal, first, second):
    members = f'{{"k": {json.dumps(first)}, "k": {json.dumps([second, first])}}}'
    error, _ = refusal(json.dumps(event(0, payload="@")).replace('"@"', members))
    assert type(error) is errors.DuplicateKey


@pytest.mark.parametrize("name", TARGETS)
@given(data=st.data())
def test_damaged_files_meet_the_fuzzers_invariants(name, data):
    target, seeds = TARGETS[name]
    content = data.draw(st.sampled_from(seeds()))
    for _ in range(data.draw(st.integers(0, 3))):
        start = data.draw(st.integers(0, len(content)))
        end = start + data.draw(st.integers(0, 30))
        content = content[:start] + data.draw(st.binary(max_size=3)) + content[end:]
    target(content)
