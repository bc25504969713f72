"""The core's rules for input requests and tool results hold inside a task of the extension too."""

import pytest

from tests.clauses.cases_extension_tasks import DECLARED, TAG, ask, create, listen, opened, task
from tests.traces import META, Trace, judge

ALL = {"elicitation": {}, "sampling": {}, "roots": {}}
ONLY_TASKS = {"_meta": {f"{META}clientCapabilities": DECLARED}}
LINK = {"mode": "url", "message": "Sign in.", "url": "https://example.com/in"}
PICTURE = {"type": "image", "data": "not base64", "mimeType": "image/png"}


def form(**fields):
    return {"message": "Which?", "requestedSchema": {"type": "object", "properties": fields}}


def sample(**message):
    return {"maxTokens": 9, "messages": [message]}


def asking(method, params, client=ALL, polled_with=None, pushed=False):
    trace = create(opened(Trace("2026-07-28"), DECLARED | client))
    report = task("input_required", inputRequests={"q": {"method": method, "params": params}})
    if pushed:
        return listen(trace).server_notify("notifications/tasks", report | TAG)
    for _ in range(2):
        ask(trace, params=polled_with).result(report)
    return trace


def answering(trace, response, params=None):
    return ask(trace, "tasks/update", {"inputResponses": {"q": response}} | (params or {})).result()


def checks(trace):
    return [finding.check for finding in judge(trace).findings]


@pytest.mark.parametrize("pushed", [False, True])
@pytest.mark.parametrize(
    ("method", "params", "found"),
    [
        ("elicitation/create", form(bed={"type": "string"}), []),
        ("elicitation/create", form(password={"type": "string"}), ["form_asks_for_no_secret"]),
        ("elicitation/create", form(bed={"type": "object"}), ["form_has_a_flat_schema"]),
        ("elicitation/create", form() | {"message": 3}, ["elicitation_has_mode_and_message"]),
        ("elicitation/create", LINK, ["elicitation_mode_is_declared"]),
        ("sampling/createMessage", sample(role="user"), ["prompt_message_has_role_and_content"]),
        (
            "sampling/createMessage",
            sample(role="user", content=PICTURE),
            ["sampling_media_is_encoded"],
        ),
    ],
)
def test_a_question_is_judged_once(method, params, found, pushed):
    assert checks(asking(method, params, pushed=pushed)) == found


def test_the_finding_names_the_tool_that_asked():
    (finding,) = judge(asking("elicitation/create", form(password={"type": "string"}))).findings
    assert (finding.subject.kind, finding.subject.name) == ("tool", "dig")


def test_an_undeclared_capability_is_reported_once():
    assert checks(asking("elicitation/create", form(), {})) == ["task_asks_only_for_declared_input"]


def test_a_mode_that_only_the_poll_declares_is_no_fault():
    wider = {"_meta": {f"{META}clientCapabilities": DECLARED | {"elicitation": {"url": {}}}}}
    assert checks(asking("elicitation/create", LINK, polled_with=wider)) == []


@pytest.mark.parametrize(("bed", "found"), [("a", []), (3, ["accepted_form_fits_its_schema"])])
def test_an_answer_must_fit_the_form(bed, found):
    trace = asking("elicitation/create", form(bed={"type": "string"}))
    assert checks(answering(trace, {"action": "accept", "content": {"bed": bed}})) == found


def test_an_update_need_not_repeat_what_the_call_declared():
    trace = asking("elicitation/create", form())
    assert checks(answering(trace, {"action": "accept", "content": {}}, ONLY_TASKS)) == []


def test_a_misshapen_answer_is_reported_once():
    trace = asking("sampling/createMessage", sample(role="user", content=[]))
    found = checks(answering(trace, {"model": "m", "role": "robot", "content": []}))
    assert found == ["sampled_message_has_role_and_content"]


@pytest.mark.parametrize("pushed", [False, True])
@pytest.mark.parametrize(
    ("outcome", "found"),
    [
        ({"content": [], "structuredContent": {"bed": 1}}, []),
        ({"content": [], "structuredContent": {}}, ["result_fits_output_schema"]),
        ({"content": [PICTURE], "structuredContent": {"bed": 1}}, ["tool_media_is_encoded"]),
    ],
)
def test_the_outcome_of_a_task_is_judged_as_its_tools(outcome, found, pushed):
    schemas = {"inputSchema": {"type": "object"}, "outputSchema": {"required": ["bed"]}}
    trace = opened(Trace("2026-07-28"))
    create(trace.call("tools/list", None, {"tools": [{"name": "dig"} | schemas]}))
    report = task("completed", result=outcome)
    if pushed:
        listen(trace).server_notify("notifications/tasks", report | TAG)
    else:
        ask(trace).result(report)
    assert [(f.check, f.subject.name) for f in judge(trace).findings] == [(c, "dig") for c in found]
