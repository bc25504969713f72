from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_pagination import page
from tests.traces import ABSENT


@breaks("result_has_caching_hints", says="no `ttlMs` and no `cacheScope`")
def no_hints(t):
    page(t.open(), ttlMs=ABSENT, cacheScope=ABSENT)


@keeps("result_has_caching_hints")
@keeps("ttl_is_not_negative")
def lifetime_written_as_a_float(t):
    page(t.open(), ttlMs=60000.0)


@silent("result_has_caching_hints")
def interim_result_owes_no_hints(t):
    asking = {"resultType": "input_required", "requestState": "s"}
    t.call("resources/read", {"uri": "note://a"}, asking)


@breaks("ttl_is_not_negative")
def negative_lifetime(t):
    page(t.open(), ttlMs=-1)


@breaks("pages_share_a_cache_scope")
def second_page_is_public(t):
    page(page(t.open(), following="2"), "2", cacheScope="public")


@keeps("pages_share_a_cache_scope", http=True)
def two_callers_get_one_cursor_under_two_scopes(t):
    page(page(t.open(), following="2"), following="2", cacheScope="public")
    page(t, "2")


@breaks("result_has_caching_hints", also=["result_has_a_type"])
def result_in_the_form_of_an_older_revision(t):
    page(t.open(), resultType=ABSENT, ttlMs=ABSENT, cacheScope=ABSENT)


@breaks("ttl_is_not_negative", says="not a number")
def lifetime_as_text(t):
    page(t.open(), ttlMs="60000")


@breaks("result_has_caching_hints", says="result has no `ttlMs`.")
def scope_without_a_lifetime(t):
    page(t.open(), ttlMs=ABSENT)


@breaks("result_has_caching_hints", says="result has no `cacheScope`.")
def lifetime_without_a_scope(t):
    page(t.open(), cacheScope=ABSENT)


@breaks("result_has_caching_hints", says="no `ttlMs`")
@silent("ttl_is_not_negative", also=["result_has_caching_hints"])
def null_lifetime_is_a_missing_one(t):
    page(t, ttlMs=None)


def asks_without_saying_so(t, members):
    untyped = {"resultType": ABSENT, "ttlMs": ABSENT, "cacheScope": ABSENT}
    t.call("resources/read", {"uri": "note://a"}, untyped | members)


variants(
    silent("result_has_caching_hints", also=["result_has_a_type"]),
    asks_without_saying_so,
    {"requestState": "opaque"},
    {"inputRequests": {"a": {"method": "roots/list"}}},
)
