from tests.clauses.asking import CALL, DONE, FILLED, FORM, SAMPLE, SAMPLED, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT, present

ID = {"taskId": "7f3a9c"}
RELATED = {"_meta": {"io.modelcontextprotocol/related-task": ID}}
START, LATER = "2025-11-25T10:30:00Z", "2025-11-25T10:30:05Z"
SERVER = {"tools": {}, "tasks": {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}}
CLIENT = {"sampling": {}, "tasks": {"requests": {"sampling": {"createMessage": {}}}}}
AS_TASK = CALL | {"task": {}, "_meta": {"progressToken": "p"}}


def task(status="working", **members):
    times = {"createdAt": START, "lastUpdatedAt": START, "ttl": 60000}
    return present(ID | {"status": status} | times | members)


def listed(t, support="optional", server=SERVER):
    execution = {"taskSupport": support} if support else ABSENT
    tool = present({"name": "greet", "inputSchema": {"type": "object"}, "execution": execution})
    return t.open(server=server).call("tools/list", result={"tools": [tool]})


def started(t, **members):
    return listed(t).call("tools/call", AS_TASK, {"task": task(**members)})


def poll(t, status="working", ts=ABSENT, **members):
    return t.request("tasks/get", ID, ts=ts).result(task(status, **members))


def announce(t, status, **members):
    return t.server_notify("notifications/tasks/status", task(status, **members))


def progress(t, token="p"):
    return t.server_notify(
        "notifications/progress", {"progressToken": token, "progress": 1} | RELATED
    )


@keeps("task_is_created_only_if_declared")
@keeps("tool_tasks_are_declared")
@keeps("task_operation_is_declared")
@keeps("tool_allows_its_task")
@keeps("accepted_task_gets_a_handle")
@keeps("task_id_is_a_string")
@keeps("task_id_is_unique")
@keeps("task_begins_working")
@keeps("task_has_its_timestamps")
@keeps("task_states_its_ttl")
@keeps("finished_task_keeps_its_status")
@keeps("task_result_waits_for_the_end")
@keeps("task_result_stays_the_same")
@keeps("task_result_names_its_task")
@keeps("task_result_names_its_task", http=True)
@keeps("task_is_not_named_twice")
@keeps("retrievable_task_is_listed")
@keeps("ended_task_is_not_cancelled")
@keeps("task_progress_keeps_its_token")
@keeps("task_progress_stops_at_the_end")
def whole_life(t):
    progress(started(t).request("tasks/get", ID)).result(task("completed"))
    t.call("tasks/result", ID, DONE | RELATED).call("tasks/result", ID, RELATED | DONE)
    poll(t.call("tasks/list", result={"tasks": [task("completed")]}), "completed", ttl=None)
    t.request("tasks/cancel", ID).error(-32602)


@breaks("tool_tasks_are_declared")
@silent("accepted_task_gets_a_handle", also=["tool_tasks_are_declared"])
def undeclared_task_is_ignored(t):
    listed(t, server={"tools": {}}).call("tools/call", AS_TASK, DONE)


@breaks("task_is_created_only_if_declared")
def undeclared_task_is_run(t):
    t.open().request("tools/call", AS_TASK, deliberate=True).result({"task": task()})


@breaks("other_tasks_are_declared")
def sampling_task_undeclared(t):
    t.open().server_request("sampling/createMessage", SAMPLE | {"task": {}})


@keeps("other_tasks_are_declared")
@keeps("task_result_names_its_task")
def client_runs_a_task(t):
    t.open(client=CLIENT).server_request("sampling/createMessage", SAMPLE | {"task": {}})
    t.client_result({"task": task()}).server_request("tasks/result", ID, id="s2")
    t.client_result(SAMPLED | RELATED, id="s2")


@breaks("task_operation_is_declared")
@silent("unknown_task_is_refused", also=["task_operation_is_declared"])
def cancel_undeclared(t):
    t.open().request("tasks/cancel", ID).error(-32601, "Method not found")


