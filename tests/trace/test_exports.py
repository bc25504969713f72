"""The habits of the tools whose exports we read."""

import base64
import gzip
import json
import random
import zlib
from types import SimpleNamespace

import pytest
import yaml

import mcp_trace
from mcp_trace.capture.http_recorder import HttpRecorder
from mcp_trace.trace import errors
from tests.trace.samples import (
    CALL,
    CALLED,
    HELLO,
    PROGRESS,
    READY,
    SAMPLES,
    SESSION,
    WELCOME,
    C,
    S,
    claude_desktop,
    claude_line,
    entry,
    har,
    har_entries,
    inspector,
    interaction,
    lacks,
    messages,
    network_entry,
    notification,
    result,
    stream,
    vscode,
    vscode_line,
)

START = SESSION[:3]
CITY = result(1, content=[], structuredContent={"city": "Köln – Süd 𝄞 Á"})  # noqa: RUF001
CITY_STREAM = f"data: {json.dumps(CITY, ensure_ascii=False)}\n\n"


def as_windows_1252(data):
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in data)


@pytest.mark.parametrize("size", [len(CITY_STREAM.encode()), -1])
@pytest.mark.parametrize("decode", [bytes.decode, as_windows_1252, lambda b: b.decode("latin-1")])
def test_a_stream_reads_the_same_however_the_tool_decoded_it(read, decode, size):
    content = {"size": size, "text": decode(CITY_STREAM.encode())}
    events = read(har(entry(0, CALL, "", content=content)))
    assert (events[-1].payload, lacks(events)) == (CITY, {})


def test_a_misread_stream_is_mended_without_its_headers(read):
    saved = entry(0, CALL, as_windows_1252(CITY_STREAM.encode()))
    saved["response"]["headers"], saved["response"]["content"]["size"] = [], -1
    assert messages(read(har(saved)))[-1] == (S, CITY)


def test_text_that_only_looks_misread_is_kept(read):
    said = result(1, content=[], text="Ã¼")
    text = f"data: {json.dumps(said, ensure_ascii=False)}\n\n"
    assert read(har(entry(0, CALL, text)))[-1].payload == said


def packed(content, encoding="gzip", body_size=-1):
    saved = entry(0, CALL, "", content=content)
    saved["response"]["headers"].append({"name": "Content-Encoding", "value": encoding})
    saved["response"]["bodySize"] = body_size
    return har(saved, creator="mitmproxy")


def members(*sent):
    return b"".join(gzip.compress(stream(message).encode()) for message in sent)


@pytest.mark.parametrize(
    ("encoding", "data"),
    [
        ("gzip", members(PROGRESS, CALLED)),
        ("deflate", zlib.compress(stream(PROGRESS, CALLED).encode())),
    ],
)
def test_a_body_saved_packed_is_unpacked_whole(read, encoding, data):
    content = {"encoding": "base64", "text": base64.b64encode(data).decode()}
    events = read(packed(content, encoding))
    assert (messages(events)[1:], lacks(events)) == ([(S, PROGRESS), (S, CALLED)], {})


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_our_own_recorder_reads_every_gzip_member(step):
    written = []
    recorder = HttpRecorder(SimpleNamespace(write=lambda *events: written.extend(events)))
    exchange = recorder.request("GET", "/mcp", {})
    exchange.response(200, {"content-type": "text/event-stream", "content-encoding": "gzip"})
    data = members(PROGRESS, PROGRESS, CALLED)
    for start in range(0, len(data), step):
        exchange.body(data[start : start + step])
    assert [json.loads(bytes(sent)) for _, sent in messages(written)] == [
        PROGRESS,
        PROGRESS,
        CALLED,
    ]


@pytest.mark.parametrize(
    ("sent", "kept", "is_lacking"),
    [
        ([PROGRESS, CALLED], [PROGRESS], True),
        ([PROGRESS, CALLED], [PROGRESS, CALLED], False),
        ([PROGRESS], [PROGRESS], False),
    ],
)
def test_gzip_members_that_mitmproxy_dropped_are_a_lack(read, sent, kept, is_lacking):
    size, text = len(members(*sent)), stream(*kept)
    events = read(
        packed({"size": size, "compression": len(text) - size, "text": text}, "gzip", size)
    )
    assert ("events" in lacks(events), events[-1].kind != "lifecycle") == (is_lacking, is_lacking)


