"""Where the probe finds arguments, and what it leaves alone."""

import itertools
import sys
from pathlib import Path

import pytest

from mcp_trace.capture.probe.arguments import KnownValues, seems_to_read, variations
from mcp_trace.capture.probe.steps.variants import NON_ASCII
from tests.probe.probing import NEWEST, probe, scripted

pytestmark = pytest.mark.usefixtures("no_pause_for_notifications")

GARDEN = ("--", sys.executable, "-S", str(Path(__file__).with_name("garden.py")))


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    for name in (".env", "plan.txt"):
        (root / name).write_text("text")
    folder = tmp_path_factory.mktemp("probe")
    return probe(folder, *NEWEST, "--call-all", "--root", str(root), *GARDEN)


def arguments_of(probed, name):
    return [p.get("arguments") for p in probed.sent("tools/call") if p["name"] == name]


@pytest.mark.parametrize(
    "name", ["get_bed", "water_level", "weather", "sunrise", "sowing_time", "read_file"]
)
def test_a_tool_gets_values_from_results_enums_examples_completions_and_the_root(probed, name):
    assert name in [tool["name"] for tool in probed.report["tools"] if tool["succeeded"]]


def test_a_tool_that_changes_things_gets_no_real_value(probed):
    assert arguments_of(probed, "delete_bed") == [{"bed_id": "example"}]


def test_no_tool_gets_a_web_address_or_a_hidden_file(probed):
    sent = str(probed.sent("tools/call"))
    assert ("garden.invalid" in sent, ".env" in sent) == (False, False)


def test_each_legal_variant_follows_its_twin(probed):
    assert arguments_of(probed, "list_beds")[:2] == [{}, None]
    assert arguments_of(probed, "sowing_time") == [{"crop": "leek"}, {"crop": NON_ASCII}]
    assert ["_meta" in params for params in probed.sent("tools/list")[:2]] == [False, True]
    assert probed.own_faults() == []


def test_text_is_sent_as_utf8(probed):
    assert NON_ASCII in probed.trace.read_text("utf-8")


def test_the_page_that_a_tool_links_to_is_read(probed):
    assert "ui://garden/map" in [params["uri"] for params in probed.sent("resources/read")]


@pytest.mark.parametrize("name", ["diary", "garden://page/1", "garden://*"])
def test_a_skipped_resource_is_not_reached_through_a_template(tmp_path, name):
    probed = probe(tmp_path, *NEWEST, "--skip", name, "--skip", "sow", *GARDEN)
    assert "garden://page/1" not in [params["uri"] for params in probed.sent("resources/read")]
    assert probed.sent("prompts/get") == []
    assert "get_bed" in probed.called()


def test_a_misspelt_resource_ends_the_probe_before_any_read(tmp_path):
    probed = probe(tmp_path, *NEWEST, "--skip", "diaryy", *GARDEN)
    assert (probed.exit_code, probed.sent("resources/read")) == (2, [])
    assert "is diary meant?" in probed.stderr


@pytest.mark.parametrize(
    ("definition", "reads"),
    [
        ({"name": "getNote"}, True),
        ({"name": "delete_note"}, False),
        ({"name": "find_and_replace"}, False),
        ({"name": "get_note", "annotations": {"readOnlyHint": False}}, False),
    ],
)
def test_a_name_can_show_that_an_unmarked_tool_reads(definition, reads):
    assert seems_to_read(definition) == reads


def test_named_tools_are_called_in_the_order_given(tmp_path):
    calls = ("--call=erase", "--call=environment", "--call=erase")
    names = [p["name"] for p in probe(tmp_path, *NEWEST, *calls, *scripted()).sent("tools/call")]
    assert [name for name, _ in itertools.groupby(names)][:3] == ["erase", "environment", "erase"]


def test_the_variants_are_marked_in_the_trace(probed):
    marked = [event["payload"]["params"] for event in probed.events if event.get("variant")]
    assert {"crop": NON_ASCII} in [params.get("arguments") for params in marked]
    assert {"crop": "leek"} not in [params.get("arguments") for params in marked]


@pytest.mark.parametrize(
    ("description", "value"),
    [
        ("The time (HH:MM)", "12:30"),
        ("A day, as yyyy-mm-dd.", "2025-01-15"),
        ("YYYY-MM-DDTHH:mm:ssZ", "2025-01-15T12:30:00Z"),
        ("HH:MM, e.g. '09:00'", "09:00"),
        ("Any text", "example"),
    ],
)
def test_a_date_or_time_has_the_layout_of_its_description(description, value):
    schema = {"properties": {"when": {"type": "string", "description": description}}}
    tried = variations({"name": "t", "inputSchema": schema}, {"when": "example"}, KnownValues(None))
    assert next(tried) == {"when": value}


def test_the_trace_says_what_was_skipped(tmp_path):
    assert (
        'config file asks: "get_bed"'
        in probe(tmp_path, *NEWEST, "--skip", "get_bed", *GARDEN).notes
    )
