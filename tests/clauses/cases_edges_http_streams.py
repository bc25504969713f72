"""Traces on either side of the guards and limits on event streams and mirrored headers."""

from tests.clauses.asking import NOVEMBER, variants
from tests.clauses.cases_edges_http import breaks, keeps, silent
from tests.clauses.cases_http_metadata import (
    DONE,
    PARAMETERS,
    PROPERTIES,
    REGION,
    call,
    header,
    offer,
    reject,
    schema_has_changed,
)
from tests.clauses.cases_http_streams import CHANGED, TOOLS, ask, at, interrupt, listen, progress

WAITS = "reconnection_waits_for_retry"
POLLED = "interrupted_stream_is_polled"
UNRESUMABLE = "unresumable_stream_has_its_response"
REFRESHES = "rejected_call_refreshes_tools"


def cancel(t):
    return t.notify("notifications/cancelled", {"requestId": "a"})


def resumes_at(t, retry, seconds):
    listen(interrupt(t.open(), retry=retry), "a-0", ts=at(seconds))


variants(keeps(WAITS), resumes_at, (1000, 0.9), (100, 0.05))
variants(breaks(WAITS), resumes_at, (1000, 0.899), (100, 0.049), (1000, 0))


@silent(WAITS)
def times_are_only_to_the_second(t):
    interrupt(t.open()).events[-1]["ts"] = "2026-01-01T00:00:00Z"
    listen(t, "a-0", ts="2026-01-01T00:00:00Z")


@silent(WAITS)
def clock_steps_back(t):
    interrupt(t.open()).events[-1]["ts"] = at(5)
    listen(t, "a-0", ts=at(1))


def broken_by(t, party, event):
    ask(t.open(), "a")
    t.close(party, event, sse_before=[{"id": "a-0", "retry": 1000}], ts=at(0))
    listen(t, "a-0", ts=at(0.1))


variants(silent(WAITS), broken_by, ("client", "transport-close"), ("server", "transport-abort"))


def never_resumes(t, seconds):
    interrupt(t.open()).request("ping").result(ts=at(seconds))


variants(silent(POLLED), never_resumes, 11)
variants(breaks(POLLED), never_resumes, 11.001)


@silent(POLLED)
def client_cancels_in_place_of_resuming(t):
    cancel(interrupt(t.open())).request("ping").result(ts=at(50))


@silent(POLLED)
def client_resumes_from_an_event_that_was_not_recorded(t):
    listen(interrupt(t.open()), "unrecorded")
    t.request("ping").result(ts=at(50))


@keeps("early_close_sends_retry")
def retry_came_with_an_earlier_event(t):
    ask(t.open(), "a")
    t.server(CHANGED, sse={"id": "1", "retry": 500}, sse_before=[{"id": "0"}]).close()


@breaks("early_close_sends_retry")
def earlier_events_had_ids_and_no_retry(t):
    ask(t.open(), "a")
    t.server(CHANGED, sse={"id": "1"}, sse_before=[{"id": "0"}]).close()


@silent(UNRESUMABLE)
def stream_of_a_cancelled_request_closes(t):
    stream = ask(t.open(), "a")
    cancel(t).close(exchange=stream)


@silent(UNRESUMABLE)
def recorder_keeps_no_event_ids(t):
    ask(t.open(), "a")
    t.server(CHANGED).close()


@breaks(UNRESUMABLE)
def events_were_recorded_and_had_no_ids(t):
    ask(t.open(), "a")
    t.server(CHANGED, sse={}).close()


@silent(UNRESUMABLE)
def stream_is_resumed_from_an_event_that_was_not_recorded(t):
    ask(t.open(), "a")
    listen(t.close(), "unrecorded")


@silent("stream_is_primed")
def initialize_is_answered_on_an_unprimed_stream(t):
    t.open()
    t.events[0]["headers"]["mcp-protocol-version"] = t.revision
    t.events[2]["headers"]["content-type"] = "text/event-stream"
    t.events[3]["sse"] = {"id": "1"}


@keeps("message_rides_one_stream", also=["event_id_is_unique"])
def event_is_repeated_on_its_own_stream(t):
    listen(t.open())
    t.server(CHANGED, sse={"id": "1"}).server(CHANGED, sse={"id": "1"})


@silent("get_stream_is_about_no_request")
def progress_has_no_stream_of_its_own_to_ride(t):
    stream = listen(t.open())
    t.request("tools/list", {"_meta": {"progressToken": "p"}})
    progress(t, "p", stream)
    t.result(TOOLS)


