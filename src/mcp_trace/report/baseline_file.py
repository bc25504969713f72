"""The baseline, as the file that people read and review."""

import json
import re
from dataclasses import asdict
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from mcp_trace import catalog
from mcp_trace.errors import UsageError, nearest
from mcp_trace.protocol.revisions import is_date
from mcp_trace.report.baseline import Baseline, Entry
from mcp_trace.report.user_files import first_fault, line_of, parse_json, read_text


class BaselineFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1]
    accepted: list[Entry]


def baseline_text(baseline: Baseline) -> str:
    document = {"format": 1, "accepted": [asdict(entry) for entry in baseline.entries]}
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode() + "\n"


def read_baseline(path: str) -> Baseline:
    text = read_text(path, "baseline")
    document = parse_json(path, text)
    if not isinstance(document, dict) or "accepted" not in document:
        raise UsageError(f"{path}:1: this is not a baseline; write one with --write-baseline")
    if isinstance(document.get("format"), int) and document["format"] > 1:
        raise UsageError(f"{path}:1: this baseline's format is newer; upgrade mcp-trace to read it")
    try:
        entries = BaselineFile.model_validate(document).accepted
    except ValidationError as error:
        where, fault = first_fault(error)
        name = str(where[-1])
        line = _line_in_entry(text, where[1] if len(where) > 1 else None, f'"{name}"')
        hint = nearest(name, Entry.__annotations__) if fault == "is unknown" else ""
        raise UsageError(f"{path}:{line}: {'/'.join(map(str, where))} {fault}{hint}") from None
    for index, entry in enumerate(entries):
        if catalog.find(entry.clause, entry.revision) is None:
            key = f"{entry.clause}@{entry.revision}"
            known = (clause.key for clause in catalog.every_clause())
            line = _line_in_entry(text, index, '"clause"')
            raise UsageError(f"{path}:{line}: {key} names no clause{nearest(key, known)}")
        if entry.expires is not None and not is_date(entry.expires):
            line = _line_in_entry(text, index, '"expires"')
            fault = "should be null or a date, written YYYY-MM-DD"
            raise UsageError(f"{path}:{line}: accepted/{index}/expires {fault}")
    return Baseline(entries)


def _line_in_entry(text: str, index: int | str | None, word: str) -> int:
    braces = [m.start() for m in re.finditer(r'"(?:[^"\\]|\\.)*"|\{', text) if m[0] == "{"]
    if not isinstance(index, int) or index + 1 >= len(braces):
        return line_of(text, word)
    start, end = [*braces, len(text)][index + 1 : index + 3]
    return line_of(text[:end], word, start)
