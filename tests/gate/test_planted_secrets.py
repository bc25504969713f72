"""A secret, planted anywhere in a recording of any format, reaches no output."""

import json
import re
from copy import deepcopy

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import mcp_trace
from mcp_trace.render import FORMATS, render
from mcp_trace.trace.formats import table
from tests.sample_runs import run_cli, session
from tests.trace.samples import HELLO, READY, WELCOME, WRITERS, C, S, request, result

PASSWORD = "my-wombat-9"
TOKEN = "ghp_Zq8wombatVv6Uu5Tt4Ss3koalaRr2Qq1"
# The first is the password of the session's call. Each of the others shows what it is.
PLANTED = (
    PASSWORD,
    TOKEN,
    f"{TOKEN[:7]}\x1b[1m{TOKEN[7:20]}\x1b[0m{TOKEN[20:]}",
    "serve --password koala7 --port 80",
    "['serve', '--api-key', 'koala7']",
    "\x1b[2mtoken=\x1b[0mkoala7",
    "postgres://me:koala7@db/x",
    "Authorization: Bearer koala7",
    {"secret": "koala"},
    {"credentials": {"user": ["koala"]}},
    ["serve", "--token", "koala"],
)
SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "integer"}, "password": {"type": "integer"}},
    "additionalProperties": False,
}
TOOL = {"name": "log in", "description": "d", "inputSchema": SCHEMA, "outputSchema": SCHEMA}
SESSION = [
    (C, HELLO),
    (S, WELCOME),
    (C, READY),
    (C, request(1, "tools/list")),
    (S, result(1, tools=[TOOL])),
    (C, request(2, "tools/call", name="log in", arguments={"password": PASSWORD, "city": 1})),
    (S, result(2, content=[], structuredContent={"city": 1, "password": 1})),
    (C, request(3, "tools/call", name="log in", arguments={})),
    (S, result(3, content=[{"type": "text", "text": "No."}], isError=True)),
    (C, request(4, "tools/call", name="log in", arguments={})),
    (S, {"jsonrpc": "2.0", "id": 4, "error": {"code": -32603, "message": "No."}}),
]


def places(value):
    """Each object or array in the value, with each of its keys."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def leaks(text):
    return [text[max(at.start() - 70, 0) : at.end()] for at in re.finditer("wombat|koala", text)]


def outputs(text, folder):
    (folder / "recording").write_text(text, encoding="utf-8")
    stored = {"write_baseline": folder / "baseline.json", "write_contract": folder / "tools.json"}
    for path in stored.values():
        path.unlink(missing_ok=True)
    # Only a run that writes HTML collects the messages around its findings.
    report = mcp_trace.validate(folder / "recording", allow_partial=True, format="html", **stored)
    written = [path.read_text("utf-8") for path in stored.values() if path.exists()]
    return "\n".join([repr(report), *written, *(render(report, name) for name in FORMATS)])


@pytest.mark.parametrize("format", [row.name for row in table.FORMATS])
@settings(
    max_examples=8,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(data=st.data())
def test_no_planted_secret_reaches_an_output(tmp_path, format, data):
    sent = json.loads(json.dumps(SESSION))
    # The call that gives the password stays, since nothing else shows it to be one.
    found = [place for _, payload in sent[:5] + sent[6:] for place in places(payload)]
    for holder, key in data.draw(st.lists(st.sampled_from(found), min_size=1, max_size=8)):
        planted = deepcopy(data.draw(st.sampled_from(PLANTED)))
        if isinstance(holder, dict) and isinstance(planted, str) and data.draw(st.booleans()):
            holder[planted] = 1
        else:
            holder[key] = planted
    assert leaks(outputs(WRITERS[format](sent), tmp_path)) == []


@pytest.mark.parametrize("planted", [text for text in PLANTED[1:] if isinstance(text, str)])
def test_a_printed_secret_and_one_in_a_damaged_file(tmp_path, planted):
    session("fine", junk=planted).write(tmp_path / "a.jsonl")
    printed = (tmp_path / "a.jsonl").read_text("utf-8")
    for text in (printed, f"{planted}\n", printed + f"{planted}\n", json.dumps({planted: 1})):
        assert leaks(outputs(text, tmp_path)) == []


@pytest.mark.parametrize("planted", PLANTED, ids=range(len(PLANTED)))
def test_a_contract_and_its_changes_hold_no_secret(tmp_path, planted):
    sent = json.loads(json.dumps(SESSION[:7]))
    tool = sent[4][1]["result"]["tools"][0]
    tool |= {"description": planted if isinstance(planted, str) else "d", "_meta": {"a": planted}}
    tool["inputSchema"]["properties"] = {
        "city": {"default": planted, "examples": [planted], "enum": [planted, 1]},
        "password": {"type": "string", "default": "koala"},
    }
    shown = outputs(WRITERS["Trace"](sent), tmp_path)
    assert '"city"' in (tmp_path / "tools.json").read_text("utf-8")
    tool["inputSchema"]["properties"]["city"]["enum"] = [1]
    (tmp_path / "later").write_text(WRITERS["Trace"](sent), encoding="utf-8")
    later = mcp_trace.validate(tmp_path / "later", contract=tmp_path / "tools.json")
    assert later.changes
    assert leaks(shown + repr(later)) == []


@pytest.mark.parametrize("value", ["yak", 7312, ["yak"], {"pin": "yak"}])
def test_a_short_value_under_a_secret_name_in_a_schema_error(tmp_path, value):
    sent = deepcopy(SESSION[:7])
    sent[4][1]["result"]["tools"][0]["outputSchema"]["properties"]["password"] = {"type": "null"}
    sent[6][1]["result"]["structuredContent"]["password"] = value
    shown = outputs(WRITERS["Trace"](sent), tmp_path)
    assert '`structuredContent.password` is "[masked]", not null' in shown
    assert not re.findall(r"yak|\b7312\b", shown)


def test_a_baseline_of_1_0_0_that_holds_a_secret_still_accepts_its_finding(project):
    session("fine", junk="serve --password koala").write(project / "a.jsonl")
    entry = {"clause": "TRAN-004", "revision": "2025-11-25", "party": "server", "reason": "Known."}
    accepted = [entry | {"subject": "stdout serve --password koala"}]
    (project / "b.json").write_text(json.dumps({"format": 1, "accepted": accepted}))
    assert run_cli("validate", "a.jsonl", "--baseline", "b.json").exit_code == 0
    run_cli("validate", "a.jsonl", "--write-baseline", "b.json")
    rewritten = (project / "b.json").read_text()
    assert ("Known." in rewritten, "koala" in rewritten) == (True, False)


def test_a_password_that_is_a_word_leaves_names_alone(tmp_path):
    sent = json.loads(json.dumps(SESSION).replace(PASSWORD, "server").replace("log in", "a_server"))
    (tmp_path / "a.jsonl").write_text(WRITERS["Trace"](sent), encoding="utf-8")
    report = mcp_trace.validate(tmp_path / "a.jsonl")
    assert [tool.name for tool in report.tools] == ["a_server"]
    assert {finding.party for finding in report.findings} <= {"server", "client"}
