"""How a file is split into sessions, and which revision each is judged under."""

from uuid import NAMESPACE_URL, uuid5

import pytest

from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from tests.traces import ABSENT, INFO, LATEST_STATELESS, META, Trace, faults, judge, outcome

both_transports = pytest.mark.parametrize("http", [False, True], ids=["stdio", "http"])


def joined(*traces):
    events = []
    for number, trace in enumerate(traces):
        for event in trace.events:
            moved = {"exchange": event["exchange"] + 1000 * number} if "exchange" in event else {}
            events.append(event | moved | {"seq": len(events)})
    return events


def hello(version):
    return {"protocolVersion": version, "capabilities": {}, "clientInfo": INFO}


def welcome(version):
    return {"protocolVersion": version, "capabilities": {}, "serverInfo": INFO}


def refused_probe(http):
    return Trace(LATEST_STATELESS, http).request("server/discover").error(-32601, status=400)


@both_transports
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_session_is_judged_under_its_revision(revision, http):
    report = judge(Trace(revision, http).open().call("tools/list", result={"tools": []}))
    assert (report.traces[0].revisions, report.traces[0].agreed) == ([revision], [revision])
    assert (report.traces[0].sessions, report.verdict, faults(report)) == (1, "pass", [])
    assert {row.revision for row in report.clauses} == {revision}


@both_transports
def test_the_servers_answer_outranks_the_clients_proposal(http):
    trace = Trace(http=http).call("initialize", hello("2025-11-25"), welcome("2025-03-26"))
    assert judge(trace).traces[0].revisions == ["2025-03-26"]


@both_transports
def test_with_no_answer_the_requested_revision_holds(http):
    found = judge(Trace(http=http).request("initialize", hello("2025-06-18"))).traces[0]
    assert (found.revisions, found.agreed, found.sessions) == (["2025-06-18"], [], 1)


@both_transports
@pytest.mark.parametrize("forced", [None, "2025-11-25"])
def test_a_refused_probe_before_a_fallback_is_set_aside(http, forced):
    report = judge(joined(refused_probe(http), Trace(http=http).open()), forced)
    assert (report.traces[0].revisions, report.traces[0].sessions) == (["2025-11-25"], 1)
    assert faults(report) == []


@pytest.mark.parametrize("after", [1, 2, 3])
def test_a_late_answer_to_the_probe_is_no_fault(after):
    probe = Trace(LATEST_STATELESS).request("server/discover", id="probe").error(-32601).events
    session = Trace().open().events
    events = [probe[0], *session[:after], probe[1], *session[after:]]
    assert faults(judge([event | {"seq": n} for n, event in enumerate(events)])) == []


def test_junk_outlives_a_probe_that_is_set_aside():
    probe = (
        Trace(LATEST_STATELESS)
        .request("server/discover")
        .server("Starting up", raw=True)
        .error(-32601)
    )
    assert outcome(judge(joined(probe, Trace().open())), "TRAN-004") == "fail"


def test_junk_before_the_first_request_belongs_to_the_modern_session():
    report = judge(Trace(LATEST_STATELESS).server("Starting up", raw=True).open())
    assert (report.traces[0].sessions, outcome(report, "TRAN-117")) == (1, "fail")


@both_transports
def test_only_the_user_knows_that_a_server_that_refuses_discovery_means_to_be_modern(http):
    report = judge(refused_probe(http))
    assert (faults(report), report.traces[0].agreed) == ([], [])
    assert f"--revision {LATEST_STATELESS}" in report.traces[0].notes[0]
    assert judge(refused_probe(http), parties=("server",)).exit_code == 2
    assert outcome(judge(refused_probe(http), LATEST_STATELESS), "DISC-001") == "fail"


@both_transports
def test_error_32022_is_evidence_of_the_modern_revision(http):
    trace = Trace(http=http).request("initialize", hello("2025-11-25"))
    trace.error(
        -32022, data={"supported": [LATEST_STATELESS], "requested": "2025-11-25"}, status=400
    )
    assert judge(trace).traces[0].revisions == [LATEST_STATELESS]


@both_transports
def test_a_request_with_no_version_is_judged_like_the_traffic_around_it(http):
    trace = (
        Trace(LATEST_STATELESS, http)
        .request("tools/list", {"_meta": ABSENT})
        .error(-32602, status=400)
    )
    report = judge(trace.open())
    assert (report.traces[0].revisions, outcome(report, "BASE-030")) == ([LATEST_STATELESS], "fail")


@both_transports
def test_an_unknown_agreed_revision_asks_for_the_flag(http):
    trace = Trace(http=http).call("initialize", hello("2025-11-25"), welcome("2031-01-01"))
    report = judge(trace)
    assert (report.exit_code, report.verdict) == (2, "incomplete")
    assert "2031-01-01" in report.traces[0].error
    assert "--revision" in report.traces[0].error
    assert judge(trace, "2025-11-25").traces[0].revisions == ["2025-11-25"]


