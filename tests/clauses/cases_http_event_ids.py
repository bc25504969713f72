"""Event IDs, copies and replays."""

from tests.clauses.asking import NOVEMBER, variants
from tests.clauses.http_steps import (
    CHANGED,
    PROGRESS,
    STREAM,
    TOOLS,
    ask,
    breaks,
    interrupt,
    keeps,
    listen,
    silent,
    two_nameless_clients,
)
from tests.traces import ABSENT

UNIQUE = "event_id_is_unique"
ONE_STREAM = "message_rides_one_stream"
REPLAY = "replay_keeps_to_its_stream"


@breaks("stream_is_primed")
def numbered_stream_is_not_primed(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={"id": "1"})


@silent("stream_is_primed")
def server_does_not_resume(t):
    ask(t.open(), "a")
    t.result(TOOLS, sse={"event": "message"})


@silent("stream_is_primed")
def client_seems_older(t):
    t.open().request("tools/list", headers={"mcp-protocol-version": ABSENT}, deliberate=True)
    t.http_response(200, STREAM).result(TOOLS, sse={"id": "1"})


@silent("stream_is_primed")
def initialize_is_answered_on_an_unprimed_stream(t):
    t.open()
    t.events[0]["headers"]["mcp-protocol-version"] = t.revision
    t.events[2]["headers"]["content-type"] = "text/event-stream"
    t.events[3]["sse"] = {"id": "1"}


@silent("stream_is_primed")
def event_id_is_recorded_on_a_json_answer(t):
    t.open().request("tools/list").result(TOOLS, sse={"id": "1"})


@breaks("event_id_is_unique")
def each_stream_counts_from_one(t):
    t.open()
    for id in "ab":
        ask(t, id)
        t.result(TOOLS, sse={"id": "1"}, sse_before=[{"id": "0"}])


@keeps("event_id_is_unique")
@keeps("stream_is_primed")
def each_session_counts_from_one(t):
    for session_id in ("0c9e4b7a5d1f48e2", "0c9e4b7a5d1f9b3f"):
        ask(t.open(session_id=session_id), "a")
        t.result(TOOLS, sse={"id": "1"}, sse_before=[{"id": "0"}])
        t.close(sse_before=[{"id": "1", "retry": 500}])


@breaks("event_id_is_unique")
def a_new_get_stream_counts_from_one_again(t):
    t.open()
    for _ in range(2):
        listen(t)
        t.server(CHANGED, sse={"id": "1"}).close(by="client")


@breaks("event_id_is_unique")
def message_repeats_the_id_of_its_primer(t):
    t.open().request("ping").http_response(200, "text/event-stream")
    t.result(sse={"id": "1"}, sse_before=[{"id": "1"}])


@breaks("event_id_is_unique")
def id_is_repeated_in_a_recording_with_no_exchange_numbers(t):
    t.open()
    for _ in range(2):
        t.request("ping").http_response(200, "text/event-stream").result(sse={"id": "1"})
    for event in t.events:
        del event["exchange"]


@silent(UNIQUE)
@silent(ONE_STREAM)
def each_nameless_client_gets_its_own_copy(t):
    for stream in (listen(two_nameless_clients(t)), listen(t)):
        t.server(CHANGED, exchange=stream, sse={"id": "1"})


@silent(UNIQUE)
@silent(ONE_STREAM)
def events_have_no_ids(t):
    for stream in (listen(t.open()), listen(t)):
        t.server(CHANGED, exchange=stream, sse={"event": "message"})


@breaks(UNIQUE)
def streams_are_primed_alike_and_carry_nothing(t):
    t.open()
    for _ in range(2):
        listen(t)
        t.close(by="client", sse_before=[{"id": "0"}])


@breaks(UNIQUE, also={"stream_is_primed": NOVEMBER})
def equal_notifications_on_two_posts_are_no_copies(t):
    t.open()
    for id in "ab":
        ask(t, id)
        t.server(CHANGED, sse={"id": "1"})


@keeps(UNIQUE)
def resumed_stream_is_primed_with_the_id_that_it_resumes(t):
    listen(t.open())
    listen(t.server(CHANGED, sse={"id": "1"}).close(by="client"), "1")
    t.server(CHANGED, sse={"id": "3"}, sse_before=[{"id": "1"}])


@breaks(UNIQUE)
def resumed_stream_gives_an_old_id_to_a_new_message(t):
    listen(t.open())
    listen(t.server(CHANGED, sse={"id": "1"}).close(by="client"), "1")
    t.server_request("ping", exchange=t.exchange, sse={"id": "1"})


