import json

from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import NO_REVISION_SHOWN, breaks, keeps, silent
from tests.clauses.cases_envelope import lacking
from tests.traces import ABSENT, INFO

STREAMABLE = REVISIONS[1:]
STREAM = "text/event-stream"
BATCHES = ["2025-03-26"]
TOOL = {"name": "brew", "description": "Café", "inputSchema": {"type": "object", "required": ["a"]}}


def rewrite(t, write):
    """Replaces the latest message by the lines that `write` makes of it, as a recorder would."""
    event = t.events.pop()
    for line in write(event["payload"]).split("\n"):
        try:
            body = {"payload": json.loads(line)}
        except ValueError:
            body = {"payload": line, "raw": True}
        t.events.append(event | {"seq": len(t.events), **body})


def gather(t, count):
    """Makes one batch of the latest messages."""
    events, t.events = t.events[-count:], t.events[:-count]
    t.events.append(events[0] | {"payload": [event["payload"] for event in events]})
    return t


def old_transport(t, **request):
    """HTTP+SSE, where every POST gets 202 and the stream of exchange 1 carries the answers."""

    def post(**members):
        t.http_request(headers={"accept": "*/*"}, target="/messages")
        return t.client({"jsonrpc": "2.0", **members})

    t.http_request("GET", {"accept": STREAM}, target="/sse").http_response(200, STREAM)
    t.server("/messages", raw=True, sse={"event": "endpoint"})
    agreed = {"protocolVersion": t.revision, "capabilities": {}}
    post(id=1, method="initialize", params=agreed | {"clientInfo": INFO}).http_response(202)
    t.result(agreed | {"serverInfo": INFO}, id=1, exchange=1, sse={"event": "message"})
    post(method="notifications/initialized").http_response(202)
    return post(**request)


def listing(t):
    return t.open().call("tools/list", result={"tools": [TOOL]})


@keeps("payload_is_a_message")
@keeps("payload_is_a_message", http=True)
@keeps("message_is_on_one_line")
@keeps("message_is_utf8")
@keeps("message_is_not_a_batch")
@keeps("message_is_not_a_batch", http=True)
def ordinary_session(t):
    t.open().call("tools/list", result={"tools": []})


@breaks("payload_is_a_message", says="stdout has text")
def log_line(t):
    t.open().server("[INFO] Listening on stdio", raw=True)


@breaks("payload_is_a_message", says="JSON that is no JSON-RPC")
def structured_log_line(t):
    t.open().server({"level": 30, "method": "GET", "msg": "ready"})


@breaks("payload_is_a_message")
def printed_object(t):
    t.open().server("{", raw=True).server("  port: 3000", raw=True).server("}", raw=True)


@breaks("payload_is_a_message", says="stdin")
def array_of_numbers_and_the_parse_error_that_it_earns(t):
    t.open().client([1, 2, 3])
    t.server({"jsonrpc": "2.0", "error": {"code": -32700, "message": "Parse error"}})


@breaks("payload_is_a_message", says="cut short")
@breaks("payload_is_a_message", http=True, revisions=STREAMABLE, says="cut short")
def truncated_response_is_one_fault(t):
    rewrite(listing(t), lambda payload: json.dumps(payload)[:60])
    t.close(event="transport-abort")


@breaks("payload_is_a_message", says="twice")
def response_encoded_twice(t):
    rewrite(listing(t), lambda payload: json.dumps(json.dumps(payload)))


@breaks("payload_is_a_message", revisions=BATCHES, says="A batch holds")
def number_in_a_batch(t):
    t.open().client([{"jsonrpc": "2.0", "id": 9, "method": "ping"}, 1])


@keeps("payload_is_a_message", http=True, revisions=STREAMABLE)
def error_page(t):
    t.open().request("tools/list").http_response(502, "text/html").server("<h1>502", raw=True)


@keeps("payload_is_a_message", http=True, revisions=STREAMABLE)
def event_of_another_type(t):
    t.open().request("tools/list").http_response(200, "text/event-stream")
    t.server("keep-alive", raw=True, sse={"event": "ping", "id": None if t.stateless else "1"})


@breaks("payload_is_a_message", says="a blank line")
def blank_line(t):
    t.open().server("", raw=True)


@breaks("payload_is_a_message", http=True, revisions=STREAMABLE, says="client sent an empty body")
def blank_body(t):
    t.open().http_request().client(" ", raw=True).http_response(400)


def printed(t, line):
    t.open().server(line, raw=True)


variants(
    breaks("payload_is_a_message", says="stdout has text"),
    printed,
    "Caf\\xe9 is open",  # a log line, whatever its encoding
    "[]\\xe9",
)


def printed_as_json(t, value):
    t.open().server(json.dumps(value))


variants(breaks("payload_is_a_message", says="has text"), printed_as_json, [], 7)


@breaks("payload_is_a_message")
def indented_configuration_is_no_split_message(t):
    rewrite(t.open().server({"port": 3000}), lambda payload: json.dumps(payload, indent=2))


@breaks("payload_is_a_message", http=True, revisions=BATCHES, says="A batch holds")
def number_in_a_batch_on_a_stream(t):
    t.open().request("tools/list").http_response(200, STREAM)
    gather(t.result({"tools": []}).server(1), 2).unnumbered()


def streamed(t, data, members):
    t.open().request("tools/list").http_response(200, STREAM)
    return t.server(data, raw=type(data) is str, **members)


variants(
    breaks("payload_is_a_message", http=True, revisions=STREAMABLE, says="The server sent"),
    streamed,
    ("[DONE]", {}),
    ("[DONE]", {"sse": {"event": "message"}}),
    ({"status": "working"}, {}),
)
variants(keeps("payload_is_a_message", http=True, revisions=STREAMABLE), streamed, ("", {}))


