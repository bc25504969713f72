"""Reports to render."""

from pathlib import Path

from mcp_trace.report.model import (
    Change,
    ClauseResult,
    Comparison,
    Config,
    Finding,
    Gap,
    Location,
    Occurrence,
    Report,
    Subject,
    Trace,
    UnusedEntry,
)

ROOT = Path(__file__).parents[2]
REVISION = "2025-11-25"
KEY = f"TRAN-049@{REVISION}"
MESSAGE = "The ping request was sent by HTTP PUT; send messages by POST."


def occurrence(**changes):
    usual = {"trace": "traces/a.jsonl", "line": 8, "seq": 7, "excerpt": '"method": "PUT"'}
    return Occurrence(**usual | changes)


def finding(clause="TRAN-049", **changes):
    usual = {
        "clauses": [clause],
        "revision": REVISION,
        "severity": "error",
        "party": "client",
        "message": MESSAGE,
        "fingerprint": f"print-of-{clause}",
        "count": 1,
        "occurrences": [occurrence()],
    }
    return Finding(**usual | changes)


def many(count, clause="TRAN-049", **changes):
    return [
        finding(clause, **{"message": f"Fault {n}.", "fingerprint": f"{clause}-{n}"} | changes)
        for n in range(count)
    ]


def row(outcome, clause="TRAN-049", **changes):
    counts = {"pass": (3, 0), "fail": (3, 1), "warn": (3, 1)}.get(outcome, (0, 0))
    usual = {"revision": REVISION, "level": "MUST", "examined": counts[0], "violations": counts[1]}
    return ClauseResult(id=clause, outcome=outcome, **usual | changes)


def report(verdict="fail", **changes):
    usual = {
        "exit_code": {"pass": 0, "fail": 1, "incomplete": 2}[verdict],
        "reason": f"The reason for this {verdict}.",
        "traces": [Trace(path="traces/a.jsonl", events=16, sessions=1, revisions=[REVISION])],
        "clauses": {"pass": [row("pass")], "fail": [row("fail")], "incomplete": []}[verdict],
        "findings": [finding()] if verdict == "fail" else [],
    }
    return Report(verdict=verdict, **usual | changes)


def unreadable(path="traces/b.jsonl"):
    return Trace(path=path, error=f"{path}:4: not a trace event", error_line=4, exit_code=3)


def change(message):
    members = {"revision": REVISION, "severity": "error", "party": "server"}
    return Change(clauses=["TRAN-049"], message=message, fingerprint="print-of-TRAN-049", **members)


def everything():
    """One of each thing that a report can hold. No catalog knows the ZZ clauses."""
    tool = Subject(kind="tool", name="get weather")
    return report(
        traces=[
            Trace(path="traces/a.jsonl", events=16, sessions=1, notes=["No headers were kept."])
        ],
        clauses=[
            row("fail"),
            row("warn", "ZZ-001", level="SHOULD"),
            row("fail", "ZZ-002", accepted=True),
            row("fail", "ZZ-003", ignored=True),
            row("pass", "ZZ-004", examined=41, partial=True, unseen="The rest is not checked."),
            row("not-observed", "ZZ-005"),
            row("not-applicable", "ZZ-006"),
            row("excluded", "ZZ-007"),
            row("not-observed", "TRAN-056", revision="2026-07-28"),
        ],
        findings=[
            finding(count=9, occurrences=[occurrence(related_line=2), occurrence(line=12)]),
            finding(
                "ZZ-001",
                severity="warning",
                party="server",
                message="The name has a space.",
                source=Location(path="src/server.py", line=31),
                stderr=["KeyError: city"],
            ),
            finding("ZZ-002", message="Old fault.", accepted="The SDK does it.", subject=tool),
            finding("ZZ-003", message="Unwanted fault.", ignored=True),
            finding("ZZ-004", severity="notice", message="Another dialect."),
            finding("PORT-999", severity="notice", message="Some client rejects this."),
        ],
        gaps=[Gap(kind="recording", cause="the probe stopped early", remedy="raise the limit")],
        config=Config(path="mcp-trace.toml", loosenings=['ignore = ["ZZ-003"]']),
        unmet=["ZZ-005 is required and was not observed."],
        unused_baseline=[
            UnusedEntry(clause="ZZ-008", revision=REVISION, subject="tool a", why="stale"),
            UnusedEntry(
                clause="ZZ-009",
                revision=REVISION,
                subject="tool b",
                why="expired",
                expires="2026-01-31",
            ),
        ],
        comparison=Comparison(
            new=[change("A fresh fault.")],
            fixed=[change("A mended fault.")],
            no_longer_observed=[f"ZZ-005@{REVISION}"],
        ),
    )
