"""The contract file: what it holds, when it is written, and what a damaged one gives."""

import json
import shutil
from pathlib import Path

import pytest

import mcp_trace
from mcp_trace.protocol.revisions import REVISIONS
from tests.contract.support import TEXT, calling, classes, listing, saved, serving, tool
from tests.traces import SESSION_ID

STORED = Path(__file__).parents[1] / "stored/contract-1"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def written(folder, name, sessions):
    mcp_trace.validate(saved(folder / name, sessions), write_contract=f"{name}.json")
    return Path(f"{name}.json").read_text("utf-8")


def test_order_pages_and_repeats_leave_the_file_the_same(folder):
    def tools(order):
        choice = {"anyOf": [TEXT, {"enum": [1, 2][::order]}][::order]}
        members = dict([("x", choice), ("y", TEXT)][::order])
        return [tool("a", *members, **members), tool("b")][::order]

    first, second = tools(-1)
    paged = listing(listing(serving(http=True), first, then="2"), second, cursor="2")
    assert written(folder, "one", serving(*tools(1))) == written(folder, "other", [paged, paged])


def test_a_definition_stands_once_for_all_revisions(folder):
    text = written(folder, "all", [serving(tool("a"), revision=revision) for revision in REVISIONS])
    assert text.count("Does a.") == 1


def test_it_holds_no_secret_time_or_id(folder):
    described = f"Uses {TOKEN} in session {SESSION_ID}, since 2026-03-04T05:06:07.890Z."
    defined = tool("a", description=described, password=TEXT | {"default": "hunter2"})
    session = calling(serving(defined, http=True), "a", password="swordfish")
    resource = {"uri": "db://me:pass9@host/x?api_key=k3y", "name": "x", "size": 4711}
    session.call("resources/list", None, {"resources": [resource]})
    text = written(folder, "secret", session)
    assert json.loads(text)["servers"][0]["succeeded"] == ["a"]
    hidden = (TOKEN, SESSION_ID, "05:06", "hunter2", "swordfish", "pass9", "k3y", "4711", "jsonl")
    assert [word for word in hidden if word in text] == []
    assert mcp_trace.validate("secret", contract="secret.json").changes == []


def test_odd_text_and_deep_schemas_are_stored_and_compared(folder):
    def deep(leaf):
        for _ in range(70):
            leaf = {"type": "object", "properties": {"x": leaf}}
        return tool("deep", x=leaf)

    odd = tool("odd\ud800", description="\ud800 é \u2028")
    written(folder, "old", serving(odd, deep(TEXT)))
    after = saved(folder / "new", serving(odd, deep({"type": "integer"})))
    assert classes(mcp_trace.validate(after, contract="old.json")) == {"tool deep": "risky"}


@pytest.mark.parametrize("cause", ["malformed", "no list works"])
def test_an_incomplete_run_leaves_the_file_alone(folder, cause):
    text = written(folder, "contract", serving(tool("a")))
    traces = saved(folder / "new", serving().request("tools/list").error(-32603))
    if cause == "malformed":
        serving(tool("b")).write(folder / "new/0.jsonl")
        (folder / "new/bad.jsonl").write_text("{nonsense}\n")
    report = mcp_trace.validate(traces, write_contract="contract.json")
    assert report.verdict == "incomplete"
    assert any("the contract was not written" in error for error in report.errors)
    assert Path("contract.json").read_text("utf-8") == text


def test_it_is_not_written_over_a_trace(folder):
    traces = saved(folder / "traces", serving(tool("a")))
    trace = Path("traces/0.jsonl").read_bytes()
    assert mcp_trace.validate(traces, write_contract="traces/0.jsonl").exit_code == 2
    assert Path("traces/0.jsonl").read_bytes() == trace


DAMAGE = {
    "newer": (lambda t: t.replace('"format": 1', '"format": 2'), ":2: ", "upgrade mcp-trace"),
    "cut short": (lambda t: t[:200], ":", "this is not JSON"),
    "empty": (lambda t: "", ":1: ", "the file is empty"),
    "conflict": (lambda t: t.replace("    {", "<<<<<<< ours\n{", 1), ":4: ", "merge conflict"),
    "wrong type": (lambda t: t.replace('"name": "a"', '"name": 5'), ":", "items/0/name should be"),
    "misspelt": (lambda t: t.replace('"items"', '"itmes"'), ":", "itmes is unknown"),
    "no server": (lambda t: '{"format": 1, "servers": []}', ":1: ", "holds no server"),
    "revision": (lambda t: t.replace("2025-11-25", "2099-01-01"), ":7: ", "2099-01-01 is unknown"),
    "baseline": (lambda t: '{"format": 1, "accepted": []}', ":1: ", "this is not a contract"),
    "other": (lambda t: "name: notes\n", ": ", "neither a contract nor a sound trace"),
}


@pytest.mark.parametrize(("damage", "place", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_contract_is_an_error_that_names_the_cause(folder, damage, place, cause):
    Path("bad.json").write_text(damage(written(folder, "good", serving(tool("a")))))
    report = mcp_trace.validate("good", contract="bad.json")
    assert report.exit_code == 2
    assert report.errors[0].startswith(f"bad.json{place}") and cause in report.errors[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_contract_saved_on_windows_is_read(folder, encoding):
    text = written(folder, "old", serving(tool("a"), tool("b")))
    Path("old.json").write_text(text, encoding, newline="\r\n")
    (finding,) = mcp_trace.validate(
        saved(folder / "new", serving(tool("a"))), contract="old.json"
    ).findings
    assert text.splitlines()[finding.source.line - 1].strip() == '"name": "b",'


def test_the_stored_sample_opens_whole(folder):
    shutil.copytree(STORED, folder, dirs_exist_ok=True)
    report = mcp_trace.validate("traces", contract="contract.json", fail_on_change="any")
    assert (report.changes, report.contract.not_compared) == ([], [])
    emptied = serving(capabilities={"tools": {}}).call("tools/list", None, {"tools": []})
    report = mcp_trace.validate(saved(folder / "new", emptied), contract="contract.json")
    assert classes(report) == dict.fromkeys(
        ("tool search", "capability prompts", "capability resources"), "breaking"
    ) | {"capability tools": "risky"}


@pytest.mark.parametrize(
    "times",
    [
        ("2026-03-04 05:06", "2026-03-05 17:08"),
        ("3/4/2026, 5:06:07 AM", "12/25/2026, 11:08:09 PM"),
        ("Wed Mar 04 2026 05:06:07", "Fri Dec 25 2026 17:08:09"),
        ("Wed, 04 Mar 2026 05:06:07", "Fri, 25 Dec 2026 17:08:09"),
        ("Wed Mar  4 05:06:07", "Fri Dec 25 17:08:09"),
    ],
)
def test_the_time_of_day_in_a_description_leaves_the_file_the_same(folder, times):
    one, other = (serving(tool("a", description=f"It is now {time}.")) for time in times)
    assert written(folder, "one", one) == written(folder, "other", other)
