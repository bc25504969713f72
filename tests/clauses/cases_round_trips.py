from tests.clauses.asking import CALL, DONE, FILLED, FORM, ONLY_MODERN, SAMPLE, ask, need, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT

WHO = {"who": {"method": "elicitation/create", "params": FORM}}
ANSWER = {"who": FILLED}
LONG_STATE = "c2VhbGVkIHN0YXRlIG9mIGEgY2FsbA"


def first(t, state="one", asked=WHO, call=CALL, id=None):
    return need(t.request("tools/call", call, id=id), inputRequests=asked, requestState=state)


def retry(t, state="one", responses=ANSWER, call=CALL, **members):
    params = call | {"requestState": state, "inputResponses": responses}
    return t.request("tools/call", params, **members)


def asked_of(t, client, method, params):
    ask(t.open(client=client), method, params)


for feature, method, params in (
    ("sampling", "sampling/createMessage", SAMPLE),
    ("elicitation", "elicitation/create", FORM),
    ("roots", "roots/list", None),
):
    name = f"{feature}_capability_declared"
    for http in (False, True):
        variants(breaks(name, revisions=ONLY_MODERN, http=http), asked_of, ({}, method, params))
    variants(keeps(name, revisions=ONLY_MODERN), asked_of, ({feature: {}}, method, params))


@keeps("input_is_required_only_where_supported")
@keeps("input_required_result_is_not_empty")
@keeps("input_request_is_of_a_known_kind")
@keeps("request_state_is_echoed")
@keeps("request_state_is_returned")
@keeps("retry_has_a_new_id")
@keeps("retry_has_a_new_id", http=True)
@keeps("retry_has_the_requested_inputs")
@keeps("round_stays_with_its_request")
def two_rounds(t):
    need(retry(first(t)), requestState="two")
    retry(t, "two", ABSENT).result(DONE)


@breaks("input_is_required_only_where_supported")
def listing_needs_input(t):
    need(t.request("tools/list"), inputRequests=WHO)
    t.call("tools/list", {"inputResponses": ANSWER}, {"tools": []})


@silent("input_is_required_only_where_supported")
def method_of_an_extension_needs_input(t):
    need(t.request("com.example/run"), inputRequests=WHO)


@breaks("input_required_result_is_not_empty")
def needs_nothing(t):
    first(t, ABSENT, ABSENT)


def asks_for(t, entry):
    retry(first(t, asked={"x": entry}), responses=ABSENT)


variants(
    breaks("input_request_is_of_a_known_kind"),
    asks_for,
    {"method": "ping"},
    {"method": []},
    FORM,
    "roots/list",
)


def refuses_with(t, data):
    t.request("tools/call", CALL).error(-32021, data=data)


LISTED = "missing_capabilities_are_listed"
variants(
    breaks(LISTED),
    refuses_with,
    ABSENT,
    {"requiredCapabilities": ["roots"]},
    {"requiredCapabilities": {}},
)
variants(keeps(LISTED), refuses_with, {"requiredCapabilities": {"sampling": {"tools": {}}}})


@breaks("request_state_is_echoed")
@silent("request_state_is_echoed", http=True)
def state_changed(t):
    retry(first(t), "ONE")


@breaks("request_state_is_echoed", http=True)
def state_changed_under_the_next_id(t):
    retry(first(t, id=1), "ONE", id=2)


@silent("request_state_is_echoed", http=True)
def another_client_brings_a_state_from_before_the_recording(t):
    retry(first(t, id=1), "earlier", id=2, headers={"authorization": "Bearer other"})


@breaks("request_state_is_returned")
@breaks("request_state_is_returned", http=True)
def state_dropped(t):
    retry(first(t), ABSENT)


@silent("request_state_is_returned")
@silent("retry_has_the_requested_inputs")
def call_started_afresh(t):
    first(t, id=1).request("tools/call", CALL, id=1)


@silent("request_state_is_echoed")
@silent("request_state_is_not_invented")
@silent("round_stays_with_its_request")
def state_predates_the_recording(t):
    retry(first(t, call={"name": "other"}), "older").result(DONE)


@silent("request_state_is_echoed", also=["result_has_its_shape"])
def state_was_no_string(t):
    retry(first(t, 7), "7")


@keeps("request_state_is_echoed")
@keeps("retry_has_the_requested_inputs", http=True)
def equal_calls_retried_in_reverse(t):
    first(first(t), "two", {"where": {"method": "roots/list"}})
    retry(t, "two", {"where": {"roots": []}}).result(DONE)
    retry(t).result(DONE)


@keeps("request_state_is_echoed")
def retry_sent_again_after_an_error(t):
    retry(retry(first(t)).error(-32603)).result(DONE)


@silent("request_state_is_not_invented")
def more_open_rounds_than_are_remembered(t):
    first(t)
    for _ in range(20):
        first(t, ABSENT)
    retry(t)


@breaks("request_state_is_not_invented")
@breaks("request_state_is_not_invented", http=True)
def state_invented(t):
    retry(first(t, ABSENT))


@keeps("request_state_is_not_invented")
def no_state_either_way(t):
    retry(first(t, ABSENT), ABSENT).result(DONE)


@breaks("retry_has_a_new_id")
@breaks("retry_has_a_new_id", http=True)
def id_repeated(t):
    retry(first(t, id=1), id=1)


@keeps("retry_has_a_new_id", http=True)
def two_clients_with_the_same_state(t):
    retry(first(first(t, id=1), id=2), id=2).result(DONE)
    retry(t, id=2).result(DONE)


@breaks("round_stays_with_its_request")
@silent("round_stays_with_its_request", http=True)
def short_state_on_another_tool(t):
    retry(first(t), call={"name": "other"})


@breaks("round_stays_with_its_request", http=True)
def long_state_on_another_tool(t):
    retry(first(t, LONG_STATE), LONG_STATE, call={"name": "other"})


@breaks("round_stays_with_its_request", says="inputResponses")
def answers_on_another_method(t):
    first(t, ABSENT).request("prompts/get", {"name": "greet", "inputResponses": ANSWER})


@keeps("round_stays_with_its_request")
def two_tools_issue_the_same_state(t):
    retry(first(first(t), call={"name": "other"})).result(DONE)


@breaks("retry_has_the_requested_inputs", says="who", also=["missing_input_is_asked_for_again"])
@breaks("missing_input_is_asked_for_again", also=["retry_has_the_requested_inputs"])
def input_left_out(t):
    retry(first(t), responses={}).error(-32602)


@keeps("missing_input_is_asked_for_again")
def asked_again(t):
    need(retry(first(t), responses=ABSENT, deliberate=True), inputRequests=WHO)


@silent("missing_input_is_asked_for_again")
def error_after_a_full_retry(t):
    retry(first(t)).error(-32602)


def second_round(t, state, responses):
    need(retry(first(t)), inputRequests={"where": {"method": "roots/list"}}, requestState=state)
    retry(t, "one", responses)


WHERE = {"where": {"roots": []}}
variants(breaks("request_state_is_echoed"), second_round, ("two", WHERE))
variants(breaks("request_state_is_not_invented"), second_round, (ABSENT, WHERE))
variants(silent("request_state_is_not_invented"), second_round, (ABSENT, ANSWER))


@silent("round_stays_with_its_request")
def extension_uses_the_same_input_key(t):
    first(t).request("tasks/update", {"taskId": "7f3a9c", "inputResponses": ANSWER})
