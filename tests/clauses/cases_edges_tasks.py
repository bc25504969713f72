"""Traces on either side of the guards and limits in the checks on tasks."""

from tests.clauses.asking import CALL, DONE, FORM, SAMPLE, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_tasks import (
    AS_TASK,
    ID,
    LATER,
    RELATED,
    SERVER,
    START,
    announce,
    cancelled,
    eliciting,
    listed,
    poll,
    polled_again_at,
    progress,
    started,
    task,
)
from tests.traces import META

AGAIN = AS_TASK | {"_meta": {}}
NOTHING_OPTIONAL = {"tools": {}, "tasks": {"requests": SERVER["tasks"]["requests"]}}


def id_returns(t, ttl, time):
    started(t, ttl=ttl).call("tools/call", AGAIN, {"task": task(createdAt=time)})


variants(breaks("task_id_is_unique"), id_returns, (5001, LATER), (None, "2030-01-01T00:00:00Z"))
variants(keeps("task_id_is_unique"), id_returns, (5000, LATER), (5000, "2025-11-25T09:30:05-01:00"))


@keeps("task_id_is_unique")
def id_of_a_cancelled_task_is_free(t):
    cancelled(t).call("tools/call", AGAIN, {"task": task(createdAt=LATER)})


@keeps("task_id_is_unique")
def status_overtakes_the_handle(t):
    announce(listed(t).request("tools/call", AS_TASK), "working").result({"task": task()})


@breaks("finished_task_keeps_its_status", says='"working"')
def later_notification_revives_the_task(t):
    announce(announce(started(t), "completed"), "working", lastUpdatedAt=LATER)


@silent("finished_task_keeps_its_status")
def notification_of_the_same_second_trails_the_end(t):
    announce(poll(started(t), "completed"), "working")


