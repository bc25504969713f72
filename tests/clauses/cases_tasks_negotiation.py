from tests.clauses.asking import CALL, DONE, FORM, SAMPLE, SAMPLED, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_tasks import AS_TASK, CLIENT, ID, RELATED, SERVER, listed, task

MISSHAPEN = ["request_has_its_shape"]


@breaks("tool_tasks_are_declared")
@silent("accepted_task_gets_a_handle", also=["tool_tasks_are_declared"])
def undeclared_task_is_ignored(t):
    listed(t, server={"tools": {}}).call("tools/call", AS_TASK, DONE)


def sends_no_task_as(t, value, support, server):
    listed(t, support, server).call("tools/call", CALL | {"task": value}, DONE)


variants(
    silent("tool_tasks_are_declared", also=MISSHAPEN), sends_no_task_as, (None, None, {"tools": {}})
)


@breaks("task_is_created_only_if_declared")
def undeclared_task_is_run(t):
    t.open().request("tools/call", AS_TASK, deliberate=True).result({"task": task()})


@silent("task_is_created_only_if_declared")
@silent("task_has_its_timestamps")
def plain_result_has_a_member_named_task(t):
    t.open().call("tools/call", CALL, DONE | {"task": {"title": "Buy milk"}})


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


@silent("tool_allows_its_task")
def tool_was_never_listed(t):
    t.open(SERVER).call("tools/call", AS_TASK, {"task": task()})


def describes_execution_as(t, execution):
    tool = {"name": "greet", "inputSchema": {"type": "object"}, "execution": execution}
    t.open(SERVER).call("tools/list", result={"tools": [tool]})
    t.call("tools/call", AS_TASK, {"task": task()})


variants(
    silent("tool_allows_its_task", also=["result_has_its_shape"]),
    describes_execution_as,
    "optional",
    {"taskSupport": True},
)
variants(
    breaks("tool_allows_its_task", also=["forbidden_task_is_refused"]), describes_execution_as, {}
)
variants(silent("tool_allows_its_task", also=MISSHAPEN), sends_no_task_as, (None, None, SERVER))


@breaks("forbidden_task_is_refused")
def forbidden_task_is_served(t):
    listed(t, "forbidden").request("tools/call", AS_TASK, deliberate=True).result(DONE)


def crosses_a_new_listing(t, support, params):
    listed(t).request("tools/call", params, id="call")
    tool = {"name": "greet", "inputSchema": {"type": "object"}}
    t.call("tools/list", result={"tools": [tool | {"execution": {"taskSupport": support}}]})
    t.result({"task": task()} if "task" in params else DONE, id="call")


variants(silent("forbidden_task_is_refused"), crosses_a_new_listing, ("forbidden", AS_TASK))
variants(
    silent("forbidden_task_is_refused", also=MISSHAPEN), sends_no_task_as, (None, None, SERVER)
)


@breaks("tool_gets_its_required_task")
@keeps("missing_task_is_refused", also=["tool_gets_its_required_task"])
def required_task_left_out(t):
    listed(t, "required").request("tools/call", CALL).error(-32601)


@keeps("tool_gets_its_required_task")
def required_task_given(t):
    listed(t, "required").call("tools/call", AS_TASK, {"task": task()})


@silent("tool_gets_its_required_task")
@silent("missing_task_is_refused")
def required_task_counts_for_nothing_without_the_capability(t):
    listed(t, "required", {"tools": {}, "tasks": {"list": {}}}).call("tools/call", CALL, DONE)


@breaks("missing_task_is_refused")
@breaks("missing_task_is_refused", http=True)
def refused_by_a_tool_error(t):
    listed(t, "required").request("tools/call", CALL, deliberate=True)
    t.result(DONE | {"isError": True})


@silent("missing_task_is_refused")
def refused_as_an_invalid_request(t):
    listed(t, "required").request("tools/call", CALL, deliberate=True).error(-32600)


variants(silent("missing_task_is_refused"), crosses_a_new_listing, ("required", CALL))


@silent("missing_task_is_refused", http=True)
def gateway_refuses_the_call_that_lacks_its_task(t):
    listed(t, "required").request("tools/call", CALL, deliberate=True).error(-32603, status=503)


@breaks("accepted_task_gets_a_handle")
def outcome_in_place_of_the_task(t):
    listed(t).call("tools/call", AS_TASK, DONE)


@silent("accepted_task_gets_a_handle")
def task_is_refused_with_a_tool_error(t):
    listed(t).call("tools/call", AS_TASK, DONE | {"isError": True})


@breaks("accepted_task_gets_a_handle")
def client_answers_an_elicitation_task_in_place(t):
    client = {"elicitation": {}, "tasks": {"requests": {"elicitation": {"create": {}}}}}
    t.open(client=client).request("tools/call", CALL)
    t.server_request("elicitation/create", FORM | {"task": {}}).client_result({"action": "cancel"})


@silent("accepted_task_gets_a_handle")
def plain_call_beside_a_task_gets_its_result(t):
    listed(t).request("tools/call", AS_TASK).call("tools/call", CALL, DONE)


@silent("accepted_task_gets_a_handle", also=["other_tasks_are_declared"])
def client_without_tasks_samples_as_usual(t):
    t.open().server_request("sampling/createMessage", SAMPLE | {"task": {}}).client_result(SAMPLED)


@silent("accepted_task_gets_a_handle")
def tool_takes_tasks_only_since_a_listing_that_crossed_the_call(t):
    listed(t, "forbidden").request("tools/call", AS_TASK, id="call", deliberate=True)
    tool = {"name": "greet", "inputSchema": {"type": "object"}}
    t.call("tools/list", result={"tools": [tool | {"execution": {"taskSupport": "optional"}}]})
    t.result(DONE, id="call")


@silent("accepted_task_gets_a_handle", also=["result_has_its_shape"])
def task_is_not_wrapped_in_its_handle(t):
    listed(t).call("tools/call", AS_TASK, task())


variants(
    silent("accepted_task_gets_a_handle", also=MISSHAPEN),
    sends_no_task_as,
    (None, "optional", SERVER),
)


@silent("other_tasks_are_declared", http=True)
def client_declared_its_tasks_before_the_recording(t):
    t.open(client=CLIENT).start_recording()
    t.request("tools/call", CALL).server_request("sampling/createMessage", SAMPLE | {"task": {}})


def answers_a_task_with(t, outcome):
    listed(t).call("tools/call", AS_TASK, outcome)


HANDLE = "accepted_task_gets_a_handle"
variants(breaks(HANDLE, says="no `task`"), answers_a_task_with, DONE | {"task": None})
variants(breaks(HANDLE, says="beside"), answers_a_task_with, DONE | {"task": task()})
variants(keeps(HANDLE), answers_a_task_with, {"content": [], "task": task()})
