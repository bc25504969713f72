"""Runs `probe-client` in this process."""

import json
import sys
from pathlib import Path

from typer.testing import CliRunner

from mcp_trace.capture.serve.suite import CURRENT_REVISIONS
from mcp_trace.cli.app import build_app

CLIENT = Path(__file__).with_name("client.py")
OLD, NEW = CURRENT_REVISIONS


def client(fault="none"):
    return [sys.executable, "-S", str(CLIENT), fault]


def invoke(*arguments):
    return CliRunner().invoke(
        build_app(("probe-client", "validate")), list(map(str, arguments)), catch_exceptions=False
    )


def probe(command, *flags):
    """The JSON report, with what went to standard error as `stderr`."""
    done = invoke("probe-client", "--no-config", "--format", "json", *flags, "--", *command)
    report = json.loads(done.stdout)
    assert done.exit_code == {"pass": 0, "fail": 1, "incomplete": 2}[report["verdict"]]
    return report | {"stderr": done.stderr}


def broken(report):
    """The first clause of each finding."""
    return {finding["clauses"][0] for finding in report["findings"]}
