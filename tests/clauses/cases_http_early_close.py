"""Streams that end before their response."""

from tests.clauses.http_steps import (
    CHANGED,
    STREAM,
    TOOLS,
    ask,
    breaks,
    cancel,
    keeps,
    listen,
    silent,
)

UNRESUMABLE = "unresumable_stream_has_its_response"


@breaks("unresumable_stream_has_its_response")
def stream_ends_with_nothing(t):
    ask(t.open(), "a")
    t.close()


@keeps("unresumable_stream_has_its_response")
@keeps("resumable_stream_stays_open")
def stream_ends_with_its_response(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={"id": "1"}, sse_before=[{"id": "0"}]).close()


@silent("unresumable_stream_has_its_response")
def stream_ends_with_its_session(t):
    ask(t.open(), "a")
    t.close().request("ping").http_response(404)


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


@silent(UNRESUMABLE)
def refusal_is_labelled_as_a_stream_and_closed(t):
    t.open().request("tools/list").http_response(503, STREAM).close()


@silent(UNRESUMABLE, also=["request_is_answered_before_closing"])
def connection_is_lost_before_any_status(t):
    t.open().request("tools/list").close(event="transport-abort")


@silent(UNRESUMABLE, also=["payload_is_a_message"])
def garbled_event_may_have_been_the_response(t):
    ask(t.open(), "a")
    t.server('{"jsonrpc":"2.0","id', raw=True, sse={}).server(CHANGED, sse={}).close()


@breaks(UNRESUMABLE)
def new_get_stream_does_not_explain_a_dropped_response(t):
    ask(t.open(), "a")
    listen(t.close())


@breaks(UNRESUMABLE)
def resumption_of_another_stream_does_not_explain_a_dropped_response(t):
    listen(t.open())
    ask(t.server(CHANGED, sse={"id": "g-1"}).close(by="client"), "a")
    listen(t.close(), "g-1")


@breaks(UNRESUMABLE)
def made_up_resumption_does_not_explain_a_dropped_response(t):
    ask(t.open(), "a")
    t.close().http_request("GET", {"last-event-id": "x"}, deliberate=True).http_response(400)


@breaks("resumable_stream_stays_open")
def polling_before_its_revision(t):
    ask(t.open(), "a")
    t.close(sse_before=[{"id": "a-0"}])
