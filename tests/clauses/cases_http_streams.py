"""Which stream a message travels on, and when that stream ends."""

from tests.clauses.asking import NOVEMBER, variants
from tests.clauses.cases import NO_REVISION_SHOWN
from tests.clauses.http_steps import (
    CHANGED,
    PROGRESS,
    STREAM,
    TOOLS,
    ask,
    at,
    breaks,
    cancel,
    interrupt,
    keeps,
    listen,
    refuse,
    silent,
    two_nameless_clients,
)

NOT_CANCELLED = "disconnection_cancels_nothing"


@breaks("response_rides_its_own_post")
def response_on_another_post(t):
    ask(t.open(), "a")
    t.result(TOOLS, id="a", exchange=ask(t, "b"))


def progress(t, token, exchange):
    t.server_notify(PROGRESS, {"progressToken": token, "progress": 1}, exchange=exchange)


@keeps("response_rides_its_own_post")
@keeps("post_stream_is_about_its_request")
@keeps("stream_ends_after_response")
def streams_interleave(t):
    first = ask(t.open(), "a", "p")
    ask(t, "b", "q")
    progress(t, "p", first)
    t.result(TOOLS, id="b").result(TOOLS, id="a").close(exchange=first)


@keeps("response_rides_its_own_post")
def response_on_another_post_may_be_another_clients(t):
    ask(two_nameless_clients(t), "a")
    t.result(TOOLS, id="a", exchange=ask(t, "b"))


@breaks("get_stream_carries_no_response")
def response_on_the_get_stream(t):
    get = listen(t.open())
    ask(t, "a")
    t.result(TOOLS, exchange=get)


@silent("get_stream_carries_no_response")
def refusal_of_a_get_has_an_error_as_its_body(t):
    refuse(t.open().http_request("GET"), 405, "Method not allowed")


@silent("get_stream_carries_no_response", forced=NO_REVISION_SHOWN)
def stream_in_a_late_recording_may_be_of_the_older_transport(t):
    stream = listen(t)
    t.request("ping").http_response(202).result(exchange=stream)


@breaks("post_stream_is_about_its_request")
def progress_on_another_post(t):
    ask(t.open(), "a", "p")
    progress(t, "p", ask(t, "b", "q"))


def progress_rides_the_stream_of(t, method, params):
    ask(t.open({"tools": {}, "tasks": {}}), "a", "p")
    progress(t, "p", t.request(method, params).exchange)


variants(
    silent("post_stream_is_about_its_request", revisions=NOVEMBER),
    progress_rides_the_stream_of,
    ("tasks/result", {"taskId": "t1"}),
)


@breaks("get_stream_is_about_no_request")
def progress_on_the_get_stream(t):
    get = listen(t.open())
    ask(t, "a", "p")
    progress(t, "p", get)


@keeps("get_stream_is_about_no_request")
@keeps("get_stream_carries_no_response")
@keeps("message_rides_one_stream")
@keeps("event_id_is_unique")
def equal_notifications_on_two_streams(t):
    first, second = listen(t.open()), listen(t)
    t.server(CHANGED, exchange=first, sse={"id": "1"})
    t.server(CHANGED, exchange=second, sse={"id": "2"})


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


@silent("get_stream_is_about_no_request", revisions=NOVEMBER)
def progress_of_a_task_rides_the_get_stream(t):
    stream = listen(t.open({"tools": {}, "tasks": {"requests": {"tools": {"call": {}}}}}))
    t.request("tools/call", {"name": "a", "task": {}, "_meta": {"progressToken": "p"}})
    progress(t.http_response(200, STREAM), "p", stream)


@silent("get_stream_is_about_no_request")
def progress_of_a_request_that_is_answered_in_json(t):
    stream = listen(t.open())
    t.request("tools/list", {"_meta": {"progressToken": "p"}}).http_response(200)
    progress(t, "p", stream)


@silent("get_stream_is_about_no_request")
def progress_rides_a_resumed_stream_before_the_break_is_seen(t):
    ask(t.open(), "a", "p")
    progress(t, "p", listen(t, "a-0"))


