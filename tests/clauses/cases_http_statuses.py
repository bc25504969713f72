"""The status and media type with which a server answers a POST or a GET."""

from tests.clauses.asking import variants
from tests.clauses.cases import NO_REVISION_SHOWN
from tests.clauses.http_steps import (
    MARCH,
    NO_ID,
    STREAM,
    TOOLS,
    VERSION,
    WITH_VERSION_HEADER,
    at,
    breaks,
    keeps,
    listen,
    midway,
    post_notification,
    silent,
)
from tests.traces import ABSENT

GET = "get_gets_stream_or_405"
NEGOTIATED = "version_header_is_the_negotiated_one"


@breaks("request_gets_json_or_stream", says="text/plain")
def answer_is_plain_text(t):
    t.open().request("tools/list").http_response(200, "text/plain").result({"tools": []})


@breaks("request_gets_json_or_stream", says="text/html")
def answer_is_a_web_page(t):
    t.open().request("tools/list").http_response(200, "text/html").server("<p>", raw=True).close()


@breaks("request_gets_json_or_stream", says="text/html")
def answer_is_an_empty_web_page(t):
    t.open().request("tools/list").http_response(200, "text/html").close()


@breaks("request_gets_json_or_stream", says="202")
def request_is_only_accepted(t):
    t.open().request("tools/list").http_response(202)


def request_gets(t, status, media):
    t.open().request("tools/list").http_response(status, media)


variants(
    breaks("request_gets_json_or_stream", says="status"),
    request_gets,
    (202, ABSENT),
    (204, "application/json"),
)


@keeps("request_gets_json_or_stream")
def answer_comes_with_status_201(t):
    t.open().request("tools/list").result({"tools": []}, status=201)


@breaks("request_gets_json_or_stream", says="text/plain")
def request_is_accepted_with_a_word(t):
    t.open().request("tools/list")
    t.http_response(202, headers={"content-type": "text/plain", "content-length": "8"})


@breaks("request_gets_json_or_stream", says="neither JSON nor")
def request_is_only_accepted_in_a_recording_with_no_response_headers(t):
    del t.open().request("tools/list").http_response(202).events[-1]["headers"]


@breaks("request_gets_json_or_stream", says="no Content-Type")
def answer_has_no_media_type(t):
    t.open().request("tools/list").http_response(200, ABSENT).result(TOOLS)


@keeps("request_gets_json_or_stream", revisions=MARCH, forced=NO_REVISION_SHOWN)
def batch_of_requests_gets_json(t):
    midway(t).http_request().client([{"jsonrpc": "2.0", "id": "a", "method": "ping"}])
    t.http_response(200)


@breaks("get_gets_stream_or_405", says="text/html")
def get_is_answered_with_a_page(t):
    t.open().http_request("GET").http_response(200, "text/html")


@breaks("get_gets_stream_or_405", says="404")
def stateless_server_has_no_get_route(t):
    t.open(session_id=None).http_request("GET").http_response(404)


@breaks("get_gets_stream_or_405", says="400")
def sound_get_is_a_bad_request(t):
    t.open().http_request("GET").http_response(400)


@breaks("get_gets_stream_or_405", says="204")
def get_has_no_content(t):
    del t.open().http_request("GET").http_response(204).events[-1]["headers"]


@silent("get_gets_stream_or_405")
def get_is_refused_for_other_reasons(t):
    t.open().http_request("GET").http_response(401).http_request("GET").http_response(409)
    t.http_request("GET", {"last-event-id": "7"}).http_response(400)
    t.http_request("GET").http_response(404)


def valid_get_gets(t, status):
    t.open().http_request("GET").http_response(status, ABSENT)


variants(breaks(GET, says="answers 405"), valid_get_gets, 202, 501)


@silent(GET)
def server_says_that_there_is_nothing_to_resume(t):
    t.open().http_request("GET", {"last-event-id": "7"}).http_response(204, ABSENT)


@breaks(GET, says="application/json")
def resumption_gets_json(t):
    t.open().http_request("GET", {"last-event-id": "7"}).http_response(200)


@silent(GET)
def browser_is_shown_a_page(t):
    t.open().http_request("GET", {"accept": "text/html"}, deliberate=True)
    t.http_response(200, "text/html")


def get_earns_its_400(t, headers, members):
    t.open().http_request("GET", headers, **members).http_response(400)


variants(
    silent(GET),
    get_earns_its_400,
    ({}, {"deliberate": True}),
    ({"origin": "https://app.example.com"}, {}),
)
variants(
    silent(GET, also={NEGOTIATED: WITH_VERSION_HEADER}),
    get_earns_its_400,
    ({VERSION: "2024-11-05"}, {}),
)
variants(
    silent(GET, also={"session_id_is_sent": WITH_VERSION_HEADER}), get_earns_its_400, (NO_ID, {})
)


@silent(GET)
def get_comes_before_the_handshake_is_finished(t):
    del t.open().events[-3:]
    t.http_request("GET").http_response(400)


@silent(GET)
def get_comes_before_any_handshake(t):
    t.http_request("GET", {VERSION: t.revision}).http_response(404).open()


