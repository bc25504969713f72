from tests.clauses.asking import CALL, DONE, need, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_round_trips import ANSWER, OTHER, WHERE, first, retry
from tests.traces import ABSENT


@breaks("request_state_is_echoed")
@silent("request_state_is_echoed", http=True)
def state_changed(t):
    retry(first(t), "ONE")


@breaks("request_state_is_echoed", http=True)
def state_changed_under_the_next_id(t):
    retry(first(t, id=1), "ONE", id=2)


@silent("request_state_is_echoed", http=True)
def overlapping_requests_leave_the_token_of_the_retry_in_doubt(t):
    first(t, id=1).http_request()
    retry(t, "earlier", id=2, headers={"authorization": "Bearer other"}).unnumbered()


@silent("request_state_is_echoed", http=True)
def another_client_brings_a_state_from_before_the_recording(t):
    retry(first(t, id=1), "earlier", id=2, headers={"authorization": "Bearer other"})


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


def second_round(t, state, responses):
    need(retry(first(t)), inputRequests={"where": {"method": "roots/list"}}, requestState=state)
    retry(t, "one", responses)


variants(breaks("request_state_is_echoed"), second_round, ("two", WHERE))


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


@silent("request_state_is_echoed", also=["round_stays_with_its_request"])
def state_of_another_tool_is_one_fault(t):
    retry(first(first(t), "two", call=OTHER), "two")


@breaks("request_state_is_echoed")
def changed_state_is_held_to_the_waiting_round_that_has_one(t):
    retry(first(first(t), ABSENT), "ONE")


@breaks("request_state_is_echoed")
def many_finished_rounds_hide_no_fault(t):
    for number in range(20):
        retry(first(t, f"state-{number}"), f"state-{number}").result(DONE)
    retry(first(t), "ONE")


@breaks("request_state_is_returned")
@breaks("request_state_is_returned", http=True)
def state_dropped(t):
    retry(first(t), ABSENT)


@silent("request_state_is_returned")
@silent("retry_has_the_requested_inputs")
def call_started_afresh(t):
    first(t, id=1).request("tools/call", CALL, id=1)


@silent("request_state_is_returned")
def returned_state_is_older_than_the_recording(t):
    retry(t, "older").result(DONE)


@keeps("request_state_is_returned")
def calls_with_other_arguments_have_rounds_of_their_own(t):
    informal = CALL | {"arguments": {"formal": False}}
    retry(first(t), ABSENT, call=informal).result(DONE)
    retry(t).result(DONE)


@silent("request_state_is_returned")
def round_without_a_state_is_answered_beside_one_with(t):
    retry(first(first(t), ABSENT), ABSENT).result(DONE)


@silent("request_state_is_returned")
def call_without_a_state_answers_no_waiting_question(t):
    retry(first(t), ABSENT, WHERE).result(DONE)


@silent("request_state_is_returned", also=["result_has_its_shape"])
def state_that_was_no_string_is_dropped(t):
    retry(first(t, 7), ABSENT)


@breaks("request_state_is_returned")
def empty_arguments_are_left_out_of_the_retry_along_with_the_state(t):
    retry(first(t, call={"name": "greet", "arguments": {}}), ABSENT, call={"name": "greet"})


@silent("request_state_is_returned")
def retry_with_other_arguments_follows_no_recorded_round(t):
    retry(first(t), ABSENT, call=CALL | {"arguments": {"formal": False}}).result(DONE)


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


variants(breaks("request_state_is_not_invented"), second_round, (ABSENT, WHERE))
variants(silent("request_state_is_not_invented"), second_round, (ABSENT, ANSWER))


@silent("request_state_is_not_invented")
def answers_are_older_than_the_recording(t):
    retry(t, ABSENT).result(DONE)


@silent("request_state_is_not_invented")
def finished_retry_is_sent_again_while_the_same_question_waits(t):
    retry(first(retry(first(t)).result(DONE), ABSENT)).result(DONE)
