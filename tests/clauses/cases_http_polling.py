"""Connections that the server closes for the client to resume."""

from tests.clauses.asking import variants
from tests.clauses.http_steps import (
    CHANGED,
    TOOLS,
    ask,
    at,
    breaks,
    cancel,
    interrupt,
    keeps,
    listen,
    silent,
    two_nameless_clients,
)

UNRESUMABLE = "unresumable_stream_has_its_response"
WAITS = "reconnection_waits_for_retry"
POLLED = "interrupted_stream_is_polled"


@breaks("early_close_sends_retry")
def early_close_without_retry(t):
    interrupt(t.open(), retry=None)


@keeps("early_close_sends_retry")
@keeps("reconnection_waits_for_retry")
@keeps("interrupted_stream_is_polled")
@keeps("resumption_uses_get")
@keeps("replay_keeps_to_its_stream")
@keeps("get_stream_carries_no_response")
def polling(t):
    resumed = listen(interrupt(t.open()), "a-0", ts=at(0.98))
    t.result(TOOLS, exchange=resumed, sse={"id": "a-1"}).close(ts=at(50))


@keeps("early_close_sends_retry")
def retry_came_with_an_earlier_event(t):
    ask(t.open(), "a")
    t.server(CHANGED, sse={"id": "1", "retry": 500}, sse_before=[{"id": "0"}]).close()


@breaks("early_close_sends_retry")
def earlier_events_had_ids_and_no_retry(t):
    ask(t.open(), "a")
    t.server(CHANGED, sse={"id": "1"}, sse_before=[{"id": "0"}]).close()


@silent("early_close_sends_retry")
@silent("resumable_stream_stays_open")
def connection_is_lost_and_not_closed(t):
    ask(t.open(), "a")
    t.close(event="transport-abort", sse_before=[{"id": "a-0"}])


@silent("early_close_sends_retry")
def stream_of_a_cancelled_request_needs_no_retry(t):
    stream = ask(t.open(), "a")
    cancel(t).close(exchange=stream, sse_before=[{"id": "a-0"}])


@silent("early_close_sends_retry")
@silent("resumable_stream_stays_open")
@silent(UNRESUMABLE)
def server_closes_after_the_client_has_hung_up(t):
    ask(t.open(), "a")
    t.close(by="client", sse_before=[{"id": "a-0"}]).close()


def resume_get_stream(t, retry):
    listen(t.open())
    listen(t.server(CHANGED, sse={"id": "g-1", "retry": retry}).close(), "g-1")


@breaks("closed_get_stream_sends_retry")
def get_stream_is_closed_without_retry(t):
    resume_get_stream(t, None)


@keeps("closed_get_stream_sends_retry")
def get_stream_is_closed_with_retry(t):
    resume_get_stream(t, 0)


@silent("closed_get_stream_sends_retry")
def it_was_the_client_that_closed_the_get_stream(t):
    listen(t.open())
    listen(t.server(CHANGED, sse={"id": "g-1"}).close(by="client").close(), "g-1")


@silent("closed_get_stream_sends_retry")
@silent(WAITS)
def closed_stream_may_be_another_clients(t):
    listen(two_nameless_clients(t))
    t.server(CHANGED, sse={"id": "g-1", "retry": 1000}).close(ts=at(0))
    listen(t, "g-1", ts=at(0.1))


@breaks("reconnection_waits_for_retry", says="after 100 ms")
def reconnects_too_soon(t):
    listen(interrupt(t.open()), "a-0", ts=at(0.1))


@silent("reconnection_waits_for_retry")
@silent("closed_get_stream_sends_retry")
def reconnects_at_an_unknown_time(t):
    listen(interrupt(t.open()), "a-0")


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


@silent(WAITS, also=["early_close_sends_retry"])
def server_asked_for_no_wait(t):
    listen(interrupt(t.open(), retry=None), "a-0", ts=at(0.001))


@breaks(WAITS)
def resumed_connection_is_closed_at_once_and_the_client_does_not_wait_again(t):
    listen(interrupt(t.open()), "a-0", ts=at(1))
    listen(t.close(ts=at(5)), "a-0", ts=at(5.1))


@breaks("resumption_uses_get")
def resumes_by_post(t):
    interrupt(t.open()).request("tools/list", headers={"last-event-id": "a-0"})


@silent("resumption_uses_get")
def client_puts_its_last_event_id_on_every_request(t):
    listen(t.open())
    t.server(CHANGED, sse={"id": "g-1"}).request("ping", headers={"last-event-id": "g-1"}).result()


@breaks("interrupted_stream_is_polled")
def never_reconnects(t):
    interrupt(t.open()).http_request("DELETE", ts=at(30))


@silent("interrupted_stream_is_polled")
def leaves_before_it_would_reconnect(t):
    interrupt(t.open()).http_request("DELETE", ts=at(0.5))


@breaks(POLLED, says="did not reconnect.")
def leaves_a_scripted_server_without_reconnecting(t):
    interrupt(t.open()).events[-1]["deliberate"] = True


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


@breaks(POLLED, also=["early_close_sends_retry"])
def never_reconnects_though_no_wait_was_asked(t):
    interrupt(t.open(), retry=None).request("ping").result(ts=at(30))


@silent(POLLED)
def connection_broke_so_the_client_may_give_up(t):
    ask(t.open(), "a")
    t.close(event="transport-abort", sse_before=[{"id": "a-0"}], ts=at(0))
    t.request("ping").result(ts=at(50))


@silent(POLLED, also=[UNRESUMABLE])
def stream_without_ids_cannot_be_polled(t):
    ask(t.open(), "a")
    t.close(sse_before=[{"retry": 1000}], ts=at(0)).request("ping").result(ts=at(50))