variants(keeps("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:30:02.5Z")
variants(breaks("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:30:02.499Z", START)
variants(silent("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:29:59Z")


@silent("poll_interval_is_respected")
def finished_task_is_read_again_at_once(t):
    poll(poll(started(t), "completed", START, pollInterval=5000), "completed", START)


@silent("poll_interval_is_respected")
def no_interval_was_asked_for(t):
    poll(poll(started(t), ts=START), ts=START)


@silent("task_result_waits_for_the_end")
def poll_crosses_the_result(t):
    started(t).request("tasks/get", ID, id="poll").call("tasks/result", ID, DONE | RELATED)
    t.result(task(), id="poll")


@keeps("task_result_stays_the_same")
def only_the_metadata_of_a_result_differs(t):
    traced = {"_meta": RELATED["_meta"] | {"com.example/span": "2"}}
    poll(started(t), "completed").call("tasks/result", ID, DONE | RELATED)
    t.call("tasks/result", ID, DONE | traced)


@silent("retrievable_task_is_listed")
def task_is_newer_than_the_list(t):
    listed(t).call("tasks/list", result={"tasks": []}).call("tools/call", AS_TASK, {"task": task()})
    poll(t)


@silent("retrievable_task_is_listed")
def task_may_have_expired_between_the_poll_and_the_list(t):
    started(t).request("tasks/get", ID, id="poll").call("tasks/list", result={"tasks": []})
    t.result(task(), id="poll")


@silent("retrievable_task_is_listed")
def task_on_an_earlier_page(t):
    started(t).call("tasks/list", result={"tasks": [task()], "nextCursor": "2"})
    poll(t.call("tasks/list", {"cursor": "2"}, {"tasks": []}))


@silent("ended_task_is_not_cancelled")
@keeps("cancellation_takes_effect_first")
def notification_comes_before_the_answer_to_a_cancellation(t):
    announce(started(t).request("tasks/cancel", ID), "cancelled").result(task("cancelled"))


@silent("ended_task_is_not_cancelled", also=["task_operation_is_declared"])
@silent("unknown_task_is_refused", also=["task_operation_is_declared"])
@silent("invalid_task_cursor_is_refused", also=["task_operation_is_declared"])
def operations_that_are_not_offered_are_unknown_methods(t):
    listed(t, server=NOTHING_OPTIONAL).call("tools/call", AS_TASK, {"task": task()})
    poll(t, "completed").request("tasks/cancel", ID).error(-32601)
    t.request("tasks/cancel", {"taskId": "made-up"}, deliberate=True).error(-32601)
    t.request("tasks/list", {"cursor": "made-up"}, deliberate=True).error(-32601)


@silent("unknown_task_is_refused", http=True)
def gateway_refuses_before_the_task_is_looked_up(t):
    listed(t).request("tasks/get", ID, deliberate=True).error(-32603, status=503)


@breaks("unknown_task_is_refused", says="-32603")
def made_up_task_is_an_internal_error(t):
    listed(t).request("tasks/get", ID, deliberate=True).error(-32603)


@silent("unknown_task_is_refused")
def not_found_is_said_of_something_else(t):
    listed(t).request("tasks/result", ID).error(-32603, "File not found")
    t.request("tasks/get", ID).error(-32601, "Method not found")


@silent("unknown_task_is_refused")
def known_task_is_served_to_a_deliberate_request(t):
    started(t).request("tasks/get", ID, deliberate=True).result(task())


@silent("invalid_task_cursor_is_refused")
def deliberate_listing_has_no_cursor(t):
    listed(t).request("tasks/list", deliberate=True).result({"tasks": []})


@breaks("task_is_not_cancelled_by_notification")
def notification_cancels_a_task_before_its_handle(t):
    listed(t).request("tools/call", AS_TASK, id="a")
    t.notify("notifications/cancelled", {"requestId": "a"})


@keeps("task_is_not_cancelled_by_notification")
def plain_call_is_cancelled_by_notification(t):
    listed(t).request("tools/call", CALL, id="a").notify(
        "notifications/cancelled", {"requestId": "a"}
    )


def crosses_a_new_listing(t, support, params):
    listed(t).request("tools/call", params, id="call")
    tool = {"name": "greet", "inputSchema": {"type": "object"}}
    t.call("tools/list", result={"tools": [tool | {"execution": {"taskSupport": support}}]})
    t.result({"task": task()} if "task" in params else DONE, id="call")


variants(silent("missing_task_is_refused"), crosses_a_new_listing, ("required", CALL))
variants(silent("forbidden_task_is_refused"), crosses_a_new_listing, ("forbidden", AS_TASK))


@silent("accepted_task_gets_a_handle")
def task_is_refused_with_a_tool_error(t):
    listed(t).call("tools/call", AS_TASK, DONE | {"isError": True})


@breaks("accepted_task_gets_a_handle")
def client_answers_an_elicitation_task_in_place(t):
    client = {"elicitation": {}, "tasks": {"requests": {"elicitation": {"create": {}}}}}
    t.open(client=client).request("tools/call", CALL)
    t.server_request("elicitation/create", FORM | {"task": {}}).client_result({"action": "cancel"})


@breaks("input_request_names_its_task", says="not an object", also=["request_has_its_shape"])
def task_is_named_by_a_bare_id(t):
    eliciting(t, {"_meta": {f"{META}related-task": ID["taskId"]}})


@silent("input_request_names_its_task")
def task_does_not_say_that_it_needs_input(t):
    started(t).request("tasks/result", ID).server_request("elicitation/create", FORM)


@silent("input_request_names_its_task")
def nobody_waits_for_the_result(t):
    poll(started(t), "input_required").request("tasks/get", ID)
    t.server_request("elicitation/create", FORM)


@silent("waiting_task_says_so")
def poll_crosses_the_elicitation(t):
    started(t).request("tasks/get", ID).server_request("elicitation/create", FORM | RELATED)
    t.result(task())


@silent("waiting_task_says_so")
def task_works_on_while_other_things_are_asked(t):
    started(t).request("tools/call", CALL).server_request("elicitation/create", FORM)
    poll(t.server_request("sampling/createMessage", SAMPLE | RELATED, id="s2"))


@silent("waiting_task_says_so")
def elicitation_was_withdrawn(t):
    poll(eliciting(t).server_notify("notifications/cancelled", {"requestId": "s1"}))


@silent("task_progress_keeps_its_token")
def progress_is_for_the_wait_on_the_result(t):
    progress(started(t).request("tasks/result", ID | {"_meta": {"progressToken": "w"}}), "w")


@silent("task_progress_stops_at_the_end", http=True)
def progress_on_an_older_stream_trails_the_end(t):
    started(t).request("tasks/result", ID, id="wait")
    poll(t, "completed").last_id = "wait"
    progress(t)
