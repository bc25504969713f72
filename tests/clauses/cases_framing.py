import json

from mcp_trace.revisions import REVISIONS
from tests.clauses.cases import breaks, keeps

STREAMABLE = REVISIONS[1:]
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
    t.server("keep-alive", raw=True, sse={"event": "ping", "id": None if t.modern else "1"})


@breaks("message_is_on_one_line")
def indented_response(t):
    rewrite(listing(t), lambda payload: json.dumps(payload, indent=2))


@breaks("message_is_on_one_line", says="2 lines")
def line_break_inside_a_string(t):
    t.open().request("tools/call", {"name": "brew", "arguments": {"note": "one\ntwo"}})
    rewrite(t, lambda payload: json.dumps(payload).replace("\\n", "\n"))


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


def gather(t, count):
    """Makes one batch of the latest messages."""
    events, t.events = t.events[-count:], t.events[:-count]
    t.events.append(events[0] | {"payload": [event["payload"] for event in events]})
    return t
