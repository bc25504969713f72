"""What counts as evidence: pages, revisions, several servers, and lists that change."""

import pytest

from mcp_trace.protocol.revisions import REVISIONS
from tests.contract.support import (
    FAILED,
    TEXT,
    calling,
    classes,
    compared,
    listing,
    named,
    serving,
    tool,
)
from tests.traces import INFO, LATEST_STATELESS, META, Trace

A, B, C = tool("a"), tool("b"), tool("c")
CHANGED = "notifications/tools/list_changed"
OUTPUT = {"outputSchema": {"type": "object", "required": ["n"]}}
READ_ONLY = {"annotations": {"readOnlyHint": True}}


@pytest.mark.parametrize("http", [False, True])
@pytest.mark.parametrize("revision", REVISIONS[1:])
def test_a_removal_is_found_under_every_revision_and_transport(folder, revision, http):
    before, after = (serving(*tools, revision=revision, http=http) for tools in ([A, B], [A]))
    report = compared(folder, before, after)
    assert (classes(report), report.exit_code) == ({"tool b": "breaking"}, 1)


def test_pages_add_up_to_a_list(folder):
    after = listing(listing(serving(), A, then="2"), C, cursor="2")
    assert classes(compared(folder, serving(A, B, C), after)) == {"tool b": "breaking"}


@pytest.mark.parametrize(
    "after",
    [
        serving,
        lambda: listing(serving(), A, then="2"),
        lambda: listing(serving(), A, cursor="2"),
        lambda: listing(listing(serving(), A, then="2"), C, cursor="3"),
        lambda: listing(listing(serving(), A, then="2").server_notify(CHANGED), C, cursor="2"),
        lambda: listing(serving(), A, {"description": "It has no name."}),
        lambda: serving().request("tools/list").error(-32603),
    ],
    ids=["unasked", "first", "last", "gap", "changed midway", "nameless item", "failed"],
)
def test_a_list_that_was_not_read_whole_removes_nothing_and_says_so(folder, after):
    report = compared(folder, serving(A, B, C), after())
    assert report.changes == []
    assert any("tools" in sentence for sentence in report.contract.not_compared)


def test_what_a_partial_list_shows_is_compared(folder):
    after = listing(serving(), tool("a", "x", x=TEXT), then="2")
    assert classes(compared(folder, serving(A, B), after)) == {"tool a": "breaking"}


def test_a_tool_that_came_later_in_the_session_is_not_missed_without_its_trigger(folder):
    before = listing(serving(A).server_notify(CHANGED), A, B)
    report = compared(folder, before, serving(A))
    assert report.changes == []
    assert "`b`" in report.contract.not_compared[0]


def test_a_tool_that_every_reading_had_is_removed_though_the_list_changes(folder):
    before = listing(serving(A, C).server_notify(CHANGED), A, B, C)
    after = listing(serving(A).server_notify(CHANGED), A, B)
    assert classes(compared(folder, before, after)) == {"tool c": "breaking"}


def test_a_tool_that_now_comes_only_later_is_risky(folder):
    after = listing(serving(A).server_notify(CHANGED), A, B)
    assert classes(compared(folder, serving(A, B), after)) == {"tool b": "risky"}


def test_a_definition_that_varies_in_the_same_way_is_no_change(folder):
    def varying():
        return listing(serving(A).server_notify(CHANGED), tool("a", "x", x=TEXT))

    assert compared(folder, varying(), varying()).changes == []


def test_lists_that_are_tailored_to_the_revision_are_compared_like_with_like(folder):
    before = [serving(A | OUTPUT | READ_ONLY, B), serving(A, revision="2024-11-05")]
    report = compared(folder, before, serving(A, revision="2024-11-05"))
    assert report.changes == []
    assert "2025-11-25" in report.contract.not_compared[0]


def test_a_change_under_every_revision_is_told_once(folder):
    before, after = ([serving(*ts, revision=r) for r in REVISIONS] for ts in ([A, B], [A]))
    report = compared(folder, before, after)
    assert [change["message"] for change in report.changes] == ["Tool `b`: it is gone."]


def test_a_change_under_one_revision_names_it(folder):
    before = [serving(A, B), serving(A, B, revision="2025-06-18")]
    after = [serving(A, B), serving(A, revision="2025-06-18")]
    (change,) = compared(folder, before, after).changes
    assert change["message"] == "Tool `b`: under 2025-06-18, it is gone."


def test_with_no_revision_in_common_only_what_both_define_is_compared(folder):
    before = serving(A | OUTPUT | READ_ONLY, B, capabilities={"tools": {}, "tasks": {"list": {}}})
    after = serving(A, revision="2024-11-05", capabilities={"tools": {}})
    assert classes(compared(folder, before, after)) == {"tool b": "breaking"}


