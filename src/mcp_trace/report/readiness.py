"""Advice on moving a server to the newest revision. It never takes part in the gate."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from mcp_trace.report.grouping import grouped


@dataclass(frozen=True, kw_only=True)
class Line:
    path: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Use:
    """One place where a server relies on something."""

    server: str = ""
    tool: str = ""
    """The tool that was running, if exactly one was."""
    detail: str = ""
    """A method or an error code, where the item has several."""
    count: int = 1
    seen: Line
    source: Line | None = None


@dataclass(frozen=True, kw_only=True)
class ReadinessItem:
    id: str
    kind: Literal["removed", "changed", "deprecated"]
    summary: str
    advice: str
    url: str
    is_basic: bool = False
    """A server that speaks the revision at all has dealt with it."""
    uses: list[Use] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Readiness:
    revision: str
    items: list[ReadinessItem] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    """The names of the servers that already speak the revision."""
    examined: list[str] = field(default_factory=list)
    """The traces in which a server spoke an older revision."""
    unexamined: list[str] = field(default_factory=list)
    """The traces of merged reports that were made without `--readiness`."""


def combine_readiness(parts: Iterable[Readiness | None]) -> Readiness | None:
    given = [part for part in parts if part]
    if not given:
        return None
    speakers = {name for part in given for name in part.speakers}
    by_id = grouped((item for part in given for item in part.items), lambda item: item.id)
    items = []
    for first, *others in by_id.values():
        uses = (use for item in (first, *others) for use in item.uses)
        if left := _joined(u for u in uses if not (first.is_basic and u.server in speakers)):
            items.append(replace(first, uses=left))
    kinds = ("removed", "changed", "deprecated")
    return Readiness(
        revision=max(part.revision for part in given),
        items=sorted(items, key=lambda item: (item.is_basic, kinds.index(item.kind), item.id)),
        speakers=sorted(speakers),
        examined=sorted({path for part in given for path in part.examined}),
        unexamined=sorted({path for part in given for path in part.unexamined}),
    )


def _joined(uses: Iterable[Use]) -> list[Use]:
    joined: dict[tuple[str, str, str], Use] = {}
    for use in sorted(uses, key=lambda use: (use.seen.path, use.seen.line)):
        key = (use.server, use.tool, use.detail)
        if first := joined.get(key):
            use = replace(first, count=first.count + use.count, source=first.source or use.source)
        joined[key] = use
    return [joined[key] for key in sorted(joined)]
