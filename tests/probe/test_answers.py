import pytest

from mcp_trace.capture.probe.answers import Answers
from mcp_trace.capture.probe.capabilities import (
    BASIC_CAPABILITIES,
    NO_CAPABILITIES,
    full_capabilities,
    sets_that_forbid,
)
from mcp_trace.protocol.revisions import TRAITS

TASK_KEY = "io.modelcontextprotocol/related-task"
TOOLS = [{"name": "look", "inputSchema": {"type": "object"}}]
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "look"}]}
RESULT = {"type": "tool_result", "toolUseId": "a", "content": []}


def client(revision="2025-11-25", offer=None):
    traits = TRAITS[revision]
    answers = Answers(traits, full_capabilities(traits) if offer is None else offer, "file:///r")

    def ask(method, **params):
        response = answers.response({"id": 1, "method": method, "params": params})
        return response["result"] if "result" in response else response["error"]["code"]

    return ask


def test_what_was_not_offered_is_refused():
    assert client(offer=NO_CAPABILITIES)("roots/list") == -32601
    assert client("2025-03-26")("elicitation/create") == -32601
    assert client("2025-06-18")("elicitation/create", mode="url") == -32602
    assert client(offer=BASIC_CAPABILITIES)("sampling/createMessage", tools=TOOLS) == -32602
    assert client(offer=NO_CAPABILITIES)("ping") == {}


def test_a_form_is_filled_with_its_defaults_and_what_it_requires():
    fields = {"a": {"type": "boolean"}, "b": {"type": "integer", "default": 4}, "c": {}}
    schema = {"type": "object", "properties": fields, "required": ["a"]}
    answer = client()("elicitation/create", requestedSchema=schema)
    assert answer == {"action": "accept", "content": {"a": False, "b": 4}}


def test_a_form_that_no_legal_answer_fits_is_cancelled():
    schema = {"type": "object", "properties": {"a": {"type": "object"}}, "required": ["a"]}
    assert client()("elicitation/create", requestedSchema=schema) == {"action": "cancel"}


def test_a_url_is_declined_and_the_answer_names_its_task():
    meta = {TASK_KEY: {"taskId": "t"}}
    answer = client()("elicitation/create", mode="url", _meta=meta)
    assert answer == {"action": "decline", "_meta": meta}


@pytest.mark.parametrize(
    ("mode", "reason"), [("required", "toolUse"), ("auto", "endTurn"), ("none", "endTurn")]
)
def test_the_model_uses_a_tool_only_when_it_must(mode, reason):
    answer = client()("sampling/createMessage", tools=TOOLS, toolChoice={"mode": mode})
    assert answer["stopReason"] == reason


@pytest.mark.parametrize(
    ("following", "is_refused"),
    [([], True), ([{"content": [RESULT, {"type": "text"}]}], True), ([{"content": RESULT}], False)],
)
def test_a_tools_use_must_be_followed_by_its_result_alone(following, is_refused):
    assert (client()("sampling/createMessage", messages=[USE, *following]) == -32602) == is_refused


def test_a_task_works_and_then_completes():
    ask = client()
    task = ask("sampling/createMessage", task={})["task"]
    named = {"taskId": task["taskId"]}
    assert (task["status"], ask("tasks/get", **named)["status"]) == ("working", "completed")
    assert ask("tasks/result", **named)["_meta"] == {TASK_KEY: named}
    assert ask("tasks/cancel", **named) == ask("tasks/get", taskId="other") == -32602


def test_a_cancelled_task_stays_cancelled():
    ask = client()
    ask("tasks/cancel", taskId=ask("sampling/createMessage", task={})["task"]["taskId"])
    assert [task["status"] for task in ask("tasks/list")["tasks"]] == ["cancelled"]


def test_a_request_is_tried_again_under_each_reduced_set_that_forbids_it():
    assert sets_that_forbid({"method": "ping"}) == []
    assert sets_that_forbid({"method": "roots/list"}) == [NO_CAPABILITIES]
    url = {"method": "elicitation/create", "params": {"mode": "url"}}
    assert sets_that_forbid(url) == [NO_CAPABILITIES, BASIC_CAPABILITIES]
