"""No document, header or path makes an authorization check crash."""

from hypothesis import given
from hypothesis import strategies as st

from tests.auth.flows import OPENID, PATH, RESOURCE, SERVER, TOKEN, bearer, fetch, open_and_refuse
from tests.auth.sign_in import authorized, in_session, lacks_scope, refreshed, signed_in
from tests.traces import Trace, judge

PIECES = ("Bearer ", "scope=", "resource_metadata=", "error=", "insufficient_scope", "http://")
text = st.lists(st.sampled_from((*PIECES, PATH, *'",\\[]@:?#= \n\ud800é')), max_size=8).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(text, inner, max_size=2),
    max_leaves=4,
)
names = st.sampled_from([*RESOURCE, *SERVER, "scopes_supported", "redirect_uris"])


@given(st.sampled_from(["2025-06-18", "2026-07-28"]), text, names, values)
def test_no_check_crashes(revision, words, name, value):
    t = Trace(revision, http=True)
    open_and_refuse(
        open_and_refuse(open_and_refuse(t, words), words, 403, TOKEN), bearer(), target=words
    )
    for path, document in ((PATH, RESOURCE), (OPENID, SERVER), (words, {"client_id": "a"})):
        fetch(fetch(t, path, value), path, document | {name: value}, host=words)
    fetch(t, "/authorize", status=302, headers={"location": words})
    assert [error for error in judge(t, revision).errors if "crashed" in error] == []


@given(st.data(), values)
def test_no_check_of_a_sign_in_crashes(data, value):
    t = Trace("2026-07-28", http=True)
    refreshed(authorized(lacks_scope(in_session(signed_in(t))), number=2))
    holders = [event[name] for event in t.events for name in ("oauth", "document") if name in event]
    holder = holders[data.draw(st.integers(0, len(holders) - 1))]
    holder[data.draw(st.sampled_from([*holder, "scopes_supported"]))] = value
    assert [error for error in judge(t).errors if "crashed" in error] == []
