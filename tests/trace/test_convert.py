import msgspec
import pytest
from typer.testing import CliRunner

from mcp_trace.cli.app import build_app
from tests.trace import samples
from tests.trace.samples import EVENTS, SESSION, C, S, lacks, lines, log_of, messages
from tests.trace.test_saved_forms import FORMATS


def convert(*arguments):
    return CliRunner().invoke(build_app(("convert",)), ["convert", *map(str, arguments)])


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_becomes_a_plain_trace(save, read, format):
    def placeless(events):
        return [msgspec.structs.replace(event, line=0) for event in events]

    run = convert(save(FORMATS[format]))
    assert run.exit_code == 0
    assert b"mcp-trace:" not in run.stdout_bytes
    assert placeless(read(run.stdout_bytes, strict=True)) == placeless(read(FORMATS[format]))


def test_a_pair_keeps_its_lack_and_a_lone_surrogate(save, read):
    server = save(log_of(S) + '"\\ud83d"\n', "out.log")
    events = read(convert("--client-log", save(log_of(C)), "--server-log", server).stdout_bytes)
    assert (messages(events), lacks(events)) == ([*SESSION, (S, "\ud83d")], {"order": 1})


def test_credentials_do_not_reach_the_trace(save):
    headers = {"Authorization": "Bearer hunter2", "Cookie": "a=hunter2"}
    url = "http://me:hunter2@h/mcp?key=hunter2"
    run = convert(save(samples.har(samples.entry(0, samples.HELLO, {}, headers=headers, url=url))))
    assert "hunter2" not in run.stdout
    assert '"mcp-session-id":"s1"' in run.stdout


def test_nothing_is_overwritten_without_force(save, tmp_path):
    recording, output = save(FORMATS["JSON-RPC lines"]), tmp_path / "trace.jsonl"
    output.write_text("mine")
    assert (convert(recording, "-o", output).exit_code, output.read_text()) == (2, "mine")
    assert convert(save("no trace", "bad"), "-o", output, "--force").exit_code == 3
    assert output.read_text() == "mine"
    assert convert(recording, "-o", output, "--force").exit_code == 0
    assert convert(output, "-o", output, "--force").exit_code == 2
    assert output.read_bytes().count(b"\n") == len(SESSION)


def test_a_damaged_recording_is_written_up_to_the_damage(save, read):
    run = convert(save(lines(EVENTS)[:-9]))
    assert (run.exit_code, "cut short" in run.stderr) == (3, True)
    assert lacks(read(run.stdout_bytes)) == {"events": len(EVENTS) - 1}


def test_wrong_calls_exit_2(save, tmp_path):
    calls = [[], [tmp_path / "none"], [save("", "empty")], ["--client-log", save(log_of(C))]]
    calls.append([save(log_of(C)), "-o", tmp_path])
    assert [convert(*call).exit_code for call in calls] == [2] * 5