@both_transports
def test_an_answer_that_is_no_revision_is_a_fault_under_the_requested_one(http):
    report = judge(Trace(http=http).call("initialize", hello("2025-11-25"), welcome("1.0")))
    assert (report.exit_code, outcome(report, "LIFE-006", "2025-11-25")) == (1, "fail")


def test_an_answer_under_the_wrong_id_still_names_the_revision():
    trace = Trace().request("initialize", hello("2025-11-25"), id="a")
    report = judge(trace.result(welcome("2024-11-05"), id=0))
    assert (report.traces[0].revisions, outcome(report, "BASE-004")) == (["2024-11-05"], "fail")


@pytest.mark.parametrize(
    ("http", "code", "text"),
    [
        (True, -32000, "Bad Request: No valid session ID provided"),
        (True, -32000, "Bad Request: Unsupported protocol version: 2026-07-28"),
        (False, -32002, "Server not initialized"),
    ],
)
def test_a_server_that_wants_a_handshake_is_not_held_to_the_modern_revision(http, code, text):
    trace = Trace(LATEST_STATELESS, http).request("tools/list").error(code, text, status=400)
    assert faults(judge(trace)) == []
    assert faults(judge(trace, LATEST_STATELESS)) != []


def test_a_modern_session_on_an_unknown_revision_asks_for_the_flag():
    future = {"_meta": {f"{META}protocolVersion": "2031-01-01"}}
    report = judge(Trace(LATEST_STATELESS).call("tools/list", future, {"tools": []}))
    assert (report.exit_code, report.traces[0].revisions) == (2, [])


def test_no_evidence_asks_for_the_flag():
    report = judge(Trace().call("ping"))
    assert report.exit_code == 2
    assert report.traces[0].error.startswith("trace.jsonl:1: ")
    assert "--revision" in report.traces[0].error


@pytest.mark.parametrize("forced", REVISIONS)
def test_the_flag_overrides_all_evidence(forced):
    events = joined(Trace("2025-06-18").open(), Trace(LATEST_STATELESS).open())
    assert judge(events, forced).traces[0].revisions == [forced]


@both_transports
def test_sessions_in_turn_are_judged_apart(http):
    sessions = [
        Trace(revision, http).open(session_id=str(uuid5(NAMESPACE_URL, revision)))
        for revision in (*HANDSHAKE_REVISIONS, *STATELESS_REVISIONS)
    ]
    for session in sessions:
        session.call("tools/list", result={"tools": []})
    report = judge(joined(*sessions))
    assert (report.traces[0].sessions, report.traces[0].revisions) == (
        len(sessions),
        list(REVISIONS),
    )
    assert faults(report) == []


def test_a_restarted_process_is_a_new_session():
    first = Trace(LATEST_STATELESS).open().request("tools/list", id=7).close("client").close()
    second = Trace(LATEST_STATELESS).open().request("tools/list", id=7).result({"tools": []})
    report = judge(joined(first, second))
    assert (report.traces[0].sessions, faults(report)) == (2, [])


def test_both_eras_on_one_process_are_two_sessions():
    legacy, modern = Trace().open(), Trace(LATEST_STATELESS)
    modern.request("tools/list", id="m").result({"tools": []})
    legacy.request("tools/list", id="l").result({"tools": []})
    events = [*legacy.events[:3], modern.events[0], *legacy.events[3:], modern.events[1]]
    report = judge([event | {"seq": n} for n, event in enumerate(events)])
    assert (report.traces[0].revisions, faults(report)) == (["2025-11-25", LATEST_STATELESS], [])


def test_an_http_recording_that_starts_in_mid_flow_goes_by_the_version_header():
    events = Trace("2025-06-18", http=True).open().call("ping").events[7:]
    report = judge(events)
    assert (report.traces[0].revisions, faults(report)) == (["2025-06-18"], [])


def test_what_a_recording_lacks_is_said_and_never_failed():
    trace = Trace().open().result({}, id=99)
    assert faults(judge(trace))
    trace.events[-1]["lacks"] = ["events"]
    report = judge(trace)
    assert faults(report) == []
    assert "did not keep every event" in report.traces[0].notes[0]


def test_a_legacy_server_that_answers_any_method_with_an_empty_result_is_not_modern():
    probe = Trace(LATEST_STATELESS).request("server/discover", id="probe")
    probe.server({"jsonrpc": "2.0", "id": "probe", "result": {}})
    report = judge(joined(probe, Trace().open()))
    assert (report.traces[0].revisions, faults(report)) == (["2025-11-25"], [])


@pytest.mark.parametrize("forced", [None, "2025-06-18"])
def test_the_servers_side_alone_goes_by_its_initialize_result(forced):
    events = Trace("2025-06-18").open().call("ping").events
    report = judge([event for event in events if event["direction"] == "server-to-client"], forced)
    assert (report.traces[0].revisions, report.exit_code, faults(report)) == (["2025-06-18"], 0, [])


def test_capabilities_in_the_metadata_show_the_modern_revision():
    trace = Trace(LATEST_STATELESS).request(
        "tools/list", {"_meta": {f"{META}protocolVersion": ABSENT}}
    )
    assert faults(judge(trace.error(-32602))) == [("request_has_required_meta", "client", 1)]
