from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import FILLED, FORM, need
from tests.clauses.cases import breaks, keeps, silent

REVIEW = {"name": "review", "arguments": [{"name": "diff", "required": True}, {"name": "tone"}]}
SERVED = {"messages": []}
BAD_PROMPT, BAD_COMPLETION = (
    "bad_prompt_request_gets_invalid_params",
    "bad_completion_request_gets_its_code",
)


def listed(t):
    return t.open().call("prompts/list", result={"prompts": [REVIEW]})


def get(t, name="review", **arguments):
    return t.request("prompts/get", {"name": name, "arguments": arguments})


def complete(t, name="review", **members):
    params = {"ref": {"type": "ref/prompt", "name": name}, "argument": {"name": "a", "value": ""}}
    return t.request("completion/complete", params, **members)


@breaks("bad_prompt_request_gets_invalid_params", says="unknown prompt")
def unknown_prompt_gets_code_zero(t):
    get(t.open(), "nope").error(0, "Unknown prompt: nope")


@breaks("bad_prompt_request_gets_invalid_params", says="required argument")
def missing_argument_is_an_internal_error(t):
    get(listed(t)).error(-32603)


@keeps("bad_prompt_request_gets_invalid_params")
@keeps("prompt_arguments_are_validated")
def missing_argument_is_refused(t):
    get(listed(t), tone="dry").error(-32602)


@silent("bad_prompt_request_gets_invalid_params")
def sound_request_fails_inside(t):
    get(listed(t), diff="").error(-32603)


@breaks("prompt_arguments_are_validated", says='"diff"')
def missing_argument_is_overlooked(t):
    get(listed(t), tone="dry").result(SERVED)


@silent("prompt_arguments_are_validated")
def prompt_was_never_listed(t):
    get(t.open()).result(SERVED)


@breaks("bad_completion_request_gets_its_code", says="unknown prompt")
def completing_an_unknown_prompt_fails_inside(t):
    complete(listed(t), "nope", deliberate=True).error(-32603)


@breaks("bad_completion_request_gets_its_code", says="not error -32601")
def unoffered_completion_fails_inside(t):
    complete(t.open(server={"prompts": {}}), deliberate=True).error(-32603)


@keeps("bad_completion_request_gets_its_code")
def completing_an_unknown_prompt_is_refused(t):
    complete(listed(t), "nope", deliberate=True).error(-32602)


@breaks("completion_has_at_most_100_values", says="101")
def too_many_values(t):
    complete(listed(t)).result({"completion": {"values": [str(n) for n in range(101)]}})


@keeps("completion_has_at_most_100_values")
def as_many_values_as_allowed(t):
    complete(listed(t)).result({"completion": {"values": [str(n) for n in range(100)]}})


@breaks("bad_prompt_request_gets_invalid_params", says="unknown prompt")
def unlisted_prompt_is_an_internal_error(t):
    get(listed(t), "nope").error(-32603)


@breaks("bad_completion_request_gets_its_code", says="unknown prompt")
def completing_an_unlisted_prompt_is_an_internal_error(t):
    complete(listed(t), "nope").error(-32603)


@silent("bad_prompt_request_gets_invalid_params", revisions=HANDSHAKE_REVISIONS)
def prompt_may_have_been_added(t):
    get(listed(t).server_notify("notifications/prompts/list_changed"), "new").error(-32603)


@silent("bad_prompt_request_gets_invalid_params", revisions=STATELESS_REVISIONS)
def prompt_may_be_on_an_earlier_page(t):
    get(t.open().call("prompts/list", {"cursor": "2"}, {"prompts": []})).error(-32603)


@silent(BAD_PROMPT)
def unlisted_prompt_is_served(t):
    get(listed(t), "hidden").result(SERVED)


@silent(BAD_PROMPT)
def deliberate_request_is_served_with_no_list_to_hold_it_to(t):
    t.open().request("prompts/get", {"name": "guess"}, deliberate=True).result(SERVED)


@silent(BAD_PROMPT)
def failing_prompt_may_be_on_a_later_page(t):
    t.open().call("prompts/list", result={"prompts": [REVIEW], "nextCursor": "2"})
    get(t, "later").error(-32603)


@breaks(BAD_PROMPT, says="unknown prompt")
def made_up_prompt_is_an_internal_error(t):
    t.open().request("prompts/get", {"name": "made-up"}, deliberate=True).error(-32603)


@breaks(BAD_PROMPT, says="-32601")
def unknown_prompt_is_called_an_unknown_method(t):
    get(t.open(), "nope").error(-32601, "Unknown prompt: nope")


@breaks(BAD_PROMPT, says="without a required argument")
def server_says_that_an_argument_is_missing(t):
    get(t.open()).error(-32603, "Missing required arguments: diff")


@silent("prompt_arguments_are_validated", revisions=STATELESS_REVISIONS)
def missing_argument_is_asked_for_and_then_given(t):
    need(get(listed(t)), requestState="opaque")
    t.call("prompts/get", {"name": "review", "arguments": {}, "requestState": "opaque"}, SERVED)


@breaks(BAD_COMPLETION, says="no `argument`")
def completion_with_no_argument_is_an_internal_error(t):
    ref = {"type": "ref/prompt", "name": "review"}
    t.open().request("completion/complete", {"ref": ref}, deliberate=True).error(-32603)


@silent(BAD_COMPLETION)
def completions_are_not_offered_and_the_parameters_are_bad_too(t):
    complete(t.open({"prompts": {}}), "nope", deliberate=True).error(-32602)


@silent("prompt_arguments_are_validated", revisions=STATELESS_REVISIONS)
def missing_argument_is_elicited(t):
    need(get(listed(t)), inputRequests={"a": {"method": "elicitation/create", "params": FORM}})
    retry = {"name": "review", "arguments": {}, "inputResponses": {"a": FILLED}}
    t.call("prompts/get", retry, SERVED)


@silent("bad_completion_request_gets_its_code")
def named_resource_is_no_unknown_prompt(t):
    ref = {"type": "ref/resource", "uri": "row://{id}", "name": "rows"}
    params = {"ref": ref, "argument": {"name": "id", "value": ""}}
    listed(t).request("completion/complete", params).error(-32603)


@silent("completion_has_at_most_100_values", also=["result_has_its_shape"])
def values_in_one_string_are_a_fault_of_shape(t):
    complete(listed(t)).result({"completion": {"values": "a" * 101}})


@silent("bad_prompt_request_gets_invalid_params")
def every_prompt_request_fails_alike(t):
    t.open().request("prompts/list").error(-32603, "Down")
    t.request("prompts/get", {"name": "nope"}, deliberate=True).error(-32603, "Down")
