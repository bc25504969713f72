from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import timed, variants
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
@keeps("invalid_cursor_is_refused", also=["cursor_was_issued"], revisions=HANDSHAKE_REVISIONS)
def cursor_is_made_up(t):
    invent(page(t.open(), following="2")).error(-32602)


@silent("cursor_was_issued", http=True, revisions=HANDSHAKE_REVISIONS[1:])
@silent(
    "invalid_cursor_is_refused",
    http=True,
    revisions=[*HANDSHAKE_REVISIONS[1:], *STATELESS_REVISIONS],
)
@silent("invalid_cursor_is_refused", revisions=STATELESS_REVISIONS)
def cursor_predates_a_stateless_recording(t):
    page(t.open(session_id=None), "2")


@breaks("invalid_cursor_is_refused", says="got a result")
def made_up_cursor_is_served(t):
    invent(page(t.open(), following="2"), deliberate=True).result({"tools": []})


@silent("invalid_cursor_is_refused")
def made_up_cursor_is_ignored_by_a_server_that_does_not_page(t):
    invent(page(t.open()), deliberate=True).result({"tools": []})


@breaks("invalid_cursor_is_refused", says="-32603")
def expired_cursor_is_an_internal_error(t):
    page(t.open(), following="2").request("tools/list", {"cursor": "2"})
    t.error(-32603, "Invalid cursor")


@keeps("invalid_cursor_is_refused")
def made_up_cursor_is_refused(t):
    invent(t.open(), deliberate=True).error(-32602)


@breaks("cursor_was_issued", says="came from")
def cursor_of_another_list(t):
    page(t.open(), following="2").request("prompts/list", {"cursor": "2"}).error(-32602)


@breaks("invalid_cursor_is_refused", says="-32600")
def bad_cursor_is_an_invalid_request(t):
    invent(t.open(), deliberate=True).error(-32600, "Invalid cursor")


@breaks("result_has_its_shape", says="nextCursor")
def numeric_cursor_is_handed_back(t):
    page(page(t.open(), following=2), 2)


@silent("cursor_was_issued", http=True, revisions=HANDSHAKE_REVISIONS[1:])
def cursor_may_be_older_than_a_sessionless_recording(t):
    page(t.open(session_id=None), "from-before")


@breaks("cursor_was_issued", http=True, revisions=HANDSHAKE_REVISIONS[1:])
def cursor_is_made_up_within_a_session(t):
    invent(t.open()).error(-32602)


@silent("invalid_cursor_is_refused")
def empty_cursor_may_mean_the_first_page(t):
    t.open().request("tools/list", {"cursor": ""}, deliberate=True).result({"tools": []})


@silent("invalid_cursor_is_refused")
def request_with_a_bad_cursor_is_cancelled(t):
    invent(t.open(), id="a", deliberate=True).notify("notifications/cancelled", {"requestId": "a"})
    t.error(-32603)


@silent("invalid_cursor_is_refused", http=True)
def gateway_refuses_before_the_cursor_is_read(t):
    invent(t.open(), deliberate=True).error(-32603, status=503)


@breaks("invalid_cursor_is_refused", http=True, says="-32603")
def bad_cursor_is_an_internal_error_over_http(t):
    invent(t.open(), deliberate=True).error(-32603)


@silent("cursor_was_issued", also=["payload_is_a_message"])
def cursor_may_have_come_in_the_garbled_line(t):
    t.open().request("tools/list").server('{"result": {"nextCursor": "2", "too', raw=True)
    page(t, "2")


@keeps("cursor_was_issued", also=["result_answers_an_open_request"])
def cursor_came_with_a_page_under_the_wrong_id(t):
    t.open().request("tools/list").result({"tools": [], "nextCursor": "2"}, id="other")
    page(t, "2")


@silent("invalid_cursor_is_refused", http=True, also=["error_answers_an_open_request"])
def error_without_an_id_never_reached_the_cursor(t):
    invent(t.open(), deliberate=True).http_response()
    t.server({"jsonrpc": "2.0", "id": None, "error": {"code": -32603, "message": "Failed"}})


@silent("pages_share_a_cache_scope")
def earlier_page_was_not_recorded(t):
    page(t.open(), "2", cacheScope="public")


@silent("invalid_cursor_is_refused")
def list_fails_with_or_without_a_cursor(t):
    invent(t.open().request("tools/list").error(-32603, "Down"), deliberate=True)
    t.error(-32603, "Down")


@silent("invalid_cursor_is_refused")
def list_fails_without_the_cursor_afterwards(t):
    invent(t.open(), deliberate=True).error(-32603, "Down")
    t.request("tools/list").error(-32603, "Down")


@breaks("invalid_cursor_is_refused", http=True, says="-32603")
def only_the_bad_cursor_gets_status_500(t):
    invent(page(t.open()), deliberate=True).error(-32603, status=500)


STOPS, GIVES_UP = "paging_stops_at_the_last_page", "dead_cursor_is_given_up"
UNCHANGED = "cursor_is_sent_back_unchanged"


def asks_for_the_last_page(t, times, seconds=0.01, lifetime=60_000):
    page(t.open(), following="2")
    for _ in range(times):
        page(t, "2", ttlMs=lifetime)
    timed(t.close("client"), seconds)


variants(breaks(STOPS), asks_for_the_last_page, 4)
variants(keeps(STOPS), asks_for_the_last_page, 1)
variants(silent(STOPS), asks_for_the_last_page, 3, (4, 30))
variants(silent(STOPS, revisions=STATELESS_REVISIONS), asks_for_the_last_page, (4, 0.01, 0))


@keeps(STOPS)
def whole_list_is_read_again_and_again(t):
    t.open()
    for _ in range(4):
        page(page(t, following="2"), "2")
    t.close("client")


def is_refused(t, times, code=-32602, cursor="2"):
    page(t.open(), following="2")
    for n in range(times):
        t.request("tools/list", {"cursor": cursor}, id=100 + n).error(code)
    return t


variants(breaks(GIVES_UP), is_refused, 3)
variants(breaks(GIVES_UP, http=True), is_refused, 3)
variants(silent(GIVES_UP), is_refused, 2, (3, -32603), (3, -32602, "older"))


@keeps(GIVES_UP)
def list_is_started_again_and_gives_the_same_cursor(t):
    page(page(is_refused(t, 2), following="2"), "2")


@silent(GIVES_UP, http=True)
def several_clients_hold_the_dead_cursor(t):
    page(t.open(), following="2")
    for _ in range(3):
        t.request("tools/list", {"cursor": "2"}, id=1).error(-32602)


def hands_back(t, given, sent):
    page(t.open(), following=given).request("tools/list", {"cursor": sent}).error(-32602)


variants(
    breaks(UNCHANGED), hands_back, ("Mg==", "2"), ("Mg==", "Mg"), ("a/b", "a%2Fb"), (" a ", "a")
)
variants(keeps(UNCHANGED), hands_back, ("Mg==", "Mg=="), ("", ""))
variants(silent(UNCHANGED), hands_back, ("Mg==", "Mw=="))
