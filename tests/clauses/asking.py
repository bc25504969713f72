"""Steps in which a server asks a client for something, in the form of the trace's revision."""

from datetime import UTC, datetime, timedelta

from tests.traces import present

NOVEMBER = ("2025-11-25",)
TEXT = {"type": "text", "text": "Hello"}
CALL = {"name": "greet", "arguments": {"formal": True}}
DONE = {"content": [TEXT]}
SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
FORM = {"message": "Who are you?", "requestedSchema": SCHEMA}
FILLED = {"action": "accept", "content": {"name": "Ada"}}
SAMPLE = {"messages": [{"role": "user", "content": TEXT}], "maxTokens": 50}
SAMPLED = {"role": "assistant", "content": TEXT, "model": "small", "stopReason": "endTurn"}


def need(t, **members):
    return t.result({"resultType": "input_required", **members})


def ask(t, method, params=None, id="s1"):
    t.request("tools/call", CALL)
    if not t.stateless:
        return t.server_request(method, params, id=id)
    entry = {"method": method} | ({"params": present(params)} if params else {})
    return need(t, inputRequests={id: entry})


def reply(t, result, id="s1"):
    if t.stateless:
        t.request("tools/call", CALL | {"inputResponses": {id: present(result)}})
    else:
        t.client_result(present(result), id=id)
    return t.result(DONE)


def variants(decorator, build, *rows):
    """A case for each row of arguments to `build`."""
    for row in rows:

        def case(t, row=row):
            build(t, *(row if type(row) is tuple else (row,)))

        case.__name__, case.__module__ = build.__name__, build.__module__
        decorator(case)


def timed(t, seconds):
    """Gives the events times that are this far apart."""
    for number, event in enumerate(t.events):
        at = datetime(2026, 9, 1, tzinfo=UTC) + timedelta(seconds=number * seconds)
        event["ts"] = at.isoformat(timespec="milliseconds")
