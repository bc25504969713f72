from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT

STREAM = "text/event-stream"
PROGRESS = "notifications/progress"
CHANGED = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
TOOLS = {"tools": []}


def at(seconds):
    return f"2026-01-01T00:00:{seconds:06.3f}Z"


def ask(t, id, token=None):
    """A request whose stream is open."""
    t.request("tools/list", {"_meta": {"progressToken": token}} if token else None, id=id)
    return t.http_response(200, STREAM).exchange


def listen(t, last=None, **members):
    t.http_request("GET", {"last-event-id": last} if last else None, **members)
    return t.http_response(200, STREAM).exchange


def progress(t, token, exchange):
    t.server_notify(PROGRESS, {"progressToken": token, "progress": 1}, exchange=exchange)


def interrupt(t, id="a", retry=1000):
    ask(t, id)
    how = "transport-close" if t.revision == "2025-11-25" else "transport-abort"
    return t.close(event=how, sse_before=[{"id": f"{id}-0", "retry": retry}], ts=at(0))


@breaks("response_rides_its_own_post", http=True)
def response_on_another_post(t):
    ask(t.open(), "a")
    t.result(TOOLS, id="a", exchange=ask(t, "b"))


@keeps("response_rides_its_own_post", http=True)
@keeps("post_stream_is_about_its_request", http=True)
@keeps("stream_ends_after_response", http=True)
def streams_interleave(t):
    first = ask(t.open(), "a", "p")
    ask(t, "b", "q")
    progress(t, "p", first)
    t.result(TOOLS, id="b").result(TOOLS, id="a").close(exchange=first)


@breaks("post_stream_is_about_its_request", http=True)
def progress_on_another_post(t):
    ask(t.open(), "a", "p")
    progress(t, "p", ask(t, "b", "q"))


@breaks("get_stream_carries_no_response", http=True)
def response_on_the_get_stream(t):
    get = listen(t.open())
    ask(t, "a")
    t.result(TOOLS, exchange=get)


@breaks("get_stream_is_about_no_request", http=True)
def progress_on_the_get_stream(t):
    get = listen(t.open())
    ask(t, "a", "p")
    progress(t, "p", get)


@keeps("get_stream_is_about_no_request", http=True)
@keeps("get_stream_carries_no_response", http=True)
@keeps("message_rides_one_stream", http=True)
@keeps("event_id_is_unique", http=True)
def equal_notifications_on_two_streams(t):
    first, second = listen(t.open()), listen(t)
    t.server(CHANGED, exchange=first, sse={"id": "1"})
    t.server(CHANGED, exchange=second, sse={"id": "2"})


@breaks("message_rides_one_stream", http=True)
def one_event_on_two_streams(t):
    for stream in (listen(t.open()), listen(t)):
        t.server(CHANGED, exchange=stream, sse={"id": "1"})


@breaks("message_rides_one_stream", http=True)
def one_request_on_two_streams(t):
    for stream in (listen(t.open()), listen(t)):
        t.server_request("ping", exchange=stream)


@breaks("event_id_is_unique", http=True)
def each_stream_counts_from_one(t):
    t.open()
    for id in "ab":
        ask(t, id)
        t.result(TOOLS, sse={"id": "1"}, sse_before=[{"id": "0"}])


@keeps("event_id_is_unique", http=True)
@keeps("stream_is_primed", http=True)
def each_session_counts_from_one(t):
    for session_id in ("0c9e4b7a5d1f48e2", "0c9e4b7a5d1f9b3f"):
        ask(t.open(session_id=session_id), "a")
        t.result(TOOLS, sse={"id": "1"}, sse_before=[{"id": "0"}])
        t.close(sse_before=[{"id": "1", "retry": 500}])


@breaks("stream_is_primed", http=True)
def numbered_stream_is_not_primed(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={"id": "1"})


@silent("stream_is_primed", http=True)
def server_does_not_resume(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={"event": "message"})


@breaks("stream_ends_after_response", http=True, says="still open 3 seconds")
def stream_lingers(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={}, ts=at(0)).close(by="client", ts=at(3))


@breaks("stream_ends_after_response", http=True, says="went on")
def stream_goes_on(t):
    ask(t.open(), "a")
    t.result(TOOLS).server_notify("notifications/example")


@silent("stream_ends_after_response", http=True)
def client_hangs_up_first(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={}, ts=at(0)).close(by="client", ts=at(0.01))


def disconnect_and_resume(t):
    ask(t.open(), "a")
    return listen(t.close(by="client", sse_before=[{"id": "a-0"}]), "a-0")


@breaks("disconnection_cancels_nothing", http=True)
def disconnection_is_taken_for_cancellation(t):
    resumed = disconnect_and_resume(t)
    t.error(-32603, "Request cancelled", exchange=resumed)


@keeps("disconnection_cancels_nothing", http=True)
def work_goes_on_after_disconnection(t):
    resumed = disconnect_and_resume(t)
    t.result(TOOLS, exchange=resumed)