@silent("get_stream_is_about_no_request")
def progress_outlives_the_stream_of_its_request(t):
    stream = listen(t.open())
    ask(t, "a", "p")
    progress(t.close("client"), "p", stream)


def lingers(t, seconds):
    ask(t.open(), "a")
    t.result(TOOLS, sse={}, ts=at(0)).close(by="client", ts=at(seconds))


variants(silent("stream_ends_after_response"), lingers, 1.999)
variants(breaks("stream_ends_after_response"), lingers, 2)


def fails_after_a_disconnection(t, code, is_cancelled=False):
    ask(t.open(), "a")
    t.close(by="client", sse_before=[{"id": "a-0"}])
    resumed = listen(cancel(t) if is_cancelled else t, "a-0")
    t.error(code, id="a", exchange=resumed)


NOT_CANCELLED = "disconnection_cancels_nothing"
variants(breaks(NOT_CANCELLED), fails_after_a_disconnection, -32800)
variants(silent(NOT_CANCELLED), fails_after_a_disconnection, -32603)
variants(
    silent(NOT_CANCELLED, revisions=NOVEMBER, also=["cancelled_request_gets_no_reply"]),
    fails_after_a_disconnection,
    (-32800, True),
)


def mirrors(t, arguments, headers):
    call(offer(t), arguments, headers)


SIZE, DRY, SAFE = "mcp-param-size", "mcp-param-dry", 2**53 - 1
variants(
    keeps(PARAMETERS),
    mirrors,
    ({"dry": False}, {DRY: "false"}),
    ({"dry": True}, {DRY: "true"}),
    ({"page": {"size": SAFE}}, {SIZE: str(SAFE)}),
    ({"region": "=?base64?west"}, {REGION: "=?base64?west"}),
)
variants(
    breaks(PARAMETERS),
    mirrors,
    ({"dry": False}, {DRY: "true"}),
    ({"page": {"size": 42}}, {SIZE: "43.0"}),
    ({"region": "42"}, {REGION: "42.0"}),
)
variants(
    silent(PARAMETERS),
    mirrors,
    ({"region": "[masked]"}, {REGION: "west"}),
    ({"region": "west"}, {REGION: "[masked]"}),
    ({"region": "\ud800"}, {REGION: "=?base64?77+9?="}),
    ({"region": "é"}, {REGION: "=?base64?w6k?="}),
)


@keeps(PARAMETERS)
def header_follows_the_latest_definition(t):
    call(offer(t), {"region": "west"}, {REGION: "west"}).result(DONE)
    call(
        offer(t, PROPERTIES | {"region": header("Zone")}), {"region": "a"}, {"mcp-param-zone": "a"}
    )


def typed(t, parameter):
    offer(t, {"a": {"x-mcp-header": "A"} | parameter})


FORM = "header_annotation_is_well_formed"
variants(breaks(FORM), typed, {"type": ["number", "null"]}, {"anyOf": [{"type": "object"}]})
variants(keeps(FORM), typed, {"type": "integer", "anyOf": [{"type": "number"}]})


@breaks("header_annotation_is_reachable", says="on the root")
def annotation_on_the_root(t):
    offer(t, {}, **{"x-mcp-header": "All"})


@keeps("header_annotation_is_reachable")
def keyword_in_an_example_is_data(t):
    offer(t, examples=[{"x-mcp-header": "A"}])


@silent("encoded_header_is_decoded")
def server_may_know_of_another_header(t):
    headers = {"mcp-name": "=?base64?cXVlcnk=?=", "mcp-param-zone": "a"}
    reject(call(offer(t), {"zone": "b"}, headers))


@silent("encoded_header_is_decoded")
def call_with_an_encoded_name_fails_for_another_reason(t):
    call(offer(t), {}, {"mcp-name": "=?base64?cXVlcnk=?="}).error(-32603)


def tries_again(t, arguments, headers):
    call(schema_has_changed(t), arguments, headers)


variants(
    silent(REFRESHES), tries_again, ({"zone": "b"}, {}), ({"zone": "a"}, {"mcp-param-zone": "a"})
)


@silent(REFRESHES)
def rejection_names_no_parameter(t):
    call(reject(call(offer(t, {}), {}, {})), {}, {})


@silent("invalid_tool_is_not_called", also=[FORM])
def another_client_was_shown_the_invalid_tool(t):
    call(offer(t, {"a": header("")}), {}, {})
    meta = t.events[-1]["payload"]["params"]["_meta"]
    meta["io.modelcontextprotocol/clientInfo"] = {"name": "other", "version": "1"}