def streamed_in_a_plain_recording(t, data, members):
    """Unless `sse` is there, an event of another type looks like a message."""
    streamed(t, data, members).unnumbered()


variants(
    keeps("payload_is_a_message", http=True, revisions=STREAMABLE),
    streamed_in_a_plain_recording,
    ("keep-alive", {}),
    ({}, {}),
)
variants(
    breaks("payload_is_a_message", http=True, revisions=STREAMABLE),
    streamed_in_a_plain_recording,
    ({"alive": True}, {}),
    ('{"jsonrpc": "2.0", "id"', {}),
    ("[DONE]", {"sse": {"event": "message"}}),
)


@keeps("payload_is_a_message", http=True, revisions=STREAMABLE)
def error_page_typed_as_json(t):
    t.open().request("tools/list").http_response(502).server({"detail": "Bad gateway"})


@keeps("payload_is_a_message", http=True, revisions=HANDSHAKE_REVISIONS[1:], forced=True)
def old_transport_acknowledges_with_a_body(t):
    old_transport(t, id=2, method="ping").http_response(200).server({"accepted": True})


def page_of_no_type(t):
    return t.open().request("tools/list").http_response(200, ABSENT).server("OK", raw=True)


@keeps(
    "payload_is_a_message", http=True, revisions=STREAMABLE, also=["request_gets_json_or_stream"]
)
def missing_type_is_the_one_fault(t):
    page_of_no_type(t)


@breaks("payload_is_a_message", http=True, revisions=STREAMABLE)
def type_of_the_page_was_not_kept(t):
    lacking(page_of_no_type(t), "headers")


@breaks("payload_is_a_message", http=True, revisions=STREAMABLE)
def headers_of_the_page_were_not_kept(t):
    del page_of_no_type(t).events[-2]["headers"]


@breaks("message_is_on_one_line")
def indented_response(t):
    rewrite(listing(t), lambda payload: json.dumps(payload, indent=2))


@breaks("message_is_on_one_line", says="2 lines")
def line_break_inside_a_string(t):
    t.open().request("tools/call", {"name": "brew", "arguments": {"note": "one\ntwo"}})
    rewrite(t, lambda payload: json.dumps(payload).replace("\\n", "\n"))


@breaks("message_is_on_one_line")
def indented_response_with_many_objects(t):
    tools = [TOOL | {"name": f"brew{n}"} for n in range(30)]
    t.open().call("tools/list", result={"tools": tools})
    rewrite(t, lambda payload: json.dumps(payload, indent=2))


def line_breaks_are_left_unescaped(t, text):
    t.open().call("tools/call", {"name": "read"}, {"content": [{"type": "text", "text": text}]})
    rewrite(t, lambda payload: json.dumps(payload).replace("\\n", "\n"))


variants(
    breaks("message_is_on_one_line"),
    line_breaks_are_left_unescaped,
    "a verse\n" * 50,
    "void f() {\n}\n" * 10,
)


def indented_array_ends_in(t, item):
    t.open().request("tools/call", {"name": "sum", "arguments": {"of": [1, item]}})
    rewrite(t, lambda payload: json.dumps(payload, indent=2))


variants(breaks("message_is_on_one_line"), indented_array_ends_in, 2, "two", "./two", "", "a {b}")


@breaks("message_is_on_one_line")
def recorder_does_not_mark_the_lines_that_are_text(t):
    indented_array_ends_in(t, "two")
    for event in t.events:
        event.pop("raw", None)


def in_latin_1(payload):
    text = json.dumps(payload, ensure_ascii=False)
    return text.encode("latin-1").decode(errors="backslashreplace")


@breaks("message_is_utf8", says="0xe9")
@breaks("message_is_utf8", http=True, revisions=STREAMABLE)
def response_in_latin_1(t):
    rewrite(listing(t), in_latin_1)


@breaks("message_is_utf8")
def request_in_latin_1(t):
    rewrite(t.open().request("tools/call", {"name": "café"}), in_latin_1)


@keeps("message_is_utf8", http=True, revisions=STREAMABLE)
def error_page_in_latin_1(t):
    t.open().request("tools/list").error(-32603, "Café closed", status=503)
    rewrite(t, in_latin_1)


@keeps("message_is_utf8", also=["payload_is_a_message"])
def control_character_is_malformed_json_but_sound_utf_8(t):
    rewrite(listing(t), lambda payload: json.dumps(payload).replace("Caf", "\t"))


@silent("payload_is_a_message", http=True, revisions=REVISIONS[2:])
@silent("message_is_utf8", http=True, revisions=REVISIONS[2:])
@silent("message_is_not_a_batch", http=True, revisions=REVISIONS[2:])
def error_page_in_latin_1_is_owed_as_no_message(t):
    t.open().start_recording().http_request().http_response(502, "text/html")
    t.server("<h1>Acc\\xe8s", raw=True)


@silent("message_is_on_one_line", forced=NO_REVISION_SHOWN, also=["payload_is_a_message"])
def printed_lines_are_no_split_message(t):
    t.server("Starting", raw=True).server("Ready", raw=True)


@breaks("payload_is_a_message", http=True, revisions=HANDSHAKE_REVISIONS[1:], says="heartbeat")
def heartbeat_on_the_get_stream_of_a_plain_recording(t):
    t.open().http_request("GET").http_response(200, STREAM)
    t.call("ping").server({"type": "heartbeat"}).unnumbered()


@keeps("payload_is_a_message", http=True, revisions=HANDSHAKE_REVISIONS[1:])
def body_of_a_delete_is_not_taken_for_an_event(t):
    t.open().http_request("GET").http_response(200, STREAM)
    t.http_request("DELETE").http_response(200).server({"deleted": True}).unnumbered()
