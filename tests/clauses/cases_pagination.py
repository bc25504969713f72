from mcp_trace.revisions import LEGACY, MODERN
from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT


def page(t, cursor=ABSENT, following=ABSENT, **members):
    return t.call(
        "tools/list", {"cursor": cursor}, {"tools": [], "nextCursor": following} | members
    )


def invent(t, **members):
    return t.request("tools/list", {"cursor": "made-up"}, **members)


@keeps("cursor_was_issued")
@keeps("pages_share_a_cache_scope")
@silent("invalid_cursor_is_refused")
def empty_cursor_is_followed(t):
    page(page(t.open(), following=""), "")


@breaks("cursor_was_issued")
@keeps("invalid_cursor_is_refused", also=["cursor_was_issued"], revisions=LEGACY)
def cursor_is_made_up(t):
    invent(page(t.open(), following="2")).error(-32602)


@silent("cursor_was_issued", http=True, revisions=LEGACY[1:])
@silent("invalid_cursor_is_refused", http=True, revisions=[*LEGACY[1:], MODERN])
@silent("invalid_cursor_is_refused", revisions=[MODERN])
def cursor_predates_a_stateless_recording(t):
    page(t.open(session_id=None), "2")


@breaks("invalid_cursor_is_refused", says="got a result")
def made_up_cursor_is_served(t):
    invent(page(t.open(), following="2"), deliberate=True).result({"tools": []})


@breaks("invalid_cursor_is_refused", says="no client would send one")
def made_up_cursor_is_ignored_by_a_server_that_does_not_page(t):
    invent(page(t.open()), deliberate=True).result({"tools": []})


@breaks("invalid_cursor_is_refused", says="-32603")
def expired_cursor_is_an_internal_error(t):
    page(t.open(), following="2").request("tools/list", {"cursor": "2"})
    t.error(-32603, "Invalid cursor")


@keeps("invalid_cursor_is_refused")
def made_up_cursor_is_refused(t):
    invent(t.open(), deliberate=True).error(-32602)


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


@breaks("cursor_was_issued", says="came from")
def cursor_of_another_list(t):
    page(t.open(), following="2").request("prompts/list", {"cursor": "2"}).error(-32602)


@breaks("invalid_cursor_is_refused", says="-32600")
def bad_cursor_is_an_invalid_request(t):
    invent(t.open(), deliberate=True).error(-32600, "Invalid cursor")


@breaks("result_has_caching_hints", also=["result_has_a_type"])
def result_in_the_form_of_an_older_revision(t):
    page(t.open(), resultType=ABSENT, ttlMs=ABSENT, cacheScope=ABSENT)


@breaks("ttl_is_not_negative", says="not a number")
def lifetime_as_text(t):
    page(t.open(), ttlMs="60000")


@breaks("result_has_its_shape", says="nextCursor")
def numeric_cursor_is_handed_back(t):
    page(page(t.open(), following=2), 2)
