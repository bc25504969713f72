import errno
import io

import pytest

from mcp_trace.trace import writer
from mcp_trace.trace.events import STDIO, TO_SERVER, Event
from mcp_trace.trace.writer import CannotWriteTrace, TraceWriter
from tests.capture.support import events


def message(payload):
    return Event(0, TO_SERVER, STDIO, "message", payload=payload)


def test_events_are_numbered_timed_and_on_disk_at_once(tmp_path):
    with TraceWriter(tmp_path / "new" / "a.jsonl") as trace:
        trace.write(message("a"), message(None))
        written = events(trace.path)
    assert [(event["seq"], event["payload"]) for event in written] == [(0, "a"), (1, None)]
    assert written[0]["ts"] <= written[1]["ts"]


def test_only_force_overwrites(trace):
    trace.write_text("old")
    with pytest.raises(CannotWriteTrace, match="--force"):
        TraceWriter(trace)
    TraceWriter(trace, force=True).close()
    assert trace.read_text() == ""


def test_a_folder_gives_each_writer_a_file(tmp_path):
    with TraceWriter(f"{tmp_path}/new/"), TraceWriter(tmp_path / "new", force=True):
        assert len(list(tmp_path.glob("new/*.jsonl"))) == 2


def test_wherever_the_disk_fills_the_trace_is_whole_and_says_so(tmp_path, monkeypatch):
    class SmallDisk(io.FileIO):
        def write(self, data):
            if self.tell() >= room:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[: room - self.tell()])

    monkeypatch.setattr(writer, "FileIO", SmallDisk)
    for room in range(200, 500):
        with TraceWriter(tmp_path / f"{room}.jsonl") as trace:
            trace.write(*map(message, range(10)))
        kept = events(trace.path)
        assert [event["payload"] for event in kept] == list(range(trace.events))
        assert kept[-1]["lacks"] == ["events"]
