"""The probe against a server with one fault, which only the right request provokes."""

import subprocess
import sys

import pytest

from tests.conftest import SHARED
from tests.probe.probing import free_port, probe

SERVER = SHARED / "tools/faulty-server"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not SERVER.exists(), reason="needs ../shared/tools/faulty-server"),
]


def faults():
    listing = subprocess.check_output([sys.executable, SERVER, "--list"], text=True)
    for name, transports, expected, _ in (line.split("\t") for line in listing.splitlines()):
        yield from ((name, transport, expected) for transport in transports.split(","))


@pytest.mark.parametrize(("fault", "transport", "expected"), [*faults()] if SERVER.exists() else [])
def test_the_probe_says_what_is_expected(tmp_path, fault, transport, expected):
    options = ["--portability", "all"]
    options += ["--require-tool", "*"] if expected in ("unmet", "pass") else []
    command = [sys.executable, str(SERVER), fault, transport]
    if transport == "http":
        command.append(port := str(free_port()))
        options += ["--url", f"http://127.0.0.1:{port}/mcp"]
        options += ["--header", "Authorization: Bearer let-me-in"] * (fault == "bad-token-500")
    probed = probe(tmp_path, *options, "--", *command)
    report = probed.report
    clauses = [finding["clauses"][0] for finding in report["findings"]]
    match expected:
        case "pass":
            assert (probed.exit_code, clauses) == (0, [])
        case "incomplete":
            assert report["verdict"] != "pass"
            assert not any(clause.startswith("PAGE") for clause in clauses)
        case "unmet":
            assert probed.exit_code == 1
            assert [tool["succeeded"] for tool in report["tools"] if tool["listed"]] == [0, 0]
        case "advice":
            assert (any(clause.startswith("PORT") for clause in clauses), probed.errors) == (
                True,
                [],
            )
        case _:
            assert (expected, probed.exit_code) == ("error", 1)
            assert {finding["party"] for finding in probed.errors} == {"server"}
    assert probed.timeouts == []
