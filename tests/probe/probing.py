"""Runs the command, and reads what it left."""

import json
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from typer.testing import CliRunner

import mcp_trace
from mcp_trace.cli.app import build_app

NEWEST = ("--revision", "2025-11-25")


def scripted(*quirks):
    return ("--", sys.executable, "-S", str(Path(__file__).with_name("scripted.py")), *quirks)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def spawn(*arguments, **options):
    """The command in a process of its own."""
    command = [sys.executable, "-m", "mcp_trace", "probe", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)


def invoke(*arguments):
    return CliRunner().invoke(build_app(("probe",)), ["probe", *arguments], catch_exceptions=False)


@dataclass
class Probed:
    exit_code: int
    stderr: str
    report: dict
    trace: Path

    @property
    def events(self):
        return [json.loads(line) for line in self.trace.read_text("utf-8").splitlines()]

    @property
    def revisions(self):
        return self.report["traces"][0]["revisions"]

    @property
    def notes(self):
        return "\n".join(self.report["traces"][0]["notes"])

    @property
    def errors(self):
        return [finding for finding in self.report["findings"] if finding["severity"] == "error"]

    @property
    def timeouts(self):
        return [event for event in self.events if "timeout" in event]

    def messages(self, direction):
        events = [e for e in self.events if e["direction"].startswith(direction)]
        return [event for event in events if isinstance(event.get("payload"), dict)]

    def sent(self, method, deliberate=False):
        """The parameters of each such request or notification."""
        return [
            event["payload"].get("params", {})
            for event in self.messages("client")
            if event["payload"].get("method") == method
            and event.get("deliberate", False) == deliberate
        ]

    def called(self):
        return {p["name"].lower() for p in self.sent("tools/call") + self.sent("tools/call", True)}

    def received(self):
        return json.dumps([event["payload"] for event in self.messages("server")])

    def own_faults(self):
        report = mcp_trace.validate(self.trace, party="client", allow_partial=True)
        assert report.verdict != "incomplete", report.reason
        return [(f.key, f.message) for f in report.findings if f.severity != "notice"]


def probe(folder, *arguments):
    trace = folder / "trace.jsonl"
    done = invoke("-o", str(trace), "--format", "json", *arguments)
    return Probed(done.exit_code, done.stderr, json.loads(done.stdout), trace)
