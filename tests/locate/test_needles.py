import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_trace.locate import needles

text = st.text("ab", min_size=1, max_size=3).map(str.encode)


@given(
    st.lists(text, min_size=1, max_size=4, unique=True), st.lists(text, max_size=6).map(b"".join)
)
def test_every_match_is_found_with_the_library_or_without(sought, data):
    every = [
        (index, start, start + len(needle))
        for index, needle in enumerate(sought)
        for start in range(len(data))
        if data.startswith(needle, start)
    ]
    assert sorted(needles.matcher(sought)(data)) == every
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(needles, "ahocorasick_rs", None)
        assert sorted(needles.matcher(sought)(data)) == every
