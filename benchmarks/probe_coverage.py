"""Measures how many clauses the probe observes on @modelcontextprotocol/server-everything.

usage: python -m benchmarks.probe_coverage [TRACE]

Needs Node and `npm install --prefix tests/servers`. Exits 1 below the target. A clause counts if it
is judged, binds the server, and is not `not-applicable` to this server over HTTP.
"""

import json
import subprocess
import sys

from mcp_trace import catalog
from tests.probe.everything import HARMLESS_CALLS
from tests.servers.launch import serving

REVISION = "2025-11-25"
TARGET = 0.75


def main():
    keep = ["-o", sys.argv[1], "--force"] if sys.argv[1:] else []
    with serving("everything") as url:
        command = [sys.executable, "-m", "mcp_trace", "probe", "--url", url, "--format", "json"]
        done = subprocess.run([*command, *HARMLESS_CALLS, *keep], stdout=subprocess.PIPE)
    report = json.loads(done.stdout)
    if report["verdict"] == "incomplete":
        sys.exit(report["reason"])
    outcomes = {r["id"]: r["outcome"] for r in report["clauses"] if r["revision"] == REVISION}
    applicable = [
        clause
        for clause in catalog.clauses(REVISION)
        if clause.judged
        and clause.party != "client"
        and outcomes.get(clause.id) not in (None, "not-applicable")
    ]
    missed = [clause for clause in applicable if outcomes[clause.id] == "not-observed"]
    for clause in missed:
        print(f"not observed: {clause.id}  {clause.rule.exercise or clause.rule.summary}")
    observed = len(applicable) - len(missed)
    counted = len(applicable)
    print(f"{REVISION}: observed {observed} of {counted} clauses ({observed / counted:.0%})")
    sys.exit(observed / counted < TARGET)


if __name__ == "__main__":
    main()
