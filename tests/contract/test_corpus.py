"""Every labelled pair of servers gets its labels, from a trace and from a contract file."""

import csv

import mcp_trace
from tests.contract.support import classes


def test_every_label_is_met_and_nothing_else_has_changed(shared, folder):
    corpus = shared / "corpus/contracts"
    with open(corpus / "contracts.tsv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for pair in dict.fromkeys(row["pair"] for row in rows):
        before, after = (corpus / pair / name for name in ("before.jsonl", "after.jsonl"))
        labels = {row["subject"]: row for row in rows if row["pair"] == pair and row["subject"]}
        left_open = {subject for subject, row in labels.items() if row["class"] == "open"}
        report = mcp_trace.validate(after, contract=before)
        found = {s: level for s, level in classes(report).items() if s not in left_open}
        assert found == {s: row["class"] for s, row in labels.items() if s not in left_open}, pair
        witnessed = {
            change["subject"] for change in report.changes if change["witness"] is not None
        }
        assert witnessed == {s for s in found if "witness, accepted" in labels[s]["what"]}, pair

        mcp_trace.validate(before, write_contract=f"{pair}.json")
        assert mcp_trace.validate(after, contract=f"{pair}.json").changes == report.changes, pair
        assert mcp_trace.validate(before, contract=f"{pair}.json").changes == [], pair
