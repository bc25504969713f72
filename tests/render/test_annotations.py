from mcp_trace.render import annotations
from mcp_trace.report.model import Location
from tests.render.readers import commands
from tests.render.samples import KEY, MESSAGE, everything, finding, many, report, unreadable


def read(a_report):
    return commands(annotations.render(a_report))


def test_a_finding_is_annotated_on_its_trace_line():
    [(level, properties, message)] = read(report())
    assert level == "error"
    assert properties == {
        "title": f"{KEY} - the client broke a MUST",
        "file": "traces/a.jsonl",
        "line": "8",
    }
    assert message.startswith(f'{MESSAGE}\nSeen at traces/a.jsonl:8\n8 | "method": "PUT"\nFix: ')


def test_the_source_wins_over_the_anchor_and_its_path_is_escaped():
    source, anchor = Location(path="a,b:100%0A.py", line=3), Location(path="ci.yml", line=1)
    found = read(report(findings=[finding(source=source, anchor=anchor), finding(anchor=anchor)]))
    assert [(p["file"], p["line"]) for _, p, _ in found] == [(source.path, "3"), ("ci.yml", "1")]


def test_notices_and_findings_set_aside_get_none():
    titles = [properties["title"].split(" - ")[0] for _, properties, _ in read(everything())]
    assert titles == ["Requirement not met", KEY, "ZZ-001@2025-11-25"]
    assert annotations.render(report("pass")) == ""


def test_the_first_ten_of_each_level_are_kept_and_the_rest_counted():
    found = read(report(findings=many(13) + many(11, severity="warning")))
    assert [level for level, _, _ in found] == ["error"] * 10 + ["warning"] * 10 + ["notice"]
    assert found[9][2].startswith("Fault 9.")
    assert "3 more errors and 1 more warning" in found[-1][2]


def test_exactly_ten_need_no_notice():
    assert len(read(report(findings=many(10)))) == 10


def test_unreadable_traces_leave_room_for_findings():
    traces = [unreadable(f"{n}.jsonl") for n in range(30)]
    found = read(report("incomplete", traces=traces, findings=many(8)))
    assert [p["file"] for _, p, _ in found[4:6]] == ["4.jsonl", "traces/a.jsonl"]
    assert "28 more errors" in found[10][2]


def test_a_failed_gate_always_has_an_error():
    found = read(report(findings=[finding(severity="warning")]))
    assert (found[0][0], found[0][2]) == ("error", "The reason for this fail.")


def test_a_message_is_cut_at_a_whole_character_within_the_runners_limit():
    [(_, _, message)] = commands(annotations.command("error", *["😀" * 999] * 5))
    assert 4095 <= len(message.encode("utf-16-le")) // 2 <= 4096
