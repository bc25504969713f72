"""How often findings are placed on the right line of published servers.

    python benchmarks/locate_accuracy.py FOLDER tuning|held-out [--show]

FOLDER is what locate_servers.py made. A place is confirmed when the description that the running
server gave stands beside it. `--show` prints the other places, for review, and the names that got
none.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from mcp_trace.locate import place_findings
from mcp_trace.report.model import Finding, Location, Subject

KINDS = {
    "tools": ("tool", "name"),
    "prompts": ("prompt", "name"),
    "resources": ("resource", "uri"),
    "resourceTemplates": ("resource-template", "uriTemplate"),
}


def subjects(listing: dict) -> Iterator[tuple[Subject, str]]:
    for key, (kind, member) in KINDS.items():
        for thing in listing[key]:
            yield Subject(kind=kind, name=thing[member]), thing.get("description") or ""
            for schema in ("inputSchema", "outputSchema"):
                for name, value in (thing.get(schema) or {}).get("properties", {}).items():
                    part = f"{schema}/properties/{name}"
                    subject = Subject(kind=kind, name=thing[member], part=part)
                    yield subject, value.get("description") or ""


def finding(subject: Subject) -> Finding:
    return Finding(
        clauses=[], revision="", severity="error", party="server", message="", fingerprint="",
        count=1, occurrences=[], subject=subject,
    )  # fmt: skip


def letters(text: str) -> str:
    return re.sub(r"\\n|[\W_]", "", text).lower()


def confirmed(lines: list[str], place: Location, subject: Subject, description: str) -> bool:
    if not subject.part:
        nearby = lines[max(place.line - 4, 0) : place.line + 30]
        return bool(description) and letters(description)[:40] in letters("".join(nearby))
    named = letters(subject.part.rpartition("/")[2]) in letters(lines[place.line - 1])
    nearby = lines[place.line - 1 : place.line + 12]
    return named and bool(description) and letters(description)[:40] in letters("".join(nearby))


def measure(server: Path, totals: dict[str, Counter], show: bool) -> None:
    root = server / "source"
    for file in root.rglob("*.*js"):  # here the compiler's output stands in for the source
        if file.is_file() and b"\n//# sourceMappingURL=" in (data := file.read_bytes()):
            file.write_bytes(data.partition(b"\n//# sourceMappingURL=")[0])
    expected = list(subjects(json.loads((server / "listing.json").read_text())))
    placed = place_findings([finding(subject) for subject, _ in expected], root, None)
    own, tool = Counter(), None
    for (subject, description), result in zip(expected, placed, strict=True):
        place, text = result.source, ""
        tool = tool if subject.part else place
        if place is None:
            outcome = "no answer"
        elif subject.part and place == tool:
            outcome = "at the tool"
        else:
            lines = (root / place.path).read_text(errors="replace").split("\n")
            outcome = (
                "confirmed" if confirmed(lines, place, subject, description) else "unconfirmed"
            )
            text = f"{place.path}:{place.line} {lines[place.line - 1].strip()[:90]}"
        totals[f"{server.parent.name} {'property' if subject.part else 'definition'}"][outcome] += 1
        own[outcome] += not subject.part
        if show and (outcome == "unconfirmed" or (place is None and not subject.part)):
            print(f"  {outcome}: {subject} {text}")
    print(server.name, dict(+own))


if __name__ == "__main__":
    totals: dict[str, Counter] = defaultdict(Counter)
    for listing in sorted(Path(sys.argv[1], sys.argv[2]).glob("*/*/listing.json")):
        measure(listing.parent, totals, "--show" in sys.argv)
    for group, counts in sorted(totals.items()):
        print(f"{group}: {counts.total()}", dict(sorted(counts.items())))
