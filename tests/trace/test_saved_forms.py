"""However a file was saved, it reads as the clean one does."""

import codecs
import gzip
import io
import json

import pytest

from mcp_trace.trace import errors
from mcp_trace.trace.events import Event
from mcp_trace.trace.reader import read_events
from tests.trace import samples
from tests.trace.samples import EVENTS, SESSION, lines, messages

CLEAN = lines(EVENTS)
ENCODINGS = {
    "clean": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "trailing blanks": lambda text: text + "\n \n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip in parts": lambda text: b"".join(map(gzip.compress, text.encode().splitlines(True))),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}
FORMATS = {
    "trace": CLEAN,
    "array": json.dumps(EVENTS, indent=2),
    "bare": lines(payload for _, payload in SESSION),
    "mcpsnoop": lines(samples.mcpsnoop()),
    "vscode": samples.vscode(),
    "har": samples.har(*samples.har_entries()),
}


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
        *[(FORMATS[name], None, "mcp-trace convert") for name in list(FORMATS)[2:]],
    ],
    ids=range(11),
)
def test_strict_refuses_each_form_in_its_own_words(refusal, content, line, words):
    error, _ = refusal(content, strict=True)
    assert (type(error), error.line) == (errors.NotPlainJsonLines, line)
    assert words in str(error)


@pytest.mark.parametrize("encoding", ["clean", "crlf", "no final newline"])
def test_strict_takes_what_json_lines_allows(read, encoding):
    assert messages(read(ENCODINGS[encoding](CLEAN), strict=True)) == SESSION


def test_every_member_survives_an_array(read):
    full = samples.event(
        0, ts="t", method="POST", status=200, headers={"a": "b"}, event="transport-abort"
    )
    full |= {"path": "/p", "document": {}, "exchange": 1, "target": "/t", "raw": True}
    full |= {"sse": {"id": "1"}, "sse_before": [], "deliberate": True, "exit": {"code": 1}}
    full |= {"lacks": ["order"], "timeout": 1.5}
    assert full.keys() == set(Event.__struct_fields__) - {"line", "origin"}
    assert read(json.dumps([full])) == read(lines([full]))
