"""What the cases do not assert: whether a finding is only a notice, and what it names."""

import pytest

from tests.clauses import cases_auth_server as auth
from tests.clauses import cases_cancellation as cancellation
from tests.clauses import cases_capabilities as capabilities
from tests.clauses import cases_content as content
from tests.clauses import cases_tool_results as tools
from tests.clauses.cases_auth_tokens import lacks_scope
from tests.clauses.cases_elicitation import elicit, form
from tests.clauses.cases_json_schema import taking
from tests.clauses.cases_progress import DONE, report, work
from tests.clauses.cases_prompts import complete, listed
from tests.clauses.cases_resources import read, resources, templates
from tests.clauses.cases_tool_results import returning, structured
from tests.traces import LATEST_STATELESS, Trace, judge

NOVEMBER, JUNE = "2025-11-25", "2025-06-18"


def finding_of(check, trace):
    (finding,) = (finding for finding in judge(trace).findings if finding.check == check)
    return finding


def is_notice(check, trace):
    return finding_of(check, trace).severity == "notice"


@pytest.mark.parametrize(
    ("revision", "blocks", "notice"),
    [
        (LATEST_STATELESS, [tools.WORDS], True),
        (LATEST_STATELESS, [], False),
        (NOVEMBER, [tools.WORDS], False),
    ],
)
def test_a_summary_may_stand_for_the_copy_only_where_the_text_shows_one(revision, blocks, notice):
    tools.returns(trace := Trace(revision), {"sum": 3}, *blocks)
    assert is_notice("structured_content_has_a_text_copy", trace) == notice


@pytest.mark.parametrize(
    ("revision", "parameter", "notice"),
    [
        (JUNE, {"required": True}, True),
        (JUNE, {"type": "any"}, True),
        (JUNE, {"required": "n"}, False),
        (JUNE, {"minimum": True}, False),
        (NOVEMBER, {"required": True}, False),
    ],
)
def test_draft_3_is_excused_only_where_no_dialect_is_named(revision, parameter, notice):
    taking(trace := Trace(revision), parameter)
    assert is_notice("input_schema_is_valid", trace) == notice


@pytest.mark.parametrize(("revision", "notice"), [(NOVEMBER, True), (LATEST_STATELESS, False)])
def test_finished_work_may_be_answered_until_a_revision_forbids_it(revision, notice):
    trace = cancellation.cancel(work(Trace(revision).open(), id="a"))
    trace.call("tools/list", result={"tools": []}).result(DONE, id="a")
    assert is_notice("cancelled_request_gets_no_reply", trace) == notice


@pytest.mark.parametrize(("values", "notice"), [([], True), (["a"], False)])
def test_an_unknown_prompt_may_be_completed_with_nothing(values, notice):
    trace = complete(listed(Trace()), "nope", deliberate=True)
    trace.result({"completion": {"values": values}})
    assert is_notice("bad_completion_request_gets_its_code", trace) == notice


@pytest.mark.parametrize(
    ("uri", "notice"), [("note://folder/", True), ("row://7", True), ("note://gone", False)]
)
def test_a_folder_or_a_query_may_be_empty(uri, notice):
    trace = templates(resources(Trace(LATEST_STATELESS).open()), "row://{id}")
    read(trace, uri).result({"contents": []})
    assert is_notice("missing_resource_is_not_empty_contents", trace) == notice


@pytest.mark.parametrize(("field", "notice"), [("password", False), ("which_api_key", True)])
def test_a_longer_field_name_may_only_refer_to_a_secret(field, notice):
    elicit(trace := Trace(), form(**{field: {"type": "string"}}))
    assert is_notice("form_asks_for_no_secret", trace) == notice


@pytest.mark.parametrize(
    ("host", "notice"),
    [("keycloak", True), ("auth.internal", True), ("10.0.0.7", True), ("auth.example.com", False)],
)
def test_plain_http_is_excused_inside_a_test_network(host, notice):
    auth.issued_by(trace := Trace(http=True), f"http://{host}")
    assert is_notice("authorization_server_uses_https", trace) == notice


@pytest.mark.parametrize(("second", "notice"), [("a b", True), ("b", False)])
def test_scopes_that_overlap_may_all_have_been_demanded(second, notice):
    trace = lacks_scope(
        lacks_scope(Trace(LATEST_STATELESS, http=True).open(), scope="a"), scope=second
    )
    assert is_notice("scopes_are_demanded_at_once", trace) == notice


ROWS = {"type": "array", "items": {"properties": {"n": {"type": "integer"}}}}
BY_ID = {"type": "object", "additionalProperties": {"type": "integer"}}


@pytest.mark.parametrize(
    ("schema", "value", "part"),
    [
        (
            {"properties": {"rows": ROWS}},
            {"rows": [{"n": ""}]},
            "properties/rows/items/properties/n",
        ),
        ({"properties": {"by_id": BY_ID}}, {"by_id": {"7f3a": ""}}, "properties/by_id"),
        (BY_ID, {"7f3a": ""}, "properties"),
    ],
)
def test_a_misfit_is_named_by_its_schema_and_never_by_data(schema, value, part):
    returning(trace := Trace(), structured(value), {"type": "object"} | schema)
    assert finding_of("result_fits_output_schema", trace).subject.part == f"outputSchema/{part}"


@pytest.mark.parametrize(
    ("method", "subject"), [("tools/call", "tool work"), ("prompts/get", "method prompts/get")]
)
def test_falling_progress_is_charged_to_the_tool_or_else_the_method(method, subject):
    trace = Trace().open().request(method, {"name": "work", "_meta": {"progressToken": "t"}})
    assert str(finding_of("progress_increases", report(report(trace, 2), 1)).subject) == subject


def test_paths_pasted_after_one_scheme_are_one_finding():
    trace = resources(Trace().open(), "file:///My Notes/a.txt", "FILE:///My Notes/b.txt")
    assert str(finding_of("standard_uri_is_well_formed", trace).subject) == "scheme file"


@pytest.mark.parametrize("revision", [NOVEMBER, LATEST_STATELESS])
def test_a_bad_image_is_not_named_by_the_id_of_its_input_request(revision):
    content.sampling(trace := Trace(revision), content.PNG | {"data": "?"})
    subject = finding_of("sampling_media_is_encoded", trace).subject
    assert subject.part == "params/messages/content/data"


def test_a_cancellation_that_no_request_follows_is_counted_once():
    trace = cancellation.cancel(Trace(http=True).open())
    assert len(finding_of("cancelled_request_was_issued", trace).occurrences) == 1


@pytest.mark.parametrize(
    ("case", "line"),
    [
        (capabilities.roots_change_undeclared, 1),
        (capabilities.tools_change_undeclared, 2),
    ],
)
def test_a_finding_points_to_where_its_party_declared_its_capabilities(case, line):
    case(trace := Trace())
    assert finding_of("list_changed_capability_declared", trace).occurrences[0].related_line == line
