"""What findings on the base protocol are charged to, and where they point."""

import json

import pytest

from mcp_trace.checks.members import member_name
from tests.clauses import cases_lifecycle as lifecycle
from tests.clauses import cases_metadata as metadata
from tests.clauses.cases_framing import rewrite
from tests.traces import ABSENT, LATEST_STATELESS, META, Trace, judge


def findings_of(check, trace):
    return [finding for finding in judge(trace).findings if finding.check == check]


def place_of(check, trace):
    ((occurrence,),) = (finding.occurrences for finding in findings_of(check, trace))
    return occurrence


def printing(*lines):
    trace = Trace().open()
    for line in lines:
        trace.server(line, raw=True)
    return trace


@pytest.mark.parametrize(
    ("lines", "prints"),
    [
        (["Took 12 ms", "Took 7 ms"], 1),
        (["Starting", "Ready"], 2),
        (["{", "  port: 3000", "}"], 1),
        (['{"jsonrpc": "2.0", "id": "a', '{"jsonrpc": "2.0", "id": "b'], 1),
    ],
)
def test_each_print_statement_is_one_finding(lines, prints):
    assert len(findings_of("payload_is_a_message", printing(*lines))) == prints


def test_a_later_print_is_no_part_of_an_object_that_was_left_open():
    trace = printing("{", "  port: 3000").call("ping").server("Ready", raw=True)
    assert len(findings_of("payload_is_a_message", trace)) == 2


def test_all_that_a_client_garbles_is_one_finding():
    trace = Trace().open().client("hello", raw=True).client("goodbye", raw=True)
    assert len(findings_of("payload_is_a_message", trace)) == 1


def test_a_garbled_http_body_is_charged_to_the_method():
    trace = Trace(http=True).open().request("tools/list").http_response().server("OK", raw=True)
    (finding,) = findings_of("payload_is_a_message", trace)
    assert str(finding.subject) == "method tools/list"


def test_a_split_message_is_found_at_its_first_line():
    trace = Trace().open().call("ping")
    first = len(trace.events)
    rewrite(trace, lambda payload: json.dumps(payload, indent=2))
    assert place_of("message_is_on_one_line", trace).line == first


@pytest.mark.parametrize(("params", "findings"), [(None, 1), ("all", 2)])
def test_null_params_are_one_habit_whatever_the_method(params, findings):
    trace = Trace().open()
    for method in ("tools/list", "prompts/list"):
        trace.request(method).events[-1]["payload"]["params"] = params
    assert len(findings_of("message_follows_jsonrpc", trace)) == findings


def test_a_missing_confirmation_is_found_at_the_first_request_that_is_no_ping():
    trace = lifecycle.answer_initialize(lifecycle.send_initialize(Trace())).request("ping")
    trace.call("tools/list", result={"tools": []})
    assert place_of("client_sends_initialized", trace).line == 4


@pytest.mark.parametrize(
    ("by", "holder"),
    [
        ("server", "/result/capabilities"),
        ("client", "/params/_meta/io.modelcontextprotocol~1clientCapabilities"),
    ],
)
def test_an_extension_is_found_where_its_party_declares_it(by, holder):
    metadata.declare_extension(trace := Trace(LATEST_STATELESS), "ui", by)
    assert place_of("extension_identifier_is_valid", trace).pointer == f"{holder}/extensions/ui"


@pytest.mark.parametrize(
    ("meta", "pointer"),
    [
        (ABSENT, "/params/_meta"),
        (
            {f"{META}clientCapabilities": ABSENT},
            "/params/_meta/io.modelcontextprotocol~1clientCapabilities",
        ),
    ],
)
def test_missing_metadata_is_pointed_at_as_closely_as_it_can_be(meta, pointer):
    trace = Trace(LATEST_STATELESS).open().request("tools/list", {"_meta": meta})
    assert place_of("request_has_required_meta", trace).pointer == pointer


@pytest.mark.parametrize(
    ("path", "name"),
    [
        (("content", 0, "text"), "content[0].text"),
        (("schema", "$ref"), "schema.$ref"),
        (("properties", "first name"), 'properties["first name"]'),
        (("properties", "größe"), 'properties["größe"]'),
    ],
)
def test_a_member_is_named_as_code_would_reach_it(path, name):
    assert member_name(path) == name


def test_a_long_key_is_cut_short():
    assert len(member_name(("properties", "a" * 1000))) < 120
