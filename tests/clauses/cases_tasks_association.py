from tests.clauses.asking import CALL, DONE, FILLED, FORM, SAMPLE, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_tasks import (
    AGAIN,
    AS_TASK,
    CLIENT,
    ID,
    RELATED,
    SERVER,
    listed,
    poll,
    progress,
    started,
    task,
)
from tests.traces import META


@breaks("task_result_names_its_task")
def result_without_its_task(t):
    started(t).call("tasks/result", ID, DONE)


@breaks("task_result_names_its_task", says="names another task")
def result_of_another_task(t):
    started(t).call("tasks/result", ID, DONE | {"_meta": {f"{META}related-task": {"taskId": "b"}}})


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


@breaks("input_request_names_its_task", says="not an object")
def task_is_named_by_a_bare_id(t):
    eliciting(t, {"_meta": {f"{META}related-task": ID["taskId"]}})


@silent("input_request_names_its_task")
def task_does_not_say_that_it_needs_input(t):
    started(t).request("tasks/result", ID).server_request("elicitation/create", FORM)


@silent("input_request_names_its_task")
def nobody_waits_for_the_result(t):
    poll(started(t), "input_required").request("tasks/get", ID)
    t.server_request("elicitation/create", FORM)


@silent("input_request_names_its_task")
def awaited_task_is_older_than_the_recording(t):
    listed(t).request("tasks/result", ID).server_request("elicitation/create", FORM)


@silent("input_request_names_its_task", http=True)
def streams_cannot_be_told_apart_while_another_call_is_open(t):
    poll(started(t), "input_required").request("tools/call", CALL).request("tasks/result", ID)
    t.server_request("elicitation/create", FORM).unnumbered()


@breaks("input_request_names_its_task", http=True)
def stream_shows_whose_elicitation_it_is(t):
    poll(started(t), "input_required").request("tools/call", CALL).request("tasks/result", ID)
    t.server_request("elicitation/create", FORM)


@breaks("answer_names_its_task")
def answer_without_its_task(t):
    eliciting(t).client_result(FILLED)


@silent("answer_names_its_task")
def elicitation_belongs_to_no_task(t):
    t.open().request("tools/call", CALL).server_request("elicitation/create", FORM)
    t.client_result(FILLED)


@silent("answer_names_its_task")
def client_runs_a_task_of_its_own_for_the_servers_task(t):
    t.open(SERVER, CLIENT).call("tools/call", AS_TASK, {"task": task()})
    t.server_request("sampling/createMessage", SAMPLE | {"task": {}} | RELATED)
    t.client_result({"task": task(taskId="c41d")})


@breaks("waiting_task_says_so")
def working_while_waiting(t):
    poll(eliciting(t))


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


@silent("waiting_task_says_so")
def task_fails_while_its_elicitation_waits(t):
    poll(eliciting(t), "failed", statusMessage="Nobody answered")


@silent("waiting_task_says_so", also=["result_answers_an_open_request"])
def answer_under_a_garbled_id_may_have_ended_the_wait(t):
    poll(eliciting(t).client_result(FILLED | RELATED, id="S1"))


@breaks("task_is_not_named_twice")
def status_with_metadata(t):
    poll(started(t), **RELATED)


@breaks("task_progress_keeps_its_token")
def progress_under_a_new_token(t):
    progress(started(t), ID["taskId"])


@silent("task_progress_keeps_its_token")
def progress_is_for_the_wait_on_the_result(t):
    progress(started(t).request("tasks/result", ID | {"_meta": {"progressToken": "w"}}), "w")


@breaks("task_progress_keeps_its_token", also=["progress_stops_at_response"])
def progress_under_the_token_of_a_poll_that_is_over(t):
    progress(started(t).call("tasks/get", ID | {"_meta": {"progressToken": "q"}}, task()), "q")


@keeps("task_progress_keeps_its_token")
def token_alone_ties_progress_to_its_task(t):
    started(t).server_notify("notifications/progress", {"progressToken": "p", "progress": 1})


@silent("task_progress_keeps_its_token")
def progress_of_a_plain_call_beside_a_task(t):
    started(t).request("tools/call", CALL | {"_meta": {"progressToken": "q"}})
    t.server_notify("notifications/progress", {"progressToken": "q", "progress": 1})


@silent("task_progress_keeps_its_token")
def request_that_made_the_task_is_older_than_the_recording(t):
    older = {"taskId": "older"}
    started(t).call("tasks/get", older, task(**older))
    related = {"_meta": {f"{META}related-task": older}}
    t.server_notify("notifications/progress", {"progressToken": "p", "progress": 1} | related)


@breaks("task_progress_stops_at_the_end")
@breaks("task_progress_stops_at_the_end", http=True)
def progress_after_the_end(t):
    progress(poll(started(t), "completed").request("tasks/result", ID))


@silent("task_progress_stops_at_the_end")
def token_of_an_ended_task_is_used_again(t):
    poll(started(t), "completed").request("tools/call", CALL | {"_meta": AS_TASK["_meta"]})
    t.server_notify("notifications/progress", {"progressToken": "p", "progress": 1})


@silent("task_progress_stops_at_the_end", http=True)
def progress_on_an_older_stream_trails_the_end(t):
    started(t).request("tasks/result", ID, id="wait")
    poll(t, "completed").last_id = "wait"
    progress(t)


@silent("task_progress_stops_at_the_end", http=True)
def stream_of_the_late_progress_is_unknown(t):
    progress(poll(started(t), "completed").request("tasks/result", ID)).unnumbered()


@silent("task_progress_stops_at_the_end", http=True)
def clients_progress_is_overtaken_by_its_report_of_the_end(t):
    t.open(client=CLIENT).request("tools/call", CALL)
    t.server_request("sampling/createMessage", SAMPLE | {"task": {}, "_meta": AS_TASK["_meta"]})
    t.client_result({"task": task()}).notify("notifications/tasks/status", task("completed"))
    t.notify("notifications/progress", {"progressToken": "p", "progress": 1} | RELATED)


def poll_names_two_tasks(t, wanted, served):
    started(t).call("tools/call", AGAIN, {"task": task(taskId="other")})
    t.request("tasks/get", {"taskId": wanted} | RELATED, deliberate=True)
    t.result(task(taskId=served))


OUTRANKS = "task_parameter_outranks_metadata"
variants(breaks(OUTRANKS), poll_names_two_tasks, ("other", ID["taskId"]))
variants(keeps(OUTRANKS), poll_names_two_tasks, ("other", "other"))
variants(silent(OUTRANKS), poll_names_two_tasks, (ID["taskId"], ID["taskId"]))
