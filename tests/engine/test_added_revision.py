"""A stateless revision that changes no rule takes one row in `protocol/revisions.py`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import mcp_trace
from tests.clauses.cases import sweep
from tests.traces import judgement_of

OLD, NEW = "2026-07-28", "2026-07-29"
TABLE = "\nTRAITS: Final"
NEW_ROW = f'\n_ROWS = (*_ROWS, replace(_JULY_2026, date="{NEW}"))'


def verdicts(traces):
    """The findings and the counts of each trace, with the new date written as the old one."""
    found = {}
    for name, events in json.loads(traces).items():
        judged = judgement_of(events)
        findings = [(f.check, f.party, f.severity, f.clauses, f.message) for f in judged.findings]
        found[name] = repr((findings, sorted(judged.examined.items()))).replace(NEW, OLD)
    return found


@sweep
def test_the_cases_give_the_same_verdicts_under_a_new_date(cases, tmp_path):
    package = shutil.copytree(Path(mcp_trace.__file__).parent, tmp_path / "mcp_trace")
    revisions = package / "protocol" / "revisions.py"
    before, after = revisions.read_text("utf-8").split(TABLE)
    revisions.write_text(before + NEW_ROW + TABLE + after, "utf-8")
    events = {
        f"{case.build.__module__}.{case.build.__name__}, http={case.http}": case.trace(OLD).events
        for case, revision in cases()
        if revision == OLD
    }
    traces = json.dumps(events)
    printed = subprocess.check_output(
        [sys.executable, "-m", "tests.engine.test_added_revision"],
        input=traces.replace(OLD, NEW).encode(),
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    moved, usual = json.loads(printed), verdicts(traces)
    assert len(usual) > len(cases()) / 10
    assert {name: moved[name] for name in usual if moved[name] != usual[name]} == {}


if __name__ == "__main__":
    print(json.dumps(verdicts(sys.stdin.read())))
