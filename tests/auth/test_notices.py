"""A server that never shows OAuth may have keys of its own, so its faults are only notices."""

import pytest

from tests.auth.flows import OAUTH, SERVER, fetch
from tests.clauses import cases_auth_tokens as tokens
from tests.clauses.cases_auth_discovery import search_in_vain
from tests.traces import Trace, judge


def finding_of(check, trace):
    (finding,) = (finding for finding in judge(trace).findings if finding.check == check)
    return finding


@pytest.mark.parametrize(
    ("challenge", "has_issuer", "notice"),
    [("Bearer", False, True), ("Bearer", True, False), ('Bearer scope="read"', False, False)],
)
def test_metadata_is_owed_once_a_scope_or_an_issuer_shows_oauth(challenge, has_issuer, notice):
    trace = search_in_vain(Trace(http=True), challenge)
    if has_issuer:
        fetch(trace, OAUTH, SERVER)
    finding = finding_of("resource_metadata_is_discoverable", trace)
    assert (finding.severity == "notice") == notice
    assert ("API key" in finding.message) == notice


@pytest.mark.parametrize(
    ("build", "notice"),
    [(tokens.any_key_opens_a_method_that_needs_one, True), (tokens.made_up_token_served, False)],
)
def test_serving_a_made_up_token_breaks_a_clause_only_under_oauth(build, notice):
    build(trace := Trace(http=True))
    assert (finding_of("invalid_token_is_not_served", trace).severity == "notice") == notice
