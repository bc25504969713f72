"""The tasks extension."""

from mcp_trace.protocol.extensions import TASKS
from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT, META, present

ID = "3f9a1c7e-52b4-4d08-9e6a-b1c0d7e84f2a"
OTHER_ID = "a07d44e1-9b3c-4f65-8a12-6c5e0f9d37bb"
TIME = "2026-08-03T09:00:00Z"
DECLARED = {"extensions": {TASKS: {}}}
UNDECLARED = {"_meta": {f"{META}clientCapabilities": {}}}
DONE = {"content": [{"type": "text", "text": "Done."}]}
FAILURE = {"code": -32603, "message": "The disk is full."}
REQUIRED = {"requiredCapabilities": DECLARED}
TAG = {"_meta": {f"{META}subscriptionId": "listen"}}


def task(status="working", **members):
    base = {"taskId": ID, "createdAt": TIME, "lastUpdatedAt": TIME, "ttlMs": None}
    return present(base | {"status": status} | members)


def opened(t, client=DECLARED | {"elicitation": {}}):
    return t.open({"tools": {}, "prompts": {}, "logging": {}} | DECLARED, client)


def create(t, **members):
    return t.call("tools/call", {"name": "dig"}, {"resultType": "task"} | task(**members))


def started(t, **members):
    return create(opened(t), **members)


def ask(t, method="tasks/get", params=None, **members):
    return t.request(method, {"taskId": ID} | (params or {}), **members)


def poll(t, status="working", **members):
    return ask(t).result(task(status, **members))


def question(t, message="Which bed?", key="bed"):
    form = {"message": message, "requestedSchema": {"type": "object", "properties": {}}}
    asked = {key: {"method": "elicitation/create", "params": form}}
    return poll(t, "input_required", inputRequests=asked)


def answer(t, key="bed"):
    return ask(t, "tasks/update", {"inputResponses": {key: {"action": "decline"}}}).result()


def listen(t, params=None):
    wanted = {"notifications": {"taskIds": [ID]}}
    t.request("subscriptions/listen", wanted | (params or {}), id="listen")
    return t.server_notify("notifications/subscriptions/acknowledged", wanted | TAG)


@breaks("task_needs_its_extension")
def only_an_earlier_request_declared_it(t):
    opened(t).call("tools/call", {"name": "dig"} | UNDECLARED, {"resultType": "task"} | task())


@keeps("task_needs_its_extension")
@keeps("task_handle_has_its_type")
@keeps("only_tool_calls_get_tasks")
@keeps("task_has_its_members")
@keeps("task_ids_are_not_counted")
@keeps("task_request_has_its_members")
@keeps("task_methods_are_served")
@keeps("task_method_result_is_complete")
@keeps("poll_reports_the_named_task")
@keeps("announced_task_can_be_polled")
@silent("task_has_what_its_status_needs")
@silent("extension_task_says_why_it_failed")
@silent("tool_error_completes_its_task")
@silent("completed_task_holds_a_tool_result")
@silent("ended_task_stays_ended")
@silent("task_input_key_is_not_reused")
@silent("task_acknowledgment_is_empty")
@silent("poll_of_unknown_task_gets_invalid_params")
@silent("undeclared_task_request_is_refused")
def a_running_task(t):
    poll(started(t, ttlMs=60000.0))


@silent("task_handle_has_its_type")
@silent("only_tool_calls_get_tasks")
@silent("task_has_its_members")
@silent("task_ids_are_not_counted")
def an_ordinary_result_with_members_of_a_task(t):
    opened(t).call("tools/call", {"name": "dig"}, DONE | {"taskId": "7", "status": "open"})


@breaks("task_handle_has_its_type")
def a_task_called_complete(t):
    opened(t).call("tools/call", {"name": "dig"}, task())


@breaks("only_tool_calls_get_tasks", says="prompts/get")
def a_prompt_as_a_task(t):
    opened(t).call("prompts/get", {"name": "plan"}, {"resultType": "task"} | task())


@breaks("task_has_its_members", says="`ttlMs` is missing")
def the_older_name_for_the_time_to_live(t):
    started(t, ttlMs=ABSENT, ttl=60000)


@breaks("task_has_its_members", says="ISO 8601")
def a_time_in_words(t):
    started(t, createdAt="today")


@breaks("task_has_its_members", says="wrapped")
def a_wrapped_task(t):
    opened(t).call("tools/call", {"name": "dig"}, {"resultType": "task", "task": task()})


@breaks("task_has_its_members", says="ordinary")
def an_ordinary_result_called_a_task(t):
    opened(t).call("tools/call", {"name": "dig"}, {"resultType": "task"} | DONE)


@breaks("task_has_what_its_status_needs", says="`result` is missing")
def completed_without_a_result(t):
    poll(started(t), "completed")


