from tests.clauses.asking import CALL, DONE, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT, present

ID = {"taskId": "7f3a9c"}
RELATED = {"_meta": {"io.modelcontextprotocol/related-task": ID}}
START, LATER = "2025-11-25T10:30:00Z", "2025-11-25T10:30:05Z"
SERVER = {"tools": {}, "tasks": {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}}
CLIENT = {"sampling": {}, "tasks": {"requests": {"sampling": {"createMessage": {}}}}}
AS_TASK = CALL | {"task": {}, "_meta": {"progressToken": "p"}}
AGAIN = AS_TASK | {"_meta": {}}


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


def cancelled(t, status="cancelled"):
    return started(t).call("tasks/cancel", ID, task(status))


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
variants(breaks("task_has_its_timestamps", says='is "soon"'), created_with, {"createdAt": "soon"})


@breaks("task_id_is_unique")
def id_given_twice(t):
    started(t).call("tools/call", AS_TASK | {"_meta": {}}, {"task": task(createdAt=LATER)})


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


def is_created_twice(t, earlier, later):
    started(t, createdAt=earlier).call("tools/call", AGAIN, {"task": task(createdAt=later)})


variants(
    keeps("task_id_is_unique", also=["task_has_its_timestamps"]),
    is_created_twice,
    ("yesterday", LATER),
    (START, "today"),
)


@silent("finished_task_keeps_its_status")
def id_of_an_expired_task_given_again(t):
    poll(started(t), "completed", ttl=1000)
    poll(t.call("tools/call", AS_TASK | {"_meta": {}}, {"task": task(createdAt=LATER)}))


@breaks("finished_task_keeps_its_status")
def completed_then_working(t):
    poll(poll(started(t), "completed"))


@silent("finished_task_keeps_its_status")
def poll_crosses_the_end(t):
    announce(started(t).request("tasks/get", ID), "completed", lastUpdatedAt=LATER).result(task())


@breaks("finished_task_keeps_its_status", says='"working"')
def later_notification_revives_the_task(t):
    announce(announce(started(t), "completed"), "working", lastUpdatedAt=LATER)


@silent("finished_task_keeps_its_status")
def notification_of_the_same_second_trails_the_end(t):
    announce(poll(started(t), "completed"), "working")


@breaks("finished_task_keeps_its_status")
def handle_does_not_undo_the_end_that_overtook_it(t):
    announce(listed(t).request("tools/call", AS_TASK), "completed").result({"task": task()})
    poll(t)


@breaks("finished_task_keeps_its_status", says='was "completed"')
def completed_then_failed(t):
    announce(announce(started(t), "completed"), "failed")


@breaks("finished_task_keeps_its_status")
def cancellation_that_crosses_the_end_cannot_change_it(t):
    announce(started(t).request("tasks/cancel", ID), "completed").result(task("cancelled"))


@silent("finished_task_keeps_its_status", also=["ended_task_is_not_cancelled"])
def cancelling_an_ended_task_is_one_fault(t):
    poll(started(t), "completed").call("tasks/cancel", ID, task("cancelled"))


@silent("finished_task_keeps_its_status", also=["cancellation_takes_effect_first"])
def crossing_cancellation_that_leaves_the_task_running_is_one_fault(t):
    announce(started(t).request("tasks/cancel", ID), "completed")
    t.result(task(lastUpdatedAt=LATER))


def ends_and_runs(t, ended, running):
    announce(
        announce(started(t), "completed", lastUpdatedAt=ended), "working", lastUpdatedAt=running
    )


variants(
    silent("finished_task_keeps_its_status", also=["task_has_its_timestamps"]),
    ends_and_runs,
    (ABSENT, LATER),
    (START, ABSENT),
)
variants(
    silent("finished_task_keeps_its_status"), ends_and_runs, (LATER, "2025-11-25T11:30:00+01:00")
)
variants(breaks("finished_task_keeps_its_status"), ends_and_runs, (START, "2025-11-25T10:30:05"))


@breaks("task_states_its_ttl")
def no_ttl(t):
    poll(started(t), ttl=ABSENT)


def failed(t, why):
    poll(started(t), "failed", statusMessage=why)


variants(breaks("failed_task_says_why"), failed, ABSENT)
variants(keeps("failed_task_says_why"), failed, "Out of memory")


@breaks("cancelled_task_stays_cancelled")
def cancelled_then_completed(t):
    announce(cancelled(t), "completed")


@keeps("cancelled_task_stays_cancelled")
@keeps("cancellation_takes_effect_first")
def cancelled_for_good(t):
    poll(cancelled(t), "cancelled")


@breaks("result_has_its_shape", revisions=["2025-11-25"], says="wraps the task")
def polled_task_is_wrapped_like_a_handle(t):
    started(t).call("tasks/get", ID, {"task": task()})


@silent("task_is_not_named_twice")
def progress_names_its_task_only_in_metadata(t):
    progress(started(t))


@silent("task_result_names_its_task")
def error_for_a_task_has_no_metadata(t):
    poll(started(t), "failed", statusMessage="Out of memory").request("tasks/result", ID).error(
        -32603
    )


@silent("task_states_its_ttl")
def poll_for_an_unknown_task_is_refused(t):
    listed(t).request("tasks/get", ID).error(-32602, "No such task")


@silent("task_id_is_unique", also=["result_has_its_shape"])
@silent("task_id_is_a_string", also=["result_has_its_shape"])
def missing_id_is_a_fault_of_shape(t):
    started(t, taskId=ABSENT)


@silent("task_operation_is_declared", http=True)
def operations_were_declared_before_the_recording(t):
    listed(t).start_recording()
    t.call("tasks/list", result={"tasks": []})


@silent("failed_task_says_why")
@silent("cancelled_task_stays_cancelled")
def completed_task_neither_failed_nor_was_cancelled(t):
    poll(poll(started(t), "completed"), "completed")


@silent("task_result_names_its_task", also=["unknown_task_is_refused"])
def result_is_asked_for_with_no_task_id(t):
    started(t).request("tasks/result", deliberate=True).result(DONE)
