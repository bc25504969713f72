"""A member of the wrong type, in a task or in what a server asks, is its sender's fault alone."""

import copy

import pytest

from mcp_trace.trace.events import TO_SERVER
from tests.clauses import cases_elicitation as elicitation
from tests.clauses import cases_roots as roots
from tests.clauses import cases_round_trips as round_trips
from tests.clauses import cases_sampling as sampling
from tests.clauses import cases_tasks as tasks
from tests.clauses import cases_tasks_association as association
from tests.clauses import cases_url_mode as url_mode
from tests.clauses.asking import DONE, FILLED, FORM, SAMPLED
from tests.traces import LATEST_STATELESS, Trace, faults, judge

NOVEMBER = "2025-11-25"
ID, RELATED = tasks.ID, tasks.RELATED
OF_TYPE = ("response_has_result_object", "progress_token_is_string_or_integer")
WRONG = [{}]
"""No member that these tests change takes an array of empty objects."""


def with_member(trace, index, path, value):
    events = copy.deepcopy(trace.events)
    holder = events[index]["payload"]
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    return events


def paths_in(value, path=()):
    if type(value) in (dict, list):
        for step, member in value.items() if type(value) is dict else enumerate(value):
            yield (*path, step)
            yield from paths_in(member, (*path, step))


def cancelled_and_listed(t):
    return tasks.cancelled(t).call("tasks/list", result={"tasks": [tasks.task("cancelled")]})


@pytest.mark.parametrize(
    ("build", "revision"),
    [
        (tasks.whole_life, NOVEMBER),
        (cancelled_and_listed, NOVEMBER),
        (association.input_is_given, NOVEMBER),
        (url_mode.required_and_completed, NOVEMBER),
        (roots.announced_first, NOVEMBER),
        (elicitation.form_is_filled_in, NOVEMBER),
        (sampling.balanced_sampling_is_served, LATEST_STATELESS),
        (round_trips.two_rounds, LATEST_STATELESS),
    ],
)
def test_no_member_crashes_a_check(build, revision):
    build(trace := Trace(revision))
    for index, event in enumerate(trace.events):
        for path in paths_in(event["payload"]):
            if path[0] in ("params", "result", "error"):
                report = judge(with_member(trace, index, path, WRONG))
                assert [error for error in report.errors if "crashed" in error] == [], (index, path)


def delivered(t):
    return tasks.started(t).call("tasks/result", ID, DONE | RELATED)


def tool_loop(t):
    return sampling.sample(t, sampling.BALANCED)


@pytest.mark.parametrize(
    ("build", "index", "path"),
    [
        (delivered, -1, ["result"]),
        (lambda t: tasks.poll(delivered(t), "completed"), -1, ["result", "status"]),
        (lambda t: tasks.poll(tasks.poll(tasks.started(t), "completed")), -1, ["result", "status"]),
        (tasks.started, -1, ["result", "task"]),
        (tasks.started, -1, ["result", "task", "status"]),
        (tasks.cancelled, -1, ["result", "status"]),
        (lambda t: tasks.poll(cancelled_and_listed(t), "cancelled"), -3, ["result"]),
        (lambda t: tasks.progress(tasks.started(t)), -3, ["params", "_meta", "progressToken"]),
        (lambda t: tasks.progress(tasks.started(t)), -1, ["params", "progressToken"]),
        (lambda t: elicitation.elicit(t, FORM, FILLED), -2, ["result", "content"]),
        (lambda t: sampling.sample(t, sampling.choice("required"), SAMPLED), -2, ["result"]),
        (tool_loop, -1, ["params", "messages", 1, "content", 0, "id"]),
        (tool_loop, -1, ["params", "messages", 2, "content", 0, "toolUseId"]),
    ],
)
def test_a_misshapen_member_is_only_a_fault_of_shape(build, index, path):
    events = with_member(build(Trace(NOVEMBER)), index, path, WRONG)
    sender = "client" if events[index]["direction"] == TO_SERVER else "server"
    ((check, party, line),) = faults(judge(events))
    assert (party, line) == (sender, events[index]["seq"] + 1)
    assert check.endswith("_has_its_shape") or check in OF_TYPE
