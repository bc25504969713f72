"""Traces on either side of the guards on elicitation, sampling and round trips."""

from tests.clauses.asking import (
    CALL,
    DONE,
    FILLED,
    FORM,
    NOVEMBER,
    ONLY_MODERN,
    SAMPLED,
    TEXT,
    need,
    variants,
)
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_elicitation import BOTH, COMPLETE, URL, elicit, form, visit
from tests.clauses.cases_round_trips import ANSWER, WHERE, WHO, first, retry
from tests.clauses.cases_sampling import RESULTS, SHORT, TOOLS, choice, loop, sample
from tests.traces import ABSENT

FITS = "accepted_form_fits_its_schema"
WITH_LISTS = (*NOVEMBER, *ONLY_MODERN)
OTHER = {"name": "other"}
ROOTS = {"where": {"method": "roots/list"}}


def picks(t, colours):
    field = {"type": "array", "items": {"type": "string", "enum": ["red", "blue"]}}
    elicit(t, form(colours=field), {"action": "accept", "content": {"colours": colours}})


def fills(t, name):
    elicit(t, FORM, {"action": "accept", "content": {"name": name}})


variants(keeps(FITS, revisions=WITH_LISTS), picks, ["red"])
variants(breaks(FITS, revisions=WITH_LISTS), picks, ["green"])
variants(
    silent(FITS, revisions=NOVEMBER, also=["result_has_its_shape"]), fills, None, {"a": 1}, [1]
)
variants(silent("elicitation_url_is_https"), visit, "http://app.internal/c", "app://example.com/c")
variants(keeps("elicitation_url_is_valid"), visit, "mailto:help@example.com")


@silent("completion_names_its_elicitation", http=True)
def completion_may_have_overtaken_its_elicitation(t):
    t.open(client=BOTH).request("tools/call", CALL).server_notify(COMPLETE, {"elicitationId": "e1"})
    t.server_request("elicitation/create", URL)


@breaks("completion_names_its_elicitation")
def nothing_overtakes_on_stdio(t):
    t.open(client=BOTH).request("tools/call", CALL).server_notify(COMPLETE, {"elicitationId": "e1"})


@silent("elicitation_has_a_mode")
def client_without_elicitation(t):
    t.open(client={})


@silent("sampling_tools_are_declared")
def sampling_without_tools(t):
    sample(t, None, SAMPLED)


@silent("sampling_tools_are_declared", also=["sampling_capability_declared"])
def undeclared_sampling_is_one_fault(t):
    sample(t, TOOLS, None, {})


@silent("unbalanced_sampling_is_refused")
def balanced_sampling_is_served(t):
    sample(t, loop(("user", RESULTS)), SAMPLED)


@silent(
    "unbalanced_sampling_is_refused",
    also=["tool_uses_have_their_results", "sampling_tools_are_declared"],
)
def client_without_tools_refuses_as_it_likes(t):
    sample(t, SHORT, None, {"sampling": {}}).client_error(-32603)


@silent("required_tool_is_used", also=["sampling_tools_are_declared"])
def client_without_tools_uses_none(t):
    sample(t, choice("required"), SAMPLED, {"sampling": {}})


@silent("required_tool_is_used")
def no_tool_was_on_offer(t):
    sample(t, {"toolChoice": {"mode": "required"}}, SAMPLED)


@keeps("tool_results_stand_alone")
def lone_result_needs_no_array(t):
    use = {"type": "tool_use", "id": "a", "name": "weather", "input": {}}
    turns = (("user", TEXT), ("assistant", use), ("user", RESULTS[0]))
    sample(t, TOOLS | {"messages": [{"role": role, "content": block} for role, block in turns]})


@silent(FITS, revisions=ONLY_MODERN)
def answer_may_be_for_either_of_two_forms(t):
    age = form(name={"type": "integer"})
    first(first(t), asked={"who": {"method": "elicitation/create", "params": age}})
    retry(t).result(DONE)


@silent("request_state_is_returned")
def returned_state_is_older_than_the_recording(t):
    retry(t, "older").result(DONE)


@silent("request_state_is_not_invented")
def answers_are_older_than_the_recording(t):
    retry(t, ABSENT).result(DONE)


@keeps("request_state_is_returned")
def calls_with_other_arguments_have_rounds_of_their_own(t):
    informal = CALL | {"arguments": {"formal": False}}
    retry(first(t), ABSENT, call=informal).result(DONE)
    retry(t).result(DONE)


@silent("request_state_is_returned")
def round_without_a_state_is_answered_beside_one_with(t):
    retry(first(first(t), ABSENT), ABSENT).result(DONE)


@silent("request_state_is_echoed", http=True)
def another_client_answers_other_questions(t):
    first(t, id=1)
    retry(t, "theirs", WHERE, id=2).result(DONE)


@silent("request_state_is_echoed", http=True)
def two_rounds_wait_and_a_third_client_retries(t):
    first(first(t, id=1), "two", id=5)
    retry(t, "theirs", id=2).result(DONE)


@silent("request_state_is_echoed", http=True)
def text_ids_do_not_show_whose_retry_it_is(t):
    retry(first(t, id="a"), "theirs", id="b").result(DONE)


@breaks("retry_has_a_new_id")
def retry_without_a_state_keeps_its_id(t):
    retry(first(t, ABSENT, id=1), ABSENT, id=1).result(DONE)


@silent("retry_has_a_new_id", http=True)
def retry_without_a_state_may_be_another_clients(t):
    retry(first(t, ABSENT, id=1), ABSENT, id=1).result(DONE)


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


@keeps("retry_has_the_requested_inputs")
def each_of_two_stateless_rounds_gets_its_answers(t):
    first(first(t, ABSENT, WHO), ABSENT, ROOTS)
    retry(retry(t, ABSENT, WHERE).result(DONE), ABSENT, ANSWER).result(DONE)


@breaks("input_request_is_of_a_known_kind", says="has no method")
def input_request_without_a_method(t):
    need(t.request("tools/call", CALL), inputRequests={"who": {"params": FORM}})


@silent("input_request_is_of_a_known_kind")
def finished_result_has_a_member_of_that_name(t):
    t.call("tools/call", CALL, DONE | {"inputRequests": {"who": FILLED}})
