"""What the HTML report holds. `test_html_in_browser.py` tries how it behaves."""

import json
from html.parser import HTMLParser
from pathlib import Path

import pytest

import mcp_trace
from mcp_trace.engine import files
from mcp_trace.engine.steps import step_of
from mcp_trace.render import render
from mcp_trace.trace.events import Event
from tests.action.runner import run_action
from tests.render.samples import finding, occurrence, report
from tests.render.test_hostile_text import WORST, assert_inert, poisoned
from tests.sample_runs import run_cli, session
from tests.traces import Trace


def elements(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: found.append((name, dict(attributes)))
    parser.feed(page)
    return found


def steps(path, clause, **options):
    findings = mcp_trace.validate(path, format="html", **options).findings
    return next(found.context for found in findings if clause in found.clauses)


def outline(payload, pointer):
    event = Event(0, "server-to-client", "stdio", "message", payload=payload)
    return step_of(event, pointer)


@pytest.mark.parametrize("strings", [WORST, WORST[:2], ['"><script>x</script><img onerror="x']])
def test_hostile_text_makes_no_markup(strings):
    page = render(poisoned(strings), "html")
    assert_inert(page)
    found = elements(page)
    assert [name for name, _ in found if name in ("script", "img", "style")] == ["style", "script"]
    for _, attributes in found:
        assert not {"onerror", "src", "style"} & attributes.keys()
        assert attributes.get("href", "#").startswith(("#", "https://modelcontextprotocol.io/"))


def test_the_member_at_fault_is_marked(project):
    [fault] = [step for step in steps("traces/warning.jsonl", "TOOL-006") if step.at_fault]
    assert (fault.sender, fault.label) == ("server", "result #list-1")
    assert [fault.text[index].strip() for index in fault.marked] == ['"name": "bad name",']


def test_a_short_message_is_shown_whole():
    payload = {"id": 1, "result": {"a": [{"b": "x" * 80}, [], None], "": {"c": 1.5}}}
    assert json.loads("\n".join(outline(payload, "/result/a/0/b").text)) == payload


def test_a_long_message_is_cut_around_the_member_at_fault():
    step = outline(
        {"tools": [{"name": f"t{n}", "a/b": n} for n in range(5000)]}, "/tools/4000/a~1b"
    )
    assert len(step.text) < 40
    assert [step.text[index].strip() for index in step.marked] == ['"a/b": 4000']
    assert "… 999 more" in "".join(step.text)


def test_a_missing_member_marks_what_should_hold_it():
    step = outline({"id": 1, "result": {"a": 1}}, "/result/tools")
    assert "".join(step.text[index].strip() for index in step.marked) == '"result": {"a": 1}'


def test_a_distant_request_is_shown_with_its_answer(project):
    trace = Trace("2025-11-25").open().request("tools/list", id="slow")
    for number in range(30):
        trace.request("ping", id=f"p{number}").result({})
    trace.server({"jsonrpc": "2.0", "id": "slow", "result": {"tools": [{"name": "a b"}]}})
    first, second, *_ = steps(trace.write(project / "a.jsonl"), "TOOL-006")
    assert (first.label, second.skipped) == ("tools/list #slow", 53)


def test_another_process_is_no_part_of_the_session(project):
    sessions = [Path(f"traces/{name}.jsonl").read_text() for name in ("sound", "error", "sound")]
    events = [json.loads(line) for line in "".join(sessions).splitlines()]
    lines = (json.dumps(event | {"seq": seq}) for seq, event in enumerate(events))
    Path("a.jsonl").write_text("\n".join(lines))
    assert [step.line for step in steps("a.jsonl", "TRAN-004")] == list(range(6, 12))


def test_a_secret_that_only_a_far_message_names_is_masked(project):
    trace = session("fine").request("tools/call", {"name": "fine"}, id="a")
    trace.result({"content": [], "structuredContent": {"api_key": "my-wombat-9"}})
    for number in range(20):
        trace.request("ping", id=f"p{number}").result({})
    trace.request("tools/call", {"name": "fine"}, id="b")
    trace.result({"content": [{"type": "text", "text": "Use my-wombat-9."}]})
    trace.server("Hello", raw=True).write(project / "a.jsonl")
    page = run_cli("validate", "a.jsonl", "--html", "-").stdout
    assert ("Use [masked]." in page, "wombat" in page) == (True, False)


def test_headers_are_masked(project):
    trace = Trace("2025-11-25", http=True).open().request("tools/list")
    sent = {"Authorization": "Bearer koala", "Cookie": "a=koala", "X-Key": "koala"}
    trace.events[-2] |= {"method": "PUT", "target": "/mcp?k=koala"}
    trace.events[-2]["headers"] |= sent
    trace.write(project / "a.jsonl")
    page = run_cli("validate", "a.jsonl", "--html", "-").stdout
    assert ("HTTP PUT" in page, "koala" in page) == (True, False)


def test_standard_input_and_several_jobs_give_messages_too(project):
    piped = run_cli("validate", "-", "--html", "-", input=Path("traces/error.jsonl").read_text())
    assert "tools/list #list-1" in piped.stdout
    one, two = (run_cli("validate", "traces", "--html", "-", "--jobs", n).stdout for n in (1, 2))
    assert (one, "not at hand" in one) == (two, False)


def test_a_run_without_html_reads_each_trace_once(project, monkeypatch):
    read, calls = files.read_events, []
    monkeypatch.setattr(files, "read_events", lambda *a, **k: calls.append(a) or read(*a, **k))
    [found] = mcp_trace.validate("traces/error.jsonl", json="a.json").findings
    assert (len(calls), found.context) == (1, [])


@pytest.mark.parametrize("job_wrote_html", [False, True])
def test_merge_has_the_messages_that_a_job_kept(project, job_wrote_html):
    mcp_trace.validate("traces", json="a.json", html="a.html" if job_wrote_html else None)
    page = run_cli("merge", "a.json", "--html", "-").stdout
    assert "Listening on port 80" in page
    assert ("not at hand" not in page) == ("tools/list #list-1" in page) == job_wrote_html


def test_contract_changes_are_listed(project):
    session("kept", "gone").write(project / "old.jsonl")
    session("kept").write(project / "new.jsonl")
    page = run_cli("validate", "new.jsonl", "--contract", "old.jsonl", "--html", "-").stdout
    assert "1 breaking change" in page.partition('id="changes"')[2]


def test_the_test_is_named():
    found = finding(occurrences=[occurrence(test="test_a")])
    assert "<code>test_a</code>" in render(report(findings=[found]), "html")


def test_backticks_from_a_trace_stay():
    page = render(report(findings=[finding(message='`name` is "a `b`".')]), "html")
    assert "<code>name</code> is &quot;a `b`&quot;." in page


def test_the_action_writes_each_file_that_is_asked_for_and_names_it(project):
    names = {"html-file": "a.html", "codequality-file": "a.json", "badge-file": "a.svg"}
    inputs = {name.replace("-", "_"): path for name, path in names.items()}
    done = run_action(project, traces="traces", compact="true", **inputs)
    assert done.outputs.items() >= names.items()
    assert "tools/list #list-1" in Path("a.html").read_text("utf-8")
    assert "Not observed" not in Path("mcp-trace.junit.xml").read_text("utf-8")
    # A wrong input must not leave an earlier run's verdict in place.
    run_action(project, traces="traces", party="nobody", **inputs)
    assert ">incomplete<" in Path("a.svg").read_text("utf-8")
