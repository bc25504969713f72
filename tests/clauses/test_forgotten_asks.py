"""What was dropped from a bounded memory of rounds, tasks or elicitations convicts nobody."""

from tests.clauses.asking import CALL, DONE
from tests.clauses.cases_elicitation import URL
from tests.clauses.cases_round_trips import OTHER, first, retry
from tests.clauses.cases_tasks import AS_TASK, ID, poll, started, task
from tests.clauses.cases_url_mode import COMPLETE, requires
from tests.traces import LATEST_STATELESS, Trace, faults, judge

MORE_THAN_KEPT = range(10_001)


def test_a_forgotten_round_may_have_had_the_same_state_as_another_tools():
    trace = first(Trace(LATEST_STATELESS))
    for number in range(1001):
        first(trace, f"state-{number}", call=CALL | {"arguments": {"number": number}})
    assert faults(judge(retry(first(trace, call=OTHER)).result(DONE))) == []


def test_a_forgotten_task_is_not_an_unknown_one():
    tasks = [task(), *(task(taskId=f"task-{number}") for number in MORE_THAN_KEPT)]
    trace = started(Trace()).call("tasks/list", result={"tasks": tasks})
    assert faults(judge(trace.request("tasks/get", ID, deliberate=True).result(task()))) == []


def test_a_forgotten_elicitation_may_be_completed():
    trace = requires(Trace(), [URL | {"elicitationId": f"e{number}"} for number in MORE_THAN_KEPT])
    assert faults(judge(trace.server_notify(COMPLETE, {"elicitationId": "e0"}))) == []


def test_the_token_of_an_ended_task_may_be_that_of_one_call_in_a_crowd():
    trace = poll(started(Trace()), "completed")
    for _ in range(100):
        trace.request("tools/call", CALL)
    trace.request("tools/call", CALL | {"_meta": AS_TASK["_meta"]})
    trace.server_notify("notifications/progress", {"progressToken": "p", "progress": 1})
    assert faults(judge(trace)) == []