@breaks("tool_allows_its_task")
@keeps("forbidden_task_is_refused", also=["tool_allows_its_task"])
def task_on_a_plain_tool(t):
    listed(t, None).request("tools/call", AS_TASK).error(-32601)


@breaks("forbidden_task_is_refused")
def forbidden_task_is_served(t):
    listed(t, "forbidden").request("tools/call", AS_TASK, deliberate=True).result(DONE)


@breaks("tool_gets_its_required_task")
@keeps("missing_task_is_refused", also=["tool_gets_its_required_task"])
def required_task_left_out(t):
    listed(t, "required").request("tools/call", CALL).error(-32601)


@keeps("tool_gets_its_required_task")
def required_task_given(t):
    listed(t, "required").call("tools/call", AS_TASK, {"task": task()})


@breaks("missing_task_is_refused")
@breaks("missing_task_is_refused", http=True)
def refused_by_a_tool_error(t):
    listed(t, "required").request("tools/call", CALL, deliberate=True)
    t.result(DONE | {"isError": True})


@silent("missing_task_is_refused")
def refused_as_an_invalid_request(t):
    listed(t, "required").request("tools/call", CALL, deliberate=True).error(-32600)


@breaks("accepted_task_gets_a_handle")
def outcome_in_place_of_the_task(t):
    listed(t).call("tools/call", AS_TASK, DONE)


def created_with(t, members):
    started(t, **members)


variants(breaks("task_id_is_a_string"), created_with, {"taskId": 7})
variants(breaks("task_begins_working"), created_with, {"status": "completed"})
variants(
    silent("task_begins_working"), created_with, {"status": "completed", "lastUpdatedAt": LATER}
)
variants(
    breaks("task_has_its_timestamps"),
    created_with,
    {"createdAt": "25 Nov 2025"},
    {"createdAt": 1764066600},
    {"lastUpdatedAt": ABSENT},
)
variants(
    keeps("task_has_its_timestamps"),
    created_with,
    {"createdAt": "2016-12-31t23:59:60.123456789z"},
    {"createdAt": "2025-11-25T10:30:00"},
)


@breaks("task_id_is_unique")
def id_given_twice(t):
    started(t).call("tools/call", AS_TASK | {"_meta": {}}, {"task": task(createdAt=LATER)})


@silent("finished_task_keeps_its_status")
def id_of_an_expired_task_given_again(t):
    poll(started(t), "completed", ttl=1000)
    poll(t.call("tools/call", AS_TASK | {"_meta": {}}, {"task": task(createdAt=LATER)}))


@breaks("task_states_its_ttl")
def no_ttl(t):
    poll(started(t), ttl=ABSENT)


def failed(t, why):
    poll(started(t), "failed", statusMessage=why)


variants(breaks("failed_task_says_why"), failed, ABSENT)
variants(keeps("failed_task_says_why"), failed, "Out of memory")


@breaks("finished_task_keeps_its_status")
def completed_then_working(t):
    poll(poll(started(t), "completed"))


@silent("finished_task_keeps_its_status")
def poll_crosses_the_end(t):
    announce(started(t).request("tasks/get", ID), "completed", lastUpdatedAt=LATER).result(task())


def cancelled(t, status="cancelled"):
    return started(t).call("tasks/cancel", ID, task(status))


@breaks("cancelled_task_stays_cancelled")
def cancelled_then_completed(t):
    announce(cancelled(t), "completed")


@keeps("cancelled_task_stays_cancelled")
@keeps("cancellation_takes_effect_first")
def cancelled_for_good(t):
    poll(cancelled(t), "cancelled")


variants(breaks("cancellation_takes_effect_first"), cancelled, "working", "completed")


@breaks("ended_task_is_not_cancelled")
def completed_task_is_cancelled(t):
    poll(started(t), "completed").call("tasks/cancel", ID, task("cancelled"))


def polled_again_at(t, time):
    poll(poll(started(t), ts=START, pollInterval=5000), ts=time)


