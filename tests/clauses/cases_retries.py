from tests.clauses.asking import DONE, FILLED, need, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_round_trips import ANSWER, OTHER, ROOTS, WHERE, WHO, first, retry
from tests.traces import ABSENT

LONG_STATE = "c2VhbGVkIHN0YXRlIG9mIGEgY2FsbA"


@breaks("retry_has_a_new_id")
@breaks("retry_has_a_new_id", http=True)
def id_repeated(t):
    retry(first(t, id=1), id=1)


@keeps("retry_has_a_new_id", http=True)
def two_clients_with_the_same_state(t):
    retry(first(first(t, id=1), id=2), id=2).result(DONE)
    retry(t, id=2).result(DONE)


@breaks("retry_has_a_new_id")
def retry_without_a_state_keeps_its_id(t):
    retry(first(t, ABSENT, id=1), ABSENT, id=1).result(DONE)


@silent("retry_has_a_new_id", http=True)
def retry_without_a_state_may_be_another_clients(t):
    retry(first(t, ABSENT, id=1), ABSENT, id=1).result(DONE)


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


@silent("round_stays_with_its_request")
def extension_uses_the_same_input_key(t):
    first(t).request("tasks/update", {"taskId": "7f3a9c", "inputResponses": ANSWER})


def lends_state(t, state):
    retry(first(t, state), state, call=OTHER).result(DONE)


variants(breaks("round_stays_with_its_request", http=True), lends_state, "s" * 16)
variants(silent("round_stays_with_its_request", http=True), lends_state, "s" * 15)


@keeps("round_stays_with_its_request")
def key_of_a_finished_round_is_used_by_another_tool(t):
    retry(first(t, ABSENT), ABSENT).result(DONE)
    retry(t, ABSENT, call=OTHER).result(DONE)


@silent("round_stays_with_its_request", http=True)
def another_client_answers_the_same_key_for_another_tool(t):
    retry(first(t, ABSENT), ABSENT, call=OTHER).result(DONE)


@breaks("round_stays_with_its_request", http=True)
def short_state_on_a_method_that_is_never_retried(t):
    first(t).call("tools/list", {"requestState": "one"}, {"tools": []})


@silent("round_stays_with_its_request")
def answers_fit_the_rounds_of_two_other_tools(t):
    first(first(t, ABSENT), ABSENT, ROOTS, {"name": "locate"})
    retry(t, ABSENT, ANSWER | WHERE, OTHER).result(DONE)


@keeps("round_stays_with_its_request")
def retry_is_repeated_while_another_tool_asks_under_the_same_key(t):
    retry(first(t, "one"), "one").result(DONE)
    retry(first(t, ABSENT, call=OTHER), ABSENT).result(DONE)


@silent("round_stays_with_its_request")
def forgotten_round_may_have_had_the_state_of_another_tool(t):
    first(t)
    for number in range(20):
        first(t, f"state-{number}")
    retry(first(t, call=OTHER)).result(DONE)


@breaks("retry_has_the_requested_inputs", says="who", also=["missing_input_is_asked_for_again"])
@breaks("missing_input_is_asked_for_again", also=["retry_has_the_requested_inputs"])
def input_left_out(t):
    retry(first(t), responses={}).error(-32602)


@keeps("retry_has_the_requested_inputs")
def each_of_two_stateless_rounds_gets_its_answers(t):
    first(first(t, ABSENT, WHO), ABSENT, ROOTS)
    retry(retry(t, ABSENT, WHERE).result(DONE), ABSENT, ANSWER).result(DONE)


@silent("retry_has_the_requested_inputs")
def forgotten_round_may_have_asked_for_less(t):
    first(t)
    for _ in range(20):
        first(t, asked=WHO | ROOTS)
    retry(t).result(DONE)


@keeps("retry_has_the_requested_inputs", also=["roots_capability_declared"])
def input_that_the_client_cannot_give_is_not_owed(t):
    retry(first(t.open(client={"elicitation": {}}), asked=WHO | ROOTS)).result(DONE)


@silent("retry_has_the_requested_inputs")
def round_asked_for_nothing(t):
    retry(first(t, asked=ABSENT), responses=ABSENT).result(DONE)


@silent("retry_has_the_requested_inputs", http=True)
@silent("missing_input_is_asked_for_again", http=True)
def short_retry_without_a_state_may_be_another_clients(t):
    retry(first(t, ABSENT, WHO | ROOTS), ABSENT).error(-32602)


@silent("retry_has_the_requested_inputs", also=["request_has_its_shape"])
@silent("missing_input_is_asked_for_again", also=["request_has_its_shape"])
def inputs_in_an_array_are_a_protocol_error(t):
    retry(first(t), responses=[FILLED]).error(-32602)


@keeps("missing_input_is_asked_for_again")
def asked_again(t):
    need(retry(first(t), responses=ABSENT, deliberate=True), inputRequests=WHO)


@silent("missing_input_is_asked_for_again")
def error_after_a_full_retry(t):
    retry(first(t)).error(-32602)


def short_retry_gets(t, code, status=200):
    retry(first(t), responses={}, deliberate=True).error(code, status=status)


variants(silent("missing_input_is_asked_for_again"), short_retry_gets, -32600, -32601)
variants(silent("missing_input_is_asked_for_again", http=True), short_retry_gets, (-32603, 503))
