from tests.clauses.asking import CALL, DONE, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_tasks import (
    AGAIN,
    AS_TASK,
    ID,
    LATER,
    RELATED,
    SERVER,
    START,
    announce,
    cancelled,
    listed,
    poll,
    started,
    task,
)
from tests.traces import ABSENT

NOTHING_OPTIONAL = {"tools": {}, "tasks": {"requests": SERVER["tasks"]["requests"]}}

variants(breaks("cancellation_takes_effect_first"), cancelled, "working", "completed")


@silent("cancellation_takes_effect_first", also=["ended_task_is_not_cancelled"])
def cancellation_that_returns_the_ended_task_is_one_fault(t):
    poll(started(t), "completed").call("tasks/cancel", ID, task("completed"))


@keeps("cancellation_takes_effect_first")
def task_of_an_earlier_session_is_cancelled(t):
    listed(t).call("tasks/cancel", ID, task("cancelled"))


@breaks("ended_task_is_not_cancelled")
def completed_task_is_cancelled(t):
    poll(started(t), "completed").call("tasks/cancel", ID, task("cancelled"))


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


def polled_again_at(t, time):
    poll(poll(started(t), ts=START, pollInterval=5000), ts=time)


variants(breaks("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:30:00.1Z")
variants(keeps("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:30:04.9Z")
variants(silent("poll_interval_is_respected"), polled_again_at, ABSENT)
variants(keeps("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:30:02.5Z")
variants(breaks("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:30:02.499Z", START)
variants(silent("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:29:59Z")


@silent("poll_interval_is_respected")
def finished_task_is_read_again_at_once(t):
    poll(poll(started(t), "completed", START, pollInterval=5000), "completed", START)


@silent("poll_interval_is_respected")
def no_interval_was_asked_for(t):
    poll(poll(started(t), ts=START), ts=START)


@silent("poll_interval_is_respected")
def first_poll_has_no_time(t):
    poll(poll(started(t), pollInterval=5000), ts=START)


@breaks("task_result_waits_for_the_end")
def result_of_a_running_task(t):
    poll(started(t).call("tasks/result", ID, DONE | RELATED))


@silent("task_result_waits_for_the_end")
def poll_crosses_the_result(t):
    started(t).request("tasks/get", ID, id="poll").call("tasks/result", ID, DONE | RELATED)
    t.result(task(), id="poll")


@silent("task_result_waits_for_the_end", also=["finished_task_keeps_its_status"])
def revival_after_the_result_is_one_fault(t):
    poll(poll(started(t), "completed").call("tasks/result", ID, DONE | RELATED))


@silent("task_result_waits_for_the_end")
@silent("task_result_stays_the_same")
def new_task_has_the_id_of_a_delivered_one(t):
    poll(started(t), "completed", ttl=1000).call("tasks/result", ID, DONE | RELATED)
    poll(t.call("tools/call", AGAIN, {"task": task(createdAt=LATER)}), createdAt=LATER)
    announce(t, "completed", createdAt=LATER).call("tasks/result", ID, {"content": []} | RELATED)


@breaks("task_result_waits_for_the_end")
def result_of_a_running_task_from_an_earlier_session(t):
    poll(listed(t).call("tasks/result", ID, DONE | RELATED))


@breaks("task_result_stays_the_same")
def result_is_used_up(t):
    poll(started(t), "completed").call("tasks/result", ID, DONE | RELATED)
    t.call("tasks/result", ID, {"content": []} | RELATED)


@keeps("task_result_stays_the_same")
def only_the_metadata_of_a_result_differs(t):
    traced = {"_meta": RELATED["_meta"] | {"com.example/span": "2"}}
    poll(started(t), "completed").call("tasks/result", ID, DONE | RELATED)
    t.call("tasks/result", ID, DONE | traced)


def is_fetched_twice(t, begin):
    begin(t).call("tasks/result", ID, DONE | RELATED).call("tasks/result", ID, DONE | RELATED)


variants(silent("task_result_stays_the_same"), is_fetched_twice, listed, started)


@breaks("retrievable_task_is_listed")
def task_missing_from_the_list(t):
    poll(started(t).call("tasks/list", result={"tasks": []}))


@silent("retrievable_task_is_listed")
def task_on_a_later_page(t):
    poll(started(t).call("tasks/list", result={"tasks": [], "nextCursor": "2"}))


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


@silent("retrievable_task_is_listed")
def task_of_an_earlier_session_is_first_seen_after_the_list(t):
    poll(listed(t).call("tasks/list", result={"tasks": []}))


def unknown_task(t, code, message):
    listed(t).request("tasks/get", ID).error(code, message)


variants(breaks("unknown_task_is_refused"), unknown_task, (-32603, "Task not found"))
variants(keeps("unknown_task_is_refused"), unknown_task, (-32602, "No such task"))
variants(silent("unknown_task_is_refused"), unknown_task, (-32603, "The store is down"))


@silent("unknown_task_is_refused")
def task_of_an_earlier_session(t):
    poll(listed(t))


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


@breaks("unknown_task_is_refused", also=["request_has_its_shape"])
def poll_that_names_no_task_is_an_internal_error(t):
    listed(t).request("tasks/get").error(-32603)


@breaks("invalid_task_cursor_is_refused")
def invented_cursor_is_served(t):
    listed(t).request("tasks/list", {"cursor": "x"}, deliberate=True).result({"tasks": []})


@keeps("invalid_task_cursor_is_refused")
def invented_cursor_is_refused(t):
    listed(t).request("tasks/list", {"cursor": "x"}, deliberate=True).error(-32602)


@silent("invalid_task_cursor_is_refused")
def deliberate_listing_has_no_cursor(t):
    listed(t).request("tasks/list", deliberate=True).result({"tasks": []})


@breaks("task_is_not_cancelled_by_notification")
def task_cancelled_by_notification(t):
    started(t).notify("notifications/cancelled", {"requestId": t.last_id})


@keeps("task_is_not_cancelled_by_notification")
def wait_for_the_result_is_cancelled(t):
    started(t).request("tasks/result", ID)
    t.notify("notifications/cancelled", {"requestId": t.last_id})


@breaks("task_is_not_cancelled_by_notification")
def notification_cancels_a_task_before_its_handle(t):
    listed(t).request("tools/call", AS_TASK, id="a")
    t.notify("notifications/cancelled", {"requestId": "a"})


@keeps("task_is_not_cancelled_by_notification")
def plain_call_is_cancelled_by_notification(t):
    listed(t).request("tools/call", CALL, id="a").notify(
        "notifications/cancelled", {"requestId": "a"}
    )


@keeps("task_is_not_cancelled_by_notification", also=["tool_tasks_are_declared"])
def ignored_task_is_cancelled_like_any_call(t):
    t.open().request("tools/call", AS_TASK, id="a")
    t.notify("notifications/cancelled", {"requestId": "a"})


@silent("task_is_not_cancelled_by_notification")
def cancelled_request_has_been_answered_and_was_no_task(t):
    listed(t).call("tools/call", CALL, DONE)
    t.notify("notifications/cancelled", {"requestId": t.last_id})