@breaks("task_has_what_its_status_needs", says="`error` is missing")
def failed_without_an_error(t):
    poll(started(t), "failed", statusMessage="It broke.")


@breaks("task_has_what_its_status_needs", says="`inputRequests` is missing")
def waiting_without_a_question(t):
    poll(started(t), "input_required")


@keeps("task_has_what_its_status_needs")
@keeps("tool_error_completes_its_task")
@keeps("completed_task_holds_a_tool_result")
@keeps("ended_task_stays_ended")
def a_task_that_is_complete_at_once(t):
    poll(started(t, status="completed"), "completed", result=DONE | {"isError": True})


@breaks("tool_error_completes_its_task")
def a_tool_error_as_a_failure(t):
    poll(started(t), "failed", statusMessage="It broke.", result=DONE | {"isError": True})


@breaks("completed_task_holds_a_tool_result", says="`content` is missing")
def a_bare_value_as_the_result(t):
    poll(started(t), "completed", result={"beds": 4})


@breaks("extension_task_says_why_it_failed")
def failed_in_silence(t):
    poll(started(t), "failed", error=FAILURE)


@keeps("extension_task_says_why_it_failed")
@silent("ended_task_stays_ended")
def failed_after_its_time(t):
    poll(started(t), "completed", result=DONE, ttlMs=1)
    poll(t, "failed", error=FAILURE, statusMessage="Expired.", ttlMs=1)


@breaks("ended_task_stays_ended")
def working_again(t):
    poll(poll(started(t), "cancelled"))


@breaks("poll_reports_the_named_task")
def another_task_is_reported(t):
    poll(started(t), taskId=OTHER_ID)


@breaks("task_ids_are_not_counted")
def counted_ids(t):
    create(started(t, taskId="task-9"), taskId="task-10")


@breaks("task_request_has_its_members", says="taskId")
@silent("poll_reports_the_named_task", also=["task_request_has_its_members"])
@silent("task_methods_are_served", also=["task_request_has_its_members"])
def a_poll_that_names_no_task(t):
    started(t).request("tasks/get", {"id": ID}).result(task())


@silent("task_request_has_its_members")
@silent("undeclared_task_subscription_is_refused")
def a_subscription_to_nothing(t):
    opened(t).request("subscriptions/listen", {"notifications": {}}, id="listen")
    t.server_notify("notifications/subscriptions/acknowledged", {"notifications": {}} | TAG)


@breaks("task_methods_are_served")
@silent("task_method_result_is_complete", also=["task_methods_are_served"])
def cancelling_is_unknown(t):
    ask(started(t), "tasks/cancel").error(-32601, "Method not found")


@breaks("task_method_result_is_complete")
def a_poll_called_a_task(t):
    poll(started(t), resultType="task")


@breaks("task_acknowledgment_is_empty")
def a_cancellation_answered_with_the_task(t):
    ask(started(t), "tasks/cancel").result(task("cancelled"))


@keeps("task_acknowledgment_is_empty")
@keeps("task_is_cancelled_by_request")
@silent("change_of_unknown_task_gets_invalid_params")
def a_task_that_outlives_its_cancellation(t):
    poll(ask(started(t), "tasks/cancel").result())


@breaks("task_is_cancelled_by_request")
def the_call_of_a_polled_task_is_cancelled(t):
    call_id = started(t).last_id
    poll(t).notify("notifications/cancelled", {"requestId": call_id})


@silent("task_is_cancelled_by_request")
def a_cancellation_that_crossed_the_handle(t):
    started(t).notify("notifications/cancelled", {"requestId": t.last_id})


@breaks("announced_task_can_be_polled")
@keeps("poll_of_unknown_task_gets_invalid_params", also=["announced_task_can_be_polled"])
def a_task_without_a_limit_is_not_found(t):
    ask(started(t)).error(-32602, "Task not found")


@breaks("announced_task_can_be_polled")
def a_task_is_found_only_later(t):
    poll(ask(started(t, ttlMs=1000)).error(-32602, "Task not found"))


@silent("announced_task_can_be_polled")
def a_task_that_may_have_expired(t):
    ask(started(t, ttlMs=1000)).error(-32602, "Task not found")


@breaks("poll_of_unknown_task_gets_invalid_params")
def an_unknown_task_is_an_internal_error(t):
    ask(opened(t)).error(-32603, "Task not found")


@breaks("change_of_unknown_task_gets_invalid_params")
def an_unknown_task_is_cancelled(t):
    ask(opened(t), "tasks/cancel", deliberate=True).result()


@keeps("change_of_unknown_task_gets_invalid_params")
def an_unknown_task_cannot_be_cancelled(t):
    ask(opened(t), "tasks/cancel", deliberate=True).error(-32602)


@breaks("undeclared_task_request_is_refused")
def an_undeclared_poll_is_served(t):
    ask(started(t), params=UNDECLARED).result(task())


