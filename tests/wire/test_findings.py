"""What a finding on a shape is about, and where it points."""

from tests.traces import LATEST_STATELESS, Trace, judge


def places(trace):
    return [
        (f.subject.kind, f.subject.name, f.subject.part, f.occurrences[0].pointer, f.count)
        for f in judge(trace).findings
        if f.clauses[0].startswith("WIRE")
    ]


def test_a_listed_thing_keeps_its_finding_when_it_moves_in_the_list():
    bad = {"name": "greet", "arguments": [{"name": "who", "required": "yes"}]}
    t = Trace().open().call("prompts/list", None, {"prompts": [bad, {"name": "other"}]})
    t.call("prompts/list", None, {"prompts": [{"name": "other"}, bad]})
    at = "/result/prompts/0/arguments/0/required"
    assert places(t) == [("prompt", "greet", "arguments/required", at, 2)]


def test_a_result_is_its_tools_but_for_what_an_sdk_writes():
    t = Trace().open()
    t.call("tools/call", {"name": "a"}, {"content": [{"type": "text"}], "_meta": None})
    t.call("tools/call", {"name": "b"}, {"content": [], "_meta": None})
    assert sorted(places(t)) == [
        ("method", "tools/call", "result/_meta", "/result/_meta", 2),
        ("tool", "a", "result/content/text", "/result/content/0/text", 1),
    ]


def test_the_key_of_an_input_request_is_no_part_of_the_thing():
    t = Trace(LATEST_STATELESS).open()
    for key in ("k/1", "k/2"):
        asked = {key: {"method": "roots/list", "params": []}}
        t.call(
            "tools/call", {"name": "a"}, {"resultType": "input_required", "inputRequests": asked}
        )
    at = "/result/inputRequests/k~11/params"
    assert places(t) == [("tool", "a", "result/inputRequests/params", at, 2)]
