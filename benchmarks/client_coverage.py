"""Measures how many client clauses `probe-client` observes on a client.

usage: python -m benchmarks.client_coverage [--official COMMAND] -- CLIENT...

A clause counts if it is judged, binds the client alone, and is not `not-applicable`. The AUTH
clauses are left out. Exits 1 below the target. With `--official`, such as
`npx @modelcontextprotocol/conformance@0.2.0-alpha.12`, that suite's scenarios are run as well.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time

from mcp_trace import catalog
from mcp_trace.capture.serve.suite import CURRENT_REVISIONS

TARGET = 0.8


def probe(client):
    command = [sys.executable, "-m", "mcp_trace", "probe-client", "--no-config", "--format=json"]
    start = time.monotonic()
    done = subprocess.run([*command, "--", *client], stdout=subprocess.PIPE)
    report, used = json.loads(done.stdout), os.times()
    print(
        f"{len(report['traces'])} runs took {time.monotonic() - start:.0f} s, "
        f"and {used.children_user + used.children_system:.0f} s of CPU time"
    )
    if report["errors"]:
        sys.exit(report["reason"])
    for gap in report["gaps"]:
        print(f"gap: {gap['cause']}")
    return report


def share_observed(report, revision):
    outcomes = {r["id"]: r["outcome"] for r in report["clauses"] if r["revision"] == revision}
    applicable = [
        clause.id
        for clause in catalog.clauses(revision)
        if clause.judged
        and clause.party == "client"
        and clause.area != "AUTH"
        and outcomes.get(clause.id) not in (None, "not-applicable")
    ]
    missed = [name for name in applicable if outcomes[name] == "not-observed"]
    observed, counted = len(applicable) - len(missed), len(applicable) or 1
    print(f"{revision}: observed {observed} of {len(applicable)} ({observed / counted:.0%})")
    print(f"  not observed: {' '.join(missed)}")
    for finding in report["findings"]:
        if finding["revision"] == revision:
            print(f"  {finding['severity']} {finding['clauses'][0]}: {finding['message']}")
    return observed / counted


def run_official(suite, client, revision):
    listed = subprocess.run([*suite, "list", "--client"], capture_output=True, text=True).stdout
    for name in re.findall(rf"- ([\w-]+) \[.*{revision}", listed):
        choice = ["--scenario", name, "--spec-version", revision]
        done = subprocess.run(
            [*suite, "client", "--command", shlex.join(client), *choice],
            capture_output=True,
            text=True,
        )
        checks = "".join(re.findall(r"Passed: .*", done.stdout + done.stderr))
        print(f"  official {name}: exit {done.returncode}; {checks}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--official", type=shlex.split)
    parser.add_argument("client", nargs="+")
    arguments = parser.parse_args()
    report, shares = probe(arguments.client), []
    for revision in CURRENT_REVISIONS:
        shares.append(share_observed(report, revision))
        if arguments.official:
            run_official(arguments.official, arguments.client, revision)
    sys.exit(min(shares) < TARGET)


if __name__ == "__main__":
    main()