@keeps("undeclared_task_request_is_refused")
@keeps("refusal_names_the_tasks_extension")
def an_undeclared_poll_is_refused(t):
    ask(started(t), params=UNDECLARED).error(-32021, data=REQUIRED)


@silent("undeclared_task_request_is_refused")
@silent("refusal_names_the_tasks_extension")
def an_undeclared_poll_of_an_unknown_task(t):
    ask(opened(t), params=UNDECLARED).error(-32602, "Task not found")


@breaks("refusal_names_the_tasks_extension")
def the_refusal_names_the_older_capability(t):
    ask(started(t), params=UNDECLARED).error(-32021, data={"requiredCapabilities": {"tasks": {}}})


@breaks("task_request_names_its_task_in_a_header", http=True, says="missing")
def no_name_header(t):
    poll(started(t))


@breaks("task_request_names_its_task_in_a_header", http=True, says="dig")
def the_tool_in_the_name_header(t):
    ask(started(t), headers={"mcp-name": "dig"}).result(task())


@keeps("task_request_names_its_task_in_a_header", http=True)
def the_task_in_the_name_header(t):
    ask(started(t), headers={"mcp-name": ID}).result(task())


@silent("task_request_names_its_task_in_a_header", http=True)
def no_headers_were_recorded(t):
    ask(started(t))
    del t.events[-2]["headers"]


def poll_twice(t, *times):
    started(t)
    for ts in times:
        ask(t, ts=ts).result(task(pollIntervalMs=1000))


@breaks("polls_keep_their_interval")
def hasty_polls(t):
    poll_twice(t, "2026-08-03T09:00:01.000Z", "2026-08-03T09:00:01.050Z")


@keeps("polls_keep_their_interval")
def a_poll_that_is_a_little_early(t):
    poll_twice(t, "2026-08-03T09:00:01.000Z", "2026-08-03T09:00:01.950Z")


@silent("polls_keep_their_interval")
def polls_timed_in_whole_seconds(t):
    poll_twice(t, TIME, TIME)


@keeps("task_input_key_is_not_reused")
@keeps("task_asks_only_for_declared_input")
@keeps("task_update_answers_what_was_asked")
@keeps("task_question_is_answered_once")
def an_answered_question_is_still_shown(t):
    question(answer(question(started(t))))


@breaks("task_input_key_is_not_reused", says="two different")
def another_question_under_the_key(t):
    question(question(started(t)), "How deep?")


@breaks("task_input_key_is_not_reused", says="used again")
def the_question_comes_back(t):
    question(poll(answer(question(started(t)))))


@breaks("task_asks_only_for_declared_input")
def a_form_for_a_client_without_forms(t):
    question(create(opened(t, DECLARED)))


@silent("task_asks_only_for_declared_input")
@silent("task_update_answers_what_was_asked")
@silent("task_question_is_answered_once")
def the_task_predates_the_recording(t):
    answer(question(opened(t, DECLARED)), "depth")


@breaks("task_update_answers_what_was_asked")
def an_answer_to_no_question(t):
    answer(question(started(t)), "depth")


@breaks("task_question_is_answered_once")
def answered_twice(t):
    answer(question(answer(question(started(t)))))


@keeps("undeclared_task_subscription_is_refused")
@keeps("task_notification_was_subscribed_to")
@keeps("task_subscription_has_no_progress_or_logs")
def a_subscribed_task_completes(t):
    listen(started(t)).server_notify("notifications/tasks", task("completed", result=DONE) | TAG)


@breaks("undeclared_task_subscription_is_refused")
def an_undeclared_subscription_is_accepted(t):
    listen(started(t), UNDECLARED)


@silent("undeclared_task_subscription_is_refused")
def a_server_that_pushes_no_tasks_drops_the_filter(t):
    wanted = {"notifications": {"taskIds": [ID]}} | UNDECLARED
    started(t).request("subscriptions/listen", wanted, id="listen", deliberate=True)
    t.server_notify("notifications/subscriptions/acknowledged", {"notifications": {}} | TAG)


@breaks("task_notification_was_subscribed_to")
def news_of_another_task(t):
    listen(started(t)).server_notify("notifications/tasks", task(taskId=OTHER_ID) | TAG)


@breaks("task_notification_was_subscribed_to")
def news_without_a_subscription(t):
    started(t).server_notify("notifications/tasks", task())


@silent("task_notification_was_subscribed_to")
@silent("task_subscription_has_no_progress_or_logs")
def news_that_names_no_subscription(t):
    listen(started(t)).server_notify("notifications/tasks", task())


@breaks("task_subscription_has_no_progress_or_logs")
def progress_on_the_subscription(t):
    listen(started(t), {"_meta": {"progressToken": "p"}})
    t.server_notify("notifications/progress", {"progressToken": "p", "progress": 1} | TAG)