def plainly_recorded(t, *events):
    listen(t.open())
    for sse in events:
        t.server(CHANGED, sse=sse)
    t.unnumbered()


variants(keeps(UNIQUE), plainly_recorded, ({"id": "1"}, {"id": "2"}), ({"id": "1"}, {"id": "1"}))
variants(silent(UNIQUE), plainly_recorded, ({}, {}))


@breaks("message_rides_one_stream")
def one_event_on_two_streams(t):
    for stream in (listen(t.open()), listen(t)):
        t.server(CHANGED, exchange=stream, sse={"id": "1"})


@breaks("message_rides_one_stream")
def one_request_on_two_streams(t):
    for stream in (listen(t.open()), listen(t)):
        t.server_request("ping", exchange=stream)


@keeps("message_rides_one_stream", also=["event_id_is_unique"])
def event_is_repeated_on_its_own_stream(t):
    listen(t.open())
    t.server(CHANGED, sse={"id": "1"}).server(CHANGED, sse={"id": "1"})


@breaks(ONE_STREAM, also={"stream_is_primed": NOVEMBER})
def notification_is_copied_from_a_post_to_the_get_stream(t):
    for stream in (listen(t.open()), ask(t, "a"))[::-1]:
        t.server(CHANGED, exchange=stream, sse={"id": "1"})


@breaks(ONE_STREAM, also={"stream_is_primed": NOVEMBER})
def request_is_copied_to_two_posts(t):
    for stream in (ask(t.open(), "a"), ask(t, "b")):
        t.server_request("ping", exchange=stream, sse={"id": "1"})


@breaks("replay_keeps_to_its_stream")
def another_streams_response_is_replayed(t):
    resumed = listen(interrupt(interrupt(t.open()), "b"), "a-0")
    t.result(TOOLS, id="b", exchange=resumed, sse={"id": "b-1"})


@breaks("replay_keeps_to_its_stream")
def another_streams_event_is_replayed(t):
    listen(t.open())
    t.server(CHANGED, sse={"id": "g-1"})
    listen(interrupt(t), "a-0")
    t.server(CHANGED, sse={"id": "g-1"})


@keeps("replay_keeps_to_its_stream")
@keeps("event_id_is_unique")
def what_the_client_missed_is_delivered_again(t):
    def deliver(exchange):
        params = {"progressToken": "p", "progress": 1}
        t.server_notify(PROGRESS, params, exchange=exchange, sse={"id": "a-1"})
        t.server_request("ping", exchange=exchange, sse={"id": "a-2"})
        t.result(TOOLS, id="a", exchange=exchange, sse={"id": "a-3"})

    deliver(ask(t.open(), "a", "p"))
    t.events[-3]["sse_before"] = [{"id": "a-0"}]
    deliver(listen(t.close(by="client"), "a-0"))


@silent(REPLAY)
def resumed_stream_carries_something_new(t):
    listen(interrupt(t.open()), "a-0")
    t.server_request("ping", exchange=t.exchange, sse={"id": "a-1"})


@breaks(REPLAY)
def resumed_get_stream_carries_the_response_of_a_post(t):
    listen(t.open())
    resumed = listen(t.server(CHANGED, sse={"id": "g-1"}).close(by="client"), "g-1")
    ask(t, "a")
    t.result(TOOLS, exchange=resumed)


@silent(REPLAY)
def stream_was_resumed_from_an_event_that_was_not_recorded(t):
    listen(interrupt(t.open()), "unrecorded")
    listen(t.server(CHANGED, sse={"id": "a-2"}).close(by="client"), "a-2")
    t.result(TOOLS, id="a", exchange=t.exchange, sse={"id": "a-3"})


@silent(REPLAY)
def replayed_response_may_be_another_clients(t):
    resumed = listen(interrupt(interrupt(two_nameless_clients(t)), "b"), "a-0")
    t.result(TOOLS, id="b", exchange=resumed, sse={"id": "b-1"})


@silent(REPLAY, also=[UNIQUE])
def id_that_stands_on_two_streams_names_neither(t):
    ask(interrupt(t.open()), "b")
    t.close(by="client", sse_before=[{"id": "a-0"}])
    t.result(TOOLS, id="b", exchange=listen(t, "a-0"), sse={"id": "b-1"})


@keeps(REPLAY)
def stream_is_resumed_twice(t):
    listen(interrupt(t.open()), "a-0")
    t.server(CHANGED, sse={"id": "a-1"}).close(by="client")
    t.result(TOOLS, id="a", exchange=listen(t, "a-1"), sse={"id": "a-2"})