@silent(GET, also=["ended_session_gets_404"])
def get_on_an_ended_session_is_judged_as_such(t):
    t.open().http_request("DELETE").http_response(200).http_request("GET").http_response(400)


@keeps(GET)
def server_allows_one_stream_at_a_time(t):
    listen(t.open())
    t.http_request("GET").http_response(400)


@silent(GET)
def status_of_the_first_get_is_in_doubt(t):
    t.open().request("ping").http_request("GET").http_response(200, STREAM).result()
    t.http_request("GET").http_response(400).unnumbered()


@silent(GET)
def first_stream_may_be_among_the_lost_events(t):
    t.open().http_request("GET", lacks=["events"]).http_response(400)


@breaks(GET, says="400")
def server_that_offers_no_stream_changes_its_answer(t):
    t.open().http_request("GET").http_response(405).http_request("GET").http_response(400)


@breaks(GET, says="400")
def refusal_is_labelled_as_a_stream(t):
    t.open().http_request("GET").http_response(400, STREAM)


def get_is_not_found(t):
    return t.open().http_request("GET").http_response(404)


@breaks("get_on_a_live_session_is_found", says="404")
def get_has_no_route_though_the_session_lives(t):
    get_is_not_found(t).call("tools/call", {"name": "add"}, {"content": []})


@breaks("get_on_a_live_session_is_found")
def get_has_no_route_and_the_session_is_deleted(t):
    get_is_not_found(t).http_request("DELETE").http_response(200)


@keeps("get_on_a_live_session_is_found")
def get_finds_the_session_over(t):
    get_is_not_found(t).request("ping").http_response(404)


@silent("get_on_a_live_session_is_found")
def request_crosses_the_get_that_is_not_found(t):
    t.open().request("ping").http_request("GET").http_response(404).result()


@silent("get_on_a_live_session_is_found")
def delete_has_no_route_either(t):
    get_is_not_found(t).http_request("DELETE").http_response(404)


@silent("get_on_a_live_session_is_found")
def request_without_an_id_shows_no_live_session(t):
    get_is_not_found(t).request("ping", headers=NO_ID, deliberate=True).result()


@breaks("endpoint_takes_post")
def endpoint_stops_taking_posts(t):
    t.open().request("tools/list").http_response(405)


def post_gets(t, status, headers, members):
    t.open().request("tools/list", **members).http_response(status, headers=headers)


variants(
    keeps("endpoint_takes_post"),
    post_gets,
    (405, {"allow": "GET, POST"}, {}),
    (405, {}, {"deliberate": True}),
    (501, {}, {}),
)


@keeps("endpoint_takes_post")
def refusal_may_be_about_the_notification(t):
    post_notification(t).http_response(405)


@breaks("stream_turns_off_buffering")
def stream_may_be_buffered(t):
    t.open().request("tools/list").http_response(200, STREAM, {"x-accel-buffering": ABSENT})


@keeps("stream_turns_off_buffering")
def stream_is_not_buffered(t):
    t.open().request("tools/list").http_response(200, STREAM, {"x-accel-buffering": "No"})


@breaks("stream_turns_off_buffering")
def buffering_is_turned_on(t):
    t.open().request("tools/list").http_response(200, STREAM, {"x-accel-buffering": "yes"})


@breaks("stream_turns_off_buffering")
def buffering_is_turned_on_in_a_recording_of_some_headers(t):
    t.open().request("tools/list").http_response(200, STREAM, {"x-accel-buffering": "yes"})
    t.events[0]["lacks"] = ["headers"]


@silent("stream_turns_off_buffering")
def json_answer_may_be_buffered(t):
    t.open().call("tools/list", result=TOOLS)


KEEPS_FAILING = "get_does_not_keep_failing"


@breaks(KEEPS_FAILING, says="status 500")
def get_fails_while_the_session_works(t):
    t.open().http_request("GET").http_response(500).call("ping")


@keeps(KEEPS_FAILING)
def get_fails_once(t):
    listen(t.open().http_request("GET").http_response(500).call("ping"))


@silent(KEEPS_FAILING)
def get_fails_as_the_server_goes_down(t):
    t.open().http_request("GET").http_response(500).request("ping").http_response(500)


def reopens(t, status, closed, reopened):
    listen(t.open())
    t.close("client", ts=closed).http_request("GET", ts=reopened).http_response(status)


variants(
    breaks(KEEPS_FAILING, says="earlier stream had ended"),
    reopens,
    (400, at(0), at(1)),
    (400, "2026-01-01T00:00:00Z", "2026-01-01T00:00:02Z"),
    (409, at(0), at(10)),
)
variants(
    silent(KEEPS_FAILING),
    reopens,
    (400, at(0), at(0.9)),
    (400, "2026-01-01T00:00:00Z", "2026-01-01T00:00:01Z"),
    (400, ABSENT, ABSENT),
    (409, at(0), at(9)),
    (429, at(0), at(30)),
)


@keeps(KEEPS_FAILING)
def server_notices_the_closed_stream_late(t):
    reopens(t, 400, at(0), at(2))
    listen(t)


@silent(KEEPS_FAILING)
def another_stream_is_still_open(t):
    listen(t.open())
    listen(t)
    t.close("client", ts=at(0)).http_request("GET", ts=at(30)).http_response(400)