@breaks("early_close_sends_retry", http=True)
def early_close_without_retry(t):
    interrupt(t.open(), retry=None)


@keeps("early_close_sends_retry", http=True)
@keeps("reconnection_waits_for_retry", http=True)
@keeps("interrupted_stream_is_polled", http=True)
@keeps("resumption_uses_get", http=True)
@keeps("replay_keeps_to_its_stream", http=True)
@keeps("get_stream_carries_no_response", http=True)
def polling(t):
    resumed = listen(interrupt(t.open()), "a-0", ts=at(0.98))
    t.result(TOOLS, exchange=resumed, sse={"id": "a-1"}).close(ts=at(50))


@breaks("reconnection_waits_for_retry", http=True, says="after 100 ms")
def reconnects_too_soon(t):
    listen(interrupt(t.open()), "a-0", ts=at(0.1))


@silent("reconnection_waits_for_retry", http=True)
@silent("closed_get_stream_sends_retry", http=True)
def reconnects_at_an_unknown_time(t):
    listen(interrupt(t.open()), "a-0")


@breaks("interrupted_stream_is_polled", http=True)
def never_reconnects(t):
    interrupt(t.open()).http_request("DELETE", ts=at(30))


@silent("interrupted_stream_is_polled", http=True)
def leaves_before_it_would_reconnect(t):
    interrupt(t.open()).http_request("DELETE", ts=at(0.5))


@breaks("resumption_uses_get", http=True)
def resumes_by_post(t):
    interrupt(t.open()).request("tools/list", headers={"last-event-id": "a-0"})


@breaks("replay_keeps_to_its_stream", http=True)
def another_streams_response_is_replayed(t):
    resumed = listen(interrupt(interrupt(t.open()), "b"), "a-0")
    t.result(TOOLS, id="b", exchange=resumed, sse={"id": "b-1"})


@breaks("replay_keeps_to_its_stream", http=True)
def another_streams_event_is_replayed(t):
    listen(t.open())
    t.server(CHANGED, sse={"id": "g-1"})
    listen(interrupt(t), "a-0")
    t.server(CHANGED, sse={"id": "g-1"})


@keeps("replay_keeps_to_its_stream", http=True)
@keeps("event_id_is_unique", http=True)
def what_the_client_missed_is_delivered_again(t):
    def deliver(exchange):
        params = {"progressToken": "p", "progress": 1}
        t.server_notify(PROGRESS, params, exchange=exchange, sse={"id": "a-1"})
        t.server_request("ping", exchange=exchange, sse={"id": "a-2"})
        t.result(TOOLS, id="a", exchange=exchange, sse={"id": "a-3"})

    deliver(ask(t.open(), "a", "p"))
    t.events[-3]["sse_before"] = [{"id": "a-0"}]
    deliver(listen(t.close(by="client"), "a-0"))


def resume_get_stream(t, retry):
    listen(t.open())
    listen(t.server(CHANGED, sse={"id": "g-1", "retry": retry}).close(), "g-1")


@breaks("closed_get_stream_sends_retry", http=True)
def get_stream_is_closed_without_retry(t):
    resume_get_stream(t, None)


@keeps("closed_get_stream_sends_retry", http=True)
def get_stream_is_closed_with_retry(t):
    resume_get_stream(t, 0)


@breaks("unresumable_stream_has_its_response", http=True)
def stream_ends_with_nothing(t):
    ask(t.open(), "a")
    t.close()


@keeps("unresumable_stream_has_its_response", http=True)
@keeps("resumable_stream_stays_open", http=True)
def stream_ends_with_its_response(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={"id": "1"}, sse_before=[{"id": "0"}]).close()


@silent("unresumable_stream_has_its_response", http=True)
def stream_ends_with_its_session(t):
    ask(t.open(), "a")
    t.close().request("ping").http_response(404)


@breaks("resumable_stream_stays_open", http=True)
def polling_before_its_revision(t):
    ask(t.open(), "a")
    t.close(sse_before=[{"id": "a-0"}])


@breaks("event_id_is_unique", http=True)
def a_new_get_stream_counts_from_one_again(t):
    t.open()
    for _ in range(2):
        listen(t)
        t.server(CHANGED, sse={"id": "1"}).close(by="client")


@silent("stream_is_primed", http=True)
def client_seems_older(t):
    t.open().request("tools/list", headers={"mcp-protocol-version": ABSENT}, deliberate=True)
    t.http_response(200, STREAM).result(TOOLS, sse={"id": "1"})


@breaks("event_id_is_unique", http=True)
def message_repeats_the_id_of_its_primer(t):
    t.open().request("ping").http_response(200, "text/event-stream")
    t.result(sse={"id": "1"}, sse_before=[{"id": "1"}])


@breaks("event_id_is_unique", http=True)
def id_is_repeated_in_a_recording_with_no_exchange_numbers(t):
    t.open()
    for _ in range(2):
        t.request("ping").http_response(200, "text/event-stream").result(sse={"id": "1"})
    for event in t.events:
        del event["exchange"]