def refusing(method, code, **members):
    if method == "initialize":
        params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": INFO}
        return Trace("2025-06-18").request(method, params, **members).error(code)
    data = {"supported": ["2025-11-25"], "requested": LATEST_STATELESS}
    return Trace(LATEST_STATELESS).request(method, **members).error(code, data=data)


@pytest.mark.parametrize(
    ("method", "code", "lost"),
    [
        ("initialize", -32602, "2025-06-18"),
        ("server/discover", -32601, LATEST_STATELESS),
        ("tools/list", -32022, LATEST_STATELESS),
        ("initialize", -32603, None),
    ],
)
def test_a_refused_revision_breaks(folder, method, code, lost):
    before = [serving(A, revision=r) for r in ("2025-06-18", "2025-11-25", LATEST_STATELESS)]
    report = compared(folder, before, [serving(A), refusing(method, code)])
    assert classes(report) == ({f"revision {lost}": "breaking"} if lost else {})


def test_a_deliberate_fault_shows_nothing(folder):
    before = [serving(A), serving(A, revision="2025-06-18")]
    after = [serving(A), refusing("initialize", -32602, deliberate=True)]
    assert compared(folder, before, after).changes == []


@pytest.mark.parametrize("revision", ["2025-11-25", LATEST_STATELESS])
def test_servers_are_kept_apart(folder, revision):
    def both(first, second):
        tools = {"first": first, "second": second}
        return [named(name, serving(*ts, revision=revision)) for name, ts in tools.items()]

    report = compared(folder, both([A, B], [A]), both([A], [A, B]))
    assert [(c["server"], c["subject"], c["class"]) for c in report.changes] == [
        ("first", "tool b", "breaking"),
        ("second", "tool b", "safe"),
    ]


def test_a_server_that_the_traces_lack_is_not_removed(folder):
    before = [named("first", serving(A)), named("second", serving(B))]
    report = compared(folder, before, named("first", serving(A)))
    assert (report.changes, report.verdict) == ([], "pass")
    assert report.contract.not_compared == ["Server `second`: the traces do not show it."]


def test_a_contract_for_other_servers_is_an_error(folder):
    before = [named("first", serving(A)), named("second", serving(B))]
    report = compared(folder, before, named("third", serving(C)))
    assert report.exit_code == 2
    assert "the contract is for first, second, and the traces show third" in report.reason


def test_a_lone_server_may_change_its_name(folder):
    report = compared(folder, named("old", serving(A, B)), named("new", serving(A)))
    assert classes(report) == {"tool b": "breaking"}


@pytest.mark.parametrize(
    "new",
    [
        tool("find", "q", description="Searches.", q=TEXT),
        tool("searchNotes", description="Other words."),
        tool("notes_search_notes", "q", description="Searches.", q=TEXT),
    ],
    ids=lambda new: new["name"],
)
def test_a_likely_rename_is_one_finding(folder, new):
    before = serving(tool("search_notes", "q", description="Searches.", q=TEXT))
    report = compared(folder, before, serving(new, C), fail_on_change="any")
    assert [finding.message for finding in report.findings if finding.subject.name != "c"] == [
        f"Tool `search_notes`: it is gone, probably renamed to `{new['name']}`."
    ]


def test_an_unrelated_tool_is_no_rename(folder):
    report = compared(
        folder, serving(tool("get", "id", id=TEXT)), serving(tool("pin", "id", id=TEXT))
    )
    assert report.changes[0]["message"] == "Tool `get`: it is gone."


@pytest.mark.parametrize(("argument", "expected"), [("x", {"tool a": "breaking"}), (5, {})])
def test_a_failed_call_is_judged_by_the_list_of_another_trace(folder, argument, expected):
    defined = tool("a", "x", x=TEXT)
    after = [serving(defined), calling(serving(), "a", FAILED, x=argument)]
    assert classes(compared(folder, calling(serving(defined), "a", x="x"), after)) == expected


