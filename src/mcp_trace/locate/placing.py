"""Gives findings their places, as paths from the top of the checkout."""

from dataclasses import replace
from pathlib import Path

from mcp_trace.locate import parse_anchor, place_findings
from mcp_trace.report.model import Finding, Location


def placed(
    findings: list[Finding], root: Path, anchor: str | None, checkout: Path | None
) -> tuple[list[Finding], list[str]]:
    """The findings, and any error. `root` is searched; `checkout` is it or a folder above."""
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
    is_lost = anchor and not (within or above)
    return moved, [f"{anchor}: the anchor is not a file in the source root"] if is_lost else []