variants(breaks("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:30:00.1Z")
variants(keeps("poll_interval_is_respected"), polled_again_at, "2025-11-25T10:30:04.9Z")
variants(silent("poll_interval_is_respected"), polled_again_at, ABSENT)


@breaks("task_result_waits_for_the_end")
def result_of_a_running_task(t):
    poll(started(t).call("tasks/result", ID, DONE | RELATED))


@breaks("task_result_stays_the_same")
def result_is_used_up(t):
    poll(started(t), "completed").call("tasks/result", ID, DONE | RELATED)
    t.call("tasks/result", ID, {"content": []} | RELATED)


@breaks("task_result_names_its_task")
def result_without_its_task(t):
    started(t).call("tasks/result", ID, DONE)


@breaks("retrievable_task_is_listed")
def task_missing_from_the_list(t):
    poll(started(t).call("tasks/list", result={"tasks": []}))


@silent("retrievable_task_is_listed")
def task_on_a_later_page(t):
    poll(started(t).call("tasks/list", result={"tasks": [], "nextCursor": "2"}))


def unknown_task(t, code, message):
    listed(t).request("tasks/get", ID).error(code, message)


variants(breaks("unknown_task_is_refused"), unknown_task, (-32603, "Task not found"))
variants(keeps("unknown_task_is_refused"), unknown_task, (-32602, "No such task"))
variants(silent("unknown_task_is_refused"), unknown_task, (-32603, "The store is down"))


@silent("unknown_task_is_refused")
def task_of_an_earlier_session(t):
    poll(listed(t))


@breaks("invalid_task_cursor_is_refused")
def invented_cursor_is_served(t):
    listed(t).request("tasks/list", {"cursor": "x"}, deliberate=True).result({"tasks": []})


@keeps("invalid_task_cursor_is_refused")
def invented_cursor_is_refused(t):
    listed(t).request("tasks/list", {"cursor": "x"}, deliberate=True).error(-32602)


def eliciting(t, meta=RELATED):
    poll(started(t), "input_required").request("tasks/result", ID)
    return t.server_request("elicitation/create", FORM | meta)


variants(breaks("input_request_names_its_task"), eliciting, {})
variants(breaks("input_request_names_its_task", http=True), eliciting, {})


@silent("input_request_names_its_task")
def elicitation_of_another_call(t):
    poll(started(t), "input_required").request("tasks/result", ID).request("tools/call", CALL)
    t.server_request("elicitation/create", FORM)


@keeps("input_request_names_its_task")
@keeps("answer_names_its_task")
@keeps("waiting_task_says_so")
def input_is_given(t):
    poll(eliciting(t), "input_required").client_result(FILLED | RELATED)


@breaks("answer_names_its_task")
def answer_without_its_task(t):
    eliciting(t).client_result(FILLED)


@breaks("waiting_task_says_so")
def working_while_waiting(t):
    poll(eliciting(t))


@breaks("task_is_not_named_twice")
def status_with_metadata(t):
    poll(started(t), **RELATED)


@breaks("task_progress_keeps_its_token")
def progress_under_a_new_token(t):
    progress(started(t), ID["taskId"])


@breaks("task_progress_stops_at_the_end")
@breaks("task_progress_stops_at_the_end", http=True)
def progress_after_the_end(t):
    progress(poll(started(t), "completed").request("tasks/result", ID))


@silent("task_progress_stops_at_the_end")
def token_of_an_ended_task_is_used_again(t):
    poll(started(t), "completed").request("tools/call", CALL | {"_meta": AS_TASK["_meta"]})
    t.server_notify("notifications/progress", {"progressToken": "p", "progress": 1})


@breaks("task_is_not_cancelled_by_notification")
def task_cancelled_by_notification(t):
    started(t).notify("notifications/cancelled", {"requestId": t.last_id})


@keeps("task_is_not_cancelled_by_notification")
def wait_for_the_result_is_cancelled(t):
    started(t).request("tasks/result", ID)
    t.notify("notifications/cancelled", {"requestId": t.last_id})


@breaks("result_has_its_shape", revisions=["2025-11-25"], says="wraps the task")
def polled_task_is_wrapped_like_a_handle(t):
    started(t).call("tasks/get", ID, {"task": task()})
