import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_trace.locate import multi_search

text = st.text("ab", min_size=1, max_size=3).map(str.encode)


@given(
    st.lists(text, min_size=1, max_size=4, unique=True), st.lists(text, max_size=6).map(b"".join)
)
def test_every_match_is_found_with_the_library_or_without(sought, data):
    every = [
        (index, start, start + len(term))
        for index, term in enumerate(sought)
        for start in range(len(data))
        if data.startswith(term, start)
    ]
    assert sorted(multi_search.matcher(sought)(data)) == every
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(multi_search, "ahocorasick_rs", None)
        assert sorted(multi_search.matcher(sought)(data)) == every
