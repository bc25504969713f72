"""However a file was saved, it reads as the clean one does."""

import codecs
import gzip
import io
import json
import sys
from pathlib import Path

import pytest

from mcp_trace.trace import errors
from mcp_trace.trace.events import Event
from mcp_trace.trace.formats import table
from mcp_trace.trace.limits import Limits
from mcp_trace.trace.reader import read_events
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.source import Source
from tests.trace import samples
from tests.trace.samples import EVENTS, SAMPLES, SESSION, lines, messages

CLEAN = lines(EVENTS)
ENCODINGS = {
    "clean": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "crlf twice": lambda text: text.replace("\n", "\r\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "trailing blanks": lambda text: text + "\n \n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip in parts": lambda text: b"".join(map(gzip.compress, text.encode().splitlines(True))),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}
FORMATS = SAMPLES | {"array": json.dumps(EVENTS, indent=2)}


@pytest.mark.parametrize("format", table.FORMATS, ids=lambda format: format.name)
def test_each_format_has_a_sample_and_a_section_in_the_docs(format):
    sample = Recording(iter([SAMPLES[format.name].encode()]), Source("sample", Limits()))
    assert next(row for row in table.KNOWN_FILES if row.matches(sample)) is format
    pages = Path(__file__).parents[2].glob("docs/reference/*format*.md")
    docs = "".join(page.read_text(encoding="utf-8") for page in pages)
    assert f"# {format.name}" in docs


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_in_every_encoding(read, format, encoding):
    clean = read(FORMATS[format])
    assert messages(clean) == SESSION
    assert read(ENCODINGS[encoding](FORMATS[format])) == clean


@pytest.mark.parametrize(
    "text",
    [
        "\n\n" + CLEAN.replace("\n", "\n\n"),
        json.dumps(EVENTS),
        json.dumps(EVENTS, indent="\t"),
        "\n".join(json.dumps(event, indent=2) for event in EVENTS),
        lines(EVENTS[:3]) + json.dumps(EVENTS[3], indent=1) + "\n" + lines(EVENTS[4:]),
        lines(EVENTS[:3]) + "\ufeff" + lines(EVENTS[3:]),
        CLEAN.replace("\n", ""),
    ],
    ids=["blank lines", "array", "pretty array", "pretty", "one pretty", "inner mark", "one line"],
)
def test_layouts_keep_the_lines_of_the_file(read, text):
    events = read(text)
    assert messages(events) == SESSION
    for event in events:
        opening = text.rindex("{", 0, text.index(f'"seq": {event.seq}'))
        assert event.line == text.count("\n", 0, opening) + 1


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert messages(read_events("-")) == SESSION
    assert not sys.stdin.closed


@pytest.mark.parametrize("text", ["", "\n \r\n", "\ufeff", "[]", gzip.compress(b"", mtime=0)])
def test_an_empty_file_has_no_events(read, text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("\ufeff" + CLEAN, 1, "byte-order mark (EF BB BF)"),
        (codecs.BOM_UTF16_LE + CLEAN.encode("utf-16-le"), 1, "byte-order mark (FF FE)"),
        ("\n" + CLEAN, 1, "blank"),
        (CLEAN + "\n", 9, "blank"),
        (json.dumps(EVENTS), 1, "jq -c '.[]'"),
        (json.dumps(EVENTS[0], indent=2), 1, "pretty-printed; put one event on each line: jq -c ."),
        (gzip.compress(CLEAN.encode()), 1, "gunzip"),
        (CLEAN.replace("\n", "\r"), 1, "carriage return"),
    ],
    ids=range(8),
)
def test_strict_refuses_each_form_in_its_own_words(refusal, content, line, words):
    error, _ = refusal(content, strict=True)
    assert (type(error), error.line) == (errors.NotPlainJsonLines, line)
    assert words in str(error)


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != table.TRACE.name])
def test_strict_refuses_other_formats(refusal, name):
    error, _ = refusal(SAMPLES[name], strict=True)
    assert type(error) is errors.NotPlainJsonLines
    assert "mcp-trace convert" in str(error)


@pytest.mark.parametrize("encoding", ["clean", "crlf", "no final newline"])
def test_strict_takes_what_json_lines_allows(read, encoding):
    assert messages(read(ENCODINGS[encoding](CLEAN), strict=True)) == SESSION


def test_every_member_survives_an_array(read):
    full = samples.event(
        0, ts="t", method="POST", status=200, headers={"a": "b"}, event="transport-abort"
    )
    full |= {"path": "/p", "document": {}, "exchange": 1, "target": "/t", "raw": True}
    full |= {"sse": {"id": "1"}, "sse_before": [], "deliberate": True, "exit": {"code": 1}}
    full |= {"lacks": ["order"], "timeout": 1.5, "test": "t", "recorder_notes": [{"text": "a"}]}
    full |= {"variant": True, "oauth": {"state": "s"}, "protects": "http://localhost/mcp"}
    assert full.keys() == set(Event.__struct_fields__) - {"line", "origin"}
    assert read(json.dumps([full])) == read(lines([full]))