@silent("get_stream_is_about_no_request")
def progress_on_the_get_stream_may_be_another_clients(t):
    stream = listen(two_nameless_clients(t))
    ask(t, "a", "p")
    progress(t, "p", stream)


@breaks("stream_ends_after_response", says="still open 3 seconds")
def stream_lingers(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={}, ts=at(0)).close(by="client", ts=at(3))


@breaks("stream_ends_after_response", says="went on")
def stream_goes_on(t):
    ask(t.open(), "a")
    t.result(TOOLS).server_notify("notifications/example")


@silent("stream_ends_after_response")
def client_hangs_up_first(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={}, ts=at(0)).close(by="client", ts=at(0.01))


def lingers(t, seconds):
    ask(t.open(), "a")
    t.result(TOOLS, sse={}, ts=at(0)).close(by="client", ts=at(seconds))


variants(silent("stream_ends_after_response"), lingers, 1.999)
variants(breaks("stream_ends_after_response"), lingers, 2)


@silent("stream_ends_after_response")
def json_answer_has_no_stream_to_end(t):
    t.open().call("tools/list", result=TOOLS).close()


@silent("stream_ends_after_response", also=["progress_stops_at_response"])
def late_progress_is_reported_once(t):
    stream = ask(t.open(), "a", "p")
    progress(t.result(TOOLS), "p", stream)


@keeps("stream_ends_after_response")
def client_lets_go_long_after_the_server_has_closed(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={}, ts=at(0)).close(ts=at(0)).close(by="client", ts=at(30))


def disconnect_and_resume(t):
    ask(t.open(), "a")
    return listen(t.close(by="client", sse_before=[{"id": "a-0"}]), "a-0")


@breaks("disconnection_cancels_nothing")
def disconnection_is_taken_for_cancellation(t):
    resumed = disconnect_and_resume(t)
    t.error(-32603, "Request cancelled", exchange=resumed)


@keeps("disconnection_cancels_nothing")
def work_goes_on_after_disconnection(t):
    resumed = disconnect_and_resume(t)
    t.result(TOOLS, exchange=resumed)


def fails_after_a_disconnection(t, code, is_cancelled=False):
    ask(t.open(), "a")
    t.close(by="client", sse_before=[{"id": "a-0"}])
    resumed = listen(cancel(t) if is_cancelled else t, "a-0")
    t.error(code, id="a", exchange=resumed)


variants(breaks(NOT_CANCELLED), fails_after_a_disconnection, -32800)
variants(silent(NOT_CANCELLED), fails_after_a_disconnection, -32603)
variants(
    silent(NOT_CANCELLED, revisions=NOVEMBER, also=["cancelled_request_gets_no_reply"]),
    fails_after_a_disconnection,
    (-32800, True),
)


@silent(NOT_CANCELLED)
def it_was_the_server_that_broke_off(t):
    listen(t.open())
    resumed = listen(interrupt(t.close(by="client")), "a-0")
    t.error(-32800, id="a", exchange=resumed)


@silent(NOT_CANCELLED)
def cancelled_request_may_be_another_clients(t):
    ask(two_nameless_clients(t), "a")
    resumed = listen(t.close(by="client", sse_before=[{"id": "a-0"}]), "a-0")
    t.error(-32800, id="a", exchange=resumed)


@silent("response_rides_its_own_post")
def plain_recording_does_not_show_which_post_a_response_rides(t):
    t.open().call("tools/list", result=TOOLS).unnumbered()


def resumed_call_fails_with(t, text):
    resumed = disconnect_and_resume(t)
    t.error(-32603, text, exchange=resumed)


variants(
    breaks(NOT_CANCELLED),
    resumed_call_fails_with,
    "Request cancelled: client disconnected",
    "Aborted by the client",
)
variants(
    silent(NOT_CANCELLED),
    resumed_call_fails_with,
    "The database closed the connection",
    "Database client disconnected",
)
