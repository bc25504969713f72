"""Chooses each finding's place: its source, else its committed trace, else the anchor."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mcp_trace.locate.definitions import KINDS, find_definition
from mcp_trace.locate.git import Repository
from mcp_trace.locate.prints import find_print
from mcp_trace.locate.properties import find_property
from mcp_trace.locate.tracebacks import find_failing_line
from mcp_trace.locate.tree import SearchLimitReached, Tree
from mcp_trace.report.model import Finding, Location


def place_findings(findings: list[Finding], root: Path, anchor: str | None) -> list[Finding]:
    """Copies of `findings`, with `source` or `anchor` set to a line under `root`."""
    root = Path(os.path.realpath(root))
    repository = Repository(root)
    tree = Tree(root, repository)
    fallback = parse_anchor(anchor, root) if anchor else None
    placed = []
    for finding in findings:
        source = _source(finding, tree) or find_failing_line(tree, finding.stderr)
        shown_at = None if source else _anchor(finding, root, repository, fallback)
        placed.append(replace(finding, source=source, anchor=shown_at))
    return placed


def place_in_checkout(
    findings: list[Finding], root: Path, anchor: str | None, checkout: Path | None
) -> tuple[list[Finding], list[str]]:
    """Like `place_findings`, with paths relative to `checkout`, which is `root` or lies above it.

    It also returns an error if the anchor is in neither folder.
    """
    folder = root.resolve().relative_to((checkout or root).resolve())

    def from_top(place: Location | None) -> Location | None:
        return place and replace(place, path=(folder / place.path).as_posix())

    within = parse_anchor(anchor, root) if anchor else None
    above = parse_anchor(anchor, checkout) if anchor and checkout and not within else None
    moved = []
    for before, now in zip(findings, place_findings(findings, root, anchor), strict=True):
        # The job that made a stored report may have had a checkout, and this one none.
        source = from_top(now.source) or before.source
        shown_at = None if source else from_top(now.anchor) or above
        moved.append(replace(now, source=source, anchor=shown_at))
    is_missing = anchor and not (within or above)
    return moved, [f"{anchor}: the anchor is not a file in the source root"] if is_missing else []


def parse_anchor(anchor: str, root: Path) -> Location | None:
    """The place that `path` or `path:line` names, if that is a file under `root`."""
    path, _, line = anchor.rpartition(":")
    if not (path and line.isdecimal() and len(line) < 10):
        path, line = anchor, "1"
    relative = _file_under(root, root / path.replace("\\", "/"))
    return Location(path=relative, line=max(int(line), 1)) if relative else None


def _file_under(root: Path, path: Path) -> str | None:
    try:
        real = Path(os.path.realpath(path))
        return real.relative_to(os.path.realpath(root)).as_posix() if real.is_file() else None
    except (OSError, ValueError):
        return None


def _source(finding: Finding, tree: Tree) -> Location | None:
    subject = finding.subject
    # A subject leaves out dates and IDs, but the source may spell them out.
    same_kind = (name.subject for name in finding.formerly if name.subject.kind == subject.kind)
    if subject.kind in (*KINDS, "stdout") and (exact := next(same_kind, None)):
        subject = replace(subject, name=exact.name)
    if finding.party != "server" or not subject.name.strip():
        return None
    definition = None
    with suppress(SearchLimitReached):
        if subject.kind == "stdout":
            excerpt = finding.occurrences[0].excerpt if finding.occurrences else ""
            return find_print(tree, subject.name, excerpt)
        if subject.kind in KINDS and (
            definition := find_definition(tree, subject.kind, subject.name)
        ):
            return find_property(tree, definition, subject.part) or definition.location
    return definition.location if definition else None


def _anchor(
    finding: Finding, root: Path, repository: Repository, fallback: Location | None
) -> Location | None:
    if not finding.occurrences:
        return fallback
    first = finding.occurrences[0]
    relative = _file_under(root, Path(first.trace))
    if relative is None or not repository.tracks(relative):
        return fallback
    return None if relative == first.trace else Location(path=relative, line=first.line)
