"""Completes the advice of `--readiness`: which traces it lacks, and the source of each use."""

import os
from dataclasses import replace
from pathlib import Path

from mcp_trace.catalog.readiness import TARGET, differences
from mcp_trace.locate.git import Repository
from mcp_trace.locate.tree import Tree
from mcp_trace.locate.uses import Feature, find_use
from mcp_trace.report.readiness import Line, Readiness, ReadinessItem, Use


def completed(
    readiness: Readiness | None, unexamined: list[str], root: str | None, checkout: Path | None
) -> Readiness:
    readiness = readiness or Readiness(revision=TARGET)
    readiness = replace(readiness, unexamined=sorted({*readiness.unexamined, *unexamined}))
    if not (root and os.path.isdir(root)):
        return readiness
    top = Path(root).resolve()
    tree = Tree(top, Repository(top))
    folder = top.relative_to((checkout or top).resolve())

    def placed(item: ReadinessItem, use: Use) -> Use:
        if (row := differences().get(item.id)) is None:
            return use
        code = [use.detail[1:]] if use.detail.startswith("-") else []
        found = find_use(tree, Feature(row.calls, (*row.literals, *code)), use.tool)
        if found is None:
            return use
        return replace(use, source=Line(path=(folder / found.path).as_posix(), line=found.line))

    items = [replace(i, uses=[placed(i, use) for use in i.uses]) for i in readiness.items]
    return replace(readiness, items=items)