@pytest.mark.parametrize(
    ("creator", "headers", "is_blamed"),
    [
        ("WebInspector", {}, False),
        ("WebInspector", {"Cookie": "a=b"}, True),
        ("mitmproxy", {}, True),
    ],
)
def test_a_token_that_chrome_stripped_is_not_a_missing_one(save, creator, headers, is_blamed):
    refused = entry(20, CALL, {"error": "no"}, status=403, headers=headers)
    refused["response"]["headers"].append({"name": "WWW-Authenticate", "value": 'Bearer realm="a"'})
    report = mcp_trace.validate(save(har(*har_entries()[:2], refused, creator=creator)))
    assert any("AUTH-049" in finding.clauses for finding in report.findings) == is_blamed


@pytest.mark.parametrize("written", ['"200"', "200.0", '"200 OK"'])
def test_a_status_in_another_spelling(read, written):
    clean = SAMPLES["HAR"]
    assert read(clean.replace('"status": 200', f'"status": {written}')) == read(clean)


def test_a_status_that_is_none_is_refused(refusal):
    error, _ = refusal(SAMPLES["HAR"].replace('"status": 202', '"status": "fine"'))
    assert "`response.status` is no HTTP status" in str(error)


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return list(map(reversed_keys, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("creator", ["mitmproxy", "WebInspector"])
def test_the_order_of_keys_changes_no_event(read, creator):
    document = json.loads(har(*har_entries(), creator=creator)) | {"comment": "saved by hand"}
    assert read(json.dumps(reversed_keys(document))) == read(json.dumps(document))


def test_what_is_held_for_sorting_is_bounded(refusal, monkeypatch):
    monkeypatch.setattr("mcp_trace.trace.formats.common._BYTES_PER_HELD_ENTRY", 200 * 2**20)
    error, events = refusal(SAMPLES["HAR"])
    assert (type(error), messages(events)) == (errors.TooLarge, START)


@pytest.mark.parametrize(
    "said",
    [
        "Starting server for tiles",
        "Starting server from LocalProcess extension host",
        f"two lines\n[editor -> server] {json.dumps(HELLO)}",
        'Failed to parse message: "x"',
    ],
)
def test_vscode_echoes_a_servers_log_message(read, said):
    logged = [*START, (S, notification("notifications/message", level="info", data=said))]
    rest = vscode_line(f"[editor -> server] {json.dumps(CALL)}")
    events = read(vscode(logged) + vscode_line(said) + rest)
    assert [(event.direction, event.payload) for event in events] == [*logged, (C, CALL)]
    assert lacks(events) == {}


@pytest.mark.parametrize("starting", ["Server demo wird gestartet.", "正在启动服务器 demo"])
def test_vscode_in_another_language(read, starting):
    english = vscode(START[:1]) + vscode(START) + vscode(START, local=False)
    other = english.replace("Starting server demo", starting).replace("Connection state", "Status")
    assert read(other) == read(english)
    assert [event.event for event in read(other)].count("transport-open") == 2


@pytest.mark.parametrize("suffix", ["", " { metadata: undefined }"])
def test_claude_desktop_with_stderr_and_a_repeated_initialize(read, suffix):
    text = claude_desktop([START[0], *START], suffix=suffix)
    text = text.replace("\n", f"\n{json.dumps(READY)}\nno line end ")
    events = read(text)
    assert (messages(events), lacks(events)) == (START, {})


def one_process(chance):
    offer = WELCOME["result"] | {"capabilities": {"tools": {}, "prompts": {}}}
    session = [(C, HELLO), (S, WELCOME | {"result": offer}), (C, READY)]
    for id, name in enumerate(chance.sample(["tools", "prompts"], 2), 1):
        asked = {"jsonrpc": "2.0", "id": id, "method": f"{name}/list"}
        session += [(C, asked), (S, result(id, **{name: []}))]
    return claude_desktop(session).splitlines(True)


def test_two_processes_that_claude_desktop_runs_at_once_raise_no_alarm(save):
    for seed in range(60):
        chance = random.Random(seed)
        logs = [one_process(chance), one_process(chance)]
        turns = chance.sample([0, 1] * len(logs[0]), 2 * len(logs[0]))
        report = mcp_trace.validate(save("".join(logs[turn].pop(0) for turn in turns)))
        assert (seed, report.findings, report.verdict) == (seed, [], "pass")


def test_a_restart_by_claude_desktop_lacks_nothing(read):
    run = claude_desktop() + claude_line("Server transport closed")
    assert lacks(read(run * 2)) == {}


def test_claude_desktops_combined_log_keeps_its_servers_apart(read):
    logs = [claude_desktop(START, name=name).splitlines(True) for name in ("one", "two")]
    text = "".join(line for pair in zip(*logs, strict=True) for line in pair)
    events = read(
        text.replace("[one] [info]", "[info] [one]").replace("[two] [info]", "[info] [two]")
    )
    assert (messages(events), events[3].event) == (START * 2, "transport-open")
    assert [event.line for event in events] == [3, 5, 7, 4, 4, 6, 8]


@pytest.mark.parametrize("cut", ['"content": []', '"content"', "[]"])
def test_a_message_that_claude_desktop_shortened_is_not_judged(read, cut):
    events = read(claude_desktop().replace(cut, '"a...[37 chars truncated]...z"'))
    assert (events[-1].payload, events[-1].lacks) == (None, ["payload"])


def test_claude_desktop_shows_what_the_server_printed(read):
    junk = claude_line("Unexpected token 'L', \"Listening \"... is not valid JSON {", "error")
    last = read(claude_desktop(START) + junk)[-1]
    assert (last.direction, last.payload, last.raw) == (S, "Listening ", True)


def test_the_inspectors_times_may_all_be_equal(read):
    entries = [
        saved | {"timestamp": "2026-01-02T00:00:00Z", "duration": 0} for saved in inspector()
    ]
    assert messages(read(json.dumps(entries))) == SESSION


def test_the_inspectors_events_point_at_their_own_lines(read):
    text = SAMPLES["Inspector: Protocol"]
    keys = [text.splitlines()[event.line - 1].split(":")[0].strip() for event in read(text)[:3]]
    assert keys == ['"message"', '"response"', '"message"']


def test_an_inspector_export_that_lost_its_start_or_its_senders(read):
    assert "start" in lacks(read(json.dumps(inspector()[2:])))
    events = read(json.dumps([saved | {"origin": None} for saved in inspector()]))
    assert (messages(events), "certainty" in lacks(events)) == (SESSION, True)


def test_a_body_that_the_inspector_redacted_is_not_judged(read):
    answer = result(1, content=[], structuredContent={"code": "[REDACTED]"})
    events = read(json.dumps([network_entry(entry(0, CALL, answer))]))
    assert (messages(events), list(lacks(events))) == ([(C, CALL)], ["events"])


def older_httpx(saved):
    response = saved["response"]
    older = {"content": response["body"]["string"], "status_code": response["status"]["code"]}
    return saved | {"response": older | {"headers": response["headers"]}}


def ruby(saved):
    request = saved["request"]
    body = {"base64_string": base64.b64encode(request["body"].encode()).decode()}
    return saved | {"request": request | {"method": "post", "body": body}}


def go(saved):
    request, response = saved["request"], saved["response"]
    plain = {"body": response["body"]["string"], "code": response["status"]["code"], "status": "OK"}
    return {"request": request | {"uri": None, "url": request["uri"]}, "response": response | plain}


def still_packed(saved):
    response = saved["response"]
    body = {"string": gzip.compress(response["body"]["string"].encode())}
    headers = response["headers"] | {"Content-Encoding": ["gzip"]}
    return saved | {"response": response | {"body": body, "headers": headers}}


@pytest.mark.parametrize(
    ("key", "write", "form"),
    [
        ("interactions", yaml.dump, older_httpx),
        ("interactions", yaml.dump, still_packed),
        ("interactions", lambda value: "---\n" + yaml.dump(value, sort_keys=False), go),
        ("http_interactions", yaml.dump, ruby),
        ("interactions", json.dumps, dict),
    ],
)
def test_each_kind_of_cassette(read, key, write, form):
    saved = [form(interaction(each)) for each in har_entries()[:2]]
    events = read(write({"version": 1, key: saved}))
    assert (messages(events), lacks(events)) == (START, {})


@pytest.mark.parametrize(
    ("sides", "name", "value"),
    [
        (["response"], "", None),
        (["request", "response"], "", "**REDACTED**"),
        (["request"], "mcp-session-id", None),
        (["request"], "mcp-session-id", "XXXXXX"),
        (["request", "response"], "mcp-session-id", "<SESSION ID>"),
    ],
)
def test_headers_that_were_scrubbed_from_a_cassette_blame_nobody(save, sides, name, value):
    second = json.loads(json.dumps(har_entries()).replace('"s1"', '"s2"'))
    saved = list(map(interaction, har_entries() + second))
    before = mcp_trace.validate(save(yaml.dump({"interactions": saved})))
    for each in saved:
        for headers in (each[side]["headers"] for side in sides):
            for key in [key for key in headers if name in key.lower()]:
                headers[key] = [value] if value else []
    report = mcp_trace.validate(save(yaml.dump({"interactions": saved})))
    assert {f.check for f in report.findings} <= {f.check for f in before.findings}
    assert report.tools[0].succeeded == 2


def test_a_cassettes_get_stream_goes_back_to_its_sessions_start(read):
    listed = [entry(0, HELLO, WELCOME), entry(0, READY), entry(0, verb="DELETE", status=204)]
    listed.append(entry(0, None, ": ping\n\n"))
    events = read(yaml.dump({"interactions": list(map(interaction, listed))}))
    assert [event.method for event in events if event.method] == ["POST", "POST", "GET", "DELETE"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (SAMPLES["VCR"].partition("protocolVersion")[0], errors.CutShort),
        ("interactions:\n- a: b: c\n", errors.NotJson),
        ("interactions:\n- " + "[" * 250 + "]" * 250, errors.TooDeep),
        ("interactions:\n- !!python/object/apply:os.getcwd []\n", errors.NotATraceEvent),
        ("interactions: []\n", errors.NotATrace),
    ],
    ids=range(5),
)
def test_a_damaged_cassette(refusal, text, kind):
    assert type(refusal(text)[0]) is kind


CLAUDE_CODE = {"debug": "Calling MCP tool: a", "timestamp": "2026", "sessionId": "s", "cwd": "/"}
SPAN = {"name": "tools/list", "context": {}, "kind": "SpanKind.SERVER", "attributes": {}}


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        (json.dumps(CLAUDE_CODE), "Claude Code"),
        (json.dumps([CLAUDE_CODE], indent=2), "Claude Code"),
        ('2026-01-02T03:04:05.678Z [DEBUG] MCP server "a": Connected\n', "Claude Code"),
        (vscode_line("Handling CreateClient action"), "Cursor"),
        (vscode_line("demo: Handling ListOfferings action"), "Cursor"),
        (claude_line('Message from client: method="initialize" id=0 params'), "Claude Desktop"),
        (vscode([]), "VS Code"),
        (json.dumps(SPAN, indent=4) * 2, "OpenTelemetry"),
        ('{"resourceSpans": []}', "OpenTelemetry"),
        (f"{{\n  traceId: '{'a' * 32}',\n}}\n", "OpenTelemetry"),
        ("812:4:type;4:http;", "mitmproxy"),
    ],
)
def test_a_log_that_cannot_be_judged_is_named(refusal, text, tool):
    error, events = refusal(text)
    assert (type(error), events) == (errors.NotATrace, [])
    assert tool in error.cause
    assert "mcp-trace record" in error.fix


def test_a_huge_sarif_file_is_named(refusal):
    text = json.dumps({"version": "2.1.0", "runs": [{"results": ["x" * 1000] * 9000}]})
    assert "SARIF" in str(refusal(text)[0])


@pytest.mark.parametrize("name", SAMPLES)
def test_gzip_with_a_bad_checksum_is_named(refusal, name):
    data = gzip.compress(SAMPLES[name].encode(), compresslevel=0).replace(b"{", b"!", 1)
    assert "the gzip data is damaged" in str(refusal(data)[0])


def test_a_lone_carriage_return_ends_no_line_among_line_feeds(read):
    clean = SAMPLES["Trace"]
    assert read(clean.replace(', "kind"', ',\r"kind"')) == read(clean)