def test_one_success_in_any_trace_is_enough(folder):
    after = [calling(serving(A), "a", FAILED), calling(serving(), "a")]
    assert compared(folder, calling(serving(A), "a"), after).changes == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({}, {"annotations": {"destructiveHint": True, "openWorldHint": True}}, None),
        (READ_ONLY, {"annotations": {"readOnlyHint": True, "destructiveHint": True}}, None),
        ({"annotations": {"idempotentHint": True}}, READ_ONLY, "safe"),
        ({"annotations": {"openWorldHint": False}}, {}, "risky"),
        ({"annotations": {"title": "A"}}, {"title": "A"}, None),
        ({}, {"execution": {"taskSupport": "forbidden"}}, None),
        ({}, {"execution": {"taskSupport": "optional"}}, "safe"),
        ({}, {"execution": {"taskSupport": "required"}}, "breaking"),
        ({"_meta": {f"{META}x": 1}}, {"icons": [{"src": "https://example.com/a.png"}]}, None),
    ],
)
def test_hints_count_by_their_effect(folder, before, after, expected):
    assert (
        classes(compared(folder, serving(A | before), serving(A | after))).get("tool a") == expected
    )


def test_dropping_a_capability_that_servers_do_not_have_is_only_risky(folder):
    before = serving(A, capabilities={"tools": {}, "elicitation": {}})
    after = serving(A, capabilities={"tools": {}})
    assert classes(compared(folder, before, after)) == {"capability elicitation": "risky"}


def test_an_empty_experimental_capability_is_no_capability(folder):
    before = serving(A, capabilities={"tools": {"listChanged": False}, "experimental": {}})
    assert compared(folder, before, serving(A, capabilities={"tools": {}})).changes == []


@pytest.mark.parametrize(
    ("uri", "expected"),
    [("db://rows/1", "risky"), ("db://rows/1/cells", "breaking")],
)
def test_a_resource_is_gone_unless_a_template_covers_it(folder, uri, expected):
    assert classes(compared(folder, offering(uri), offering())) == {f"resource {uri}": expected}


def test_resources_that_differ_only_in_a_masked_query_are_counted(folder):
    report = compared(folder, offering("db://t?n=a", "db://t?n=b"), offering("db://t?n=a"))
    assert classes(report) == {"resource db://t?n=[masked]": "risky"}


def offering(*uris):
    session = serving(capabilities={"resources": {}})
    resources = [{"uri": uri, "name": uri[-1]} for uri in uris]
    session.call("resources/list", None, {"resources": resources})
    templates = [{"uriTemplate": "db://rows/{id}", "name": "row"}]
    return session.call("resources/templates/list", None, {"resourceTemplates": templates})


@pytest.mark.parametrize("revision", ["2025-11-25", LATEST_STATELESS])
def test_a_name_that_fastmcp_makes_up_at_each_start_is_one_server(folder, revision):
    def started(suffixes, *tools):
        return [named(f"FastMCP-{end}", serving(*tools, revision=revision)) for end in suffixes]

    report = compared(folder, started(["24c9", "2e45"], A, B), started(["955d", "e72c"], A))
    assert [(c["server"], c["subject"]) for c in report.changes] == [("FastMCP", "tool b")]
    assert report.contract.not_compared == []


def test_an_empty_cursor_that_leads_only_to_itself_ends_the_list(folder):
    page = {"tools": [A], "nextCursor": ""}
    after = serving().call("tools/list", None, page).call("tools/list", {"cursor": ""}, page)
    assert classes(compared(folder, serving(A, B), after)) == {"tool b": "breaking"}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("logs://app/2026-03-04", "logs://app/2026-03-05", "risky"),
        ("shot://1767139200123.png", "shot://1767139200999.png", "risky"),
        ("ui://board-3f9a1c2b.html", "ui://board-77aa01ef.html", "risky"),
        ("file:///home/me/app/README.md", "file:///home/runner/work/app/README.md", "risky"),
        ("file:///app/README.md", "file:///app/INDEX.md", "breaking"),
        ("logs://app/2026-03-04", "logs://web/2026-03-04", "breaking"),
        ("docs://v1/index", "docs://v2/index", "breaking"),
    ],
)
def test_a_uri_that_varies_with_the_day_build_or_machine_is_only_risky(folder, old, new, expected):
    before, after = (
        serving().call("resources/list", None, {"resources": [{"uri": uri, "name": "x"}]})
        for uri in (old, new)
    )
    assert classes(compared(folder, before, after))[f"resource {old}"] == expected


def test_several_servers_may_change_their_names_at_once(folder):
    before = [named("one 1.0", serving(A)), named("two 1.0", serving(B, C, tool("d")))]
    after = [named("one 1.1", serving(A)), named("two 1.1", serving(B, C))]
    assert classes(compared(folder, before, after)) == {"tool d": "breaking"}


def test_the_report_says_when_two_servers_may_share_a_name(folder):
    report = compared(folder, [serving(A, C), serving(B)], [serving(A), serving(B)])
    assert classes(report) == {"tool c": "risky"}
    assert "give each its own" in report.contract.not_compared[0]
