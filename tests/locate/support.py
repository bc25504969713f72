"""Small repositories in which HERE marks the line that should be found."""

import json
import re
from textwrap import dedent

from mcp_trace.locate import place_findings
from mcp_trace.report.model import Finding, Location, Occurrence, Subject


def finding(kind="", name="", part="", *, party="server", trace="trace.jsonl", excerpt=""):
    return Finding(
        clauses=["TOOL-001"],
        revision="2025-11-25",
        severity="error",
        party=party,
        message="",
        fingerprint="",
        count=1,
        occurrences=[Occurrence(trace=trace, line=7, seq=6, excerpt=excerpt)],
        subject=Subject(kind=kind, name=name, part=part),
    )


def stray(line):
    return finding("stdout", re.sub(r"\d+", "#", line)[:80], excerpt=json.dumps(line)[:100])


def write(root, files):
    """Write the files, and return the place marked HERE."""
    marked = None
    for path, text in files.items():
        text = dedent(text)
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.replace(" HERE", "").encode())
        if " HERE" in text:
            marked = Location(path=path, line=text[: text.index(" HERE")].count("\n") + 1)
    return marked


def source_of(root, wanted):
    return place_findings([wanted], root, None)[0].source


def check(root, files, wanted):
    """The marked line is found; with no mark, nothing is."""
    expected = write(root, files)
    assert source_of(root, wanted) == expected
