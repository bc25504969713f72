"""The catalog's entries are whole, and agree with the table of clause IDs."""

import csv
import re
from collections import Counter

import pytest

from mcp_trace import catalog
from mcp_trace.protocol.revisions import REVISIONS, TRAITS


@pytest.fixture(scope="module")
def table(shared):
    with open(shared / "spec/clauses.tsv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def test_each_rule_is_judged_with_a_fix_or_excluded_for_a_reason():
    for rule in catalog.rules():
        assert rule.summary.endswith("."), rule.summary
        assert rule.cited, rule.summary
        if rule.option:
            assert rule.fix and not (rule.checks or rule.excluded), rule.summary
            continue
        assert bool(rule.checks) != bool(rule.excluded), rule.summary
        assert bool(rule.checks) == bool(rule.fix) == bool(rule.exercise), rule.summary


def test_a_citation_names_only_revisions_with_rules_of_their_own():
    citable = {traits.rules_of for traits in TRAITS.values()}
    for rule in catalog.rules():
        for citation in rule.cited:
            assert citation.revisions and set(citation.revisions) <= citable, citation.id


@pytest.mark.parametrize("revision", REVISIONS)
def test_an_id_stands_once_in_a_revision(revision):
    ids = Counter(clause.id for clause in catalog.clauses(revision))
    assert [name for name, count in ids.items() if count > 1] == []
    assert all(re.fullmatch(r"[A-Z]+-\d{3}", name) for name in ids)


def test_every_row_of_the_table_has_an_entry(table):
    missing = [
        f"{r['id']}@{r['revision']}" for r in table if not catalog.find(r["id"], r["revision"])
    ]
    assert missing == []


def test_entries_keep_the_level_party_and_section_of_their_rows(table):
    for row in table:
        if clause := catalog.find(row["id"], row["revision"]):
            section = clause.url.partition(f"/{clause.revision}/")[2]
            ours = (clause.key, clause.level, clause.party, section)
            assert ours == (clause.key, row["level"], row["party"], row["section"])


def test_what_another_validator_judges_is_judged(table):
    found = [catalog.find(r["id"], r["revision"]) for r in table if r["known_judgeable"] == "yes"]
    assert [clause.key for clause in found if clause and not clause.judged] == []


def test_ids_below_501_are_the_tables(table):
    known = {(row["id"], row["revision"]) for row in table}
    for revision in REVISIONS:
        listed_under = max(TRAITS[revision].rules_of, "2025-11-25")
        for clause in catalog.clauses(revision):
            assert (clause.id, listed_under) in known or int(clause.id[-3:]) > 500, clause.key


def test_no_summary_repeats_the_specifications_words(table):
    def runs(text):
        words = re.findall(r"\w+", text.lower())
        return {" ".join(words[start : start + 8]) for start in range(len(words) - 7)}

    theirs = set().union(*(runs(row["locator"]) for row in table))
    texts = (f"{rule.summary} {rule.fix} {rule.excluded}" for rule in catalog.rules())
    assert sorted(theirs & set().union(*map(runs, texts))) == []
