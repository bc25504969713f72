"""Writes the parts of docs/ that come from the code. A test fails when they are stale."""

import json
import re
from collections.abc import Iterable
from dataclasses import MISSING
from pathlib import Path
from typing import Any

import msgspec
import yaml
from pydantic import TypeAdapter

from mcp_trace import catalog
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.render.clause_reference import LISTINGS
from mcp_trace.report.baseline_file import BaselineFile
from mcp_trace.report.model import Report
from mcp_trace.run.option_types import config_model
from mcp_trace.run.options import FIELDS, choices
from mcp_trace.trace.events import Event

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
DIALECT = "https://json-schema.org/draft/2020-12/schema"


def table(head: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> str:
    lines = [head, ("---",) * len(head), *rows]
    return "".join("| " + " | ".join(map(str, cells)) + " |\n" for cells in lines)


def code(value: object) -> str:
    text = json.dumps(value) if isinstance(value, bool) else value
    return "" if value in (None, MISSING) else f"`{text}`"


def specification(revision: str) -> list[catalog.Clause]:
    return [clause for clause in catalog.clauses(revision) if not clause.is_advice]


def tables() -> dict[str, str]:
    action = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
    inputs = (
        (code(k), code(v.get("default")), v["description"]) for k, v in action["inputs"].items()
    )
    outputs = ((code(name), output["description"]) for name, output in action["outputs"].items())
    options = (
        (code(key), code(o.default), " ".join([o.metadata["help"], *map(code, choices(o))]))
        for key, o in FIELDS.items()
    )
    counts = (
        (f"[{r}](clauses/{r}.md)", len(specification(r)), sum(c.judged for c in specification(r)))
        for r in reversed(REVISIONS)
    )
    return {
        "inputs": table(("Input", "Default", "Meaning"), inputs),
        "outputs": table(("Output", "Meaning"), outputs),
        "options": table(("Key", "Default", "Meaning"), options),
        "counts": table(("Revision", "Clauses", "Judged"), counts),
    }


def event_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Event)
    members = schema["$defs"]["Event"]["properties"]
    for name in [name for name in members if name.startswith("mcp-trace:")]:
        del members[name]  # the reader's own, and never written
    return schema


def config_schema() -> dict[str, Any]:
    schema = config_model().model_json_schema()
    keys = schema["properties"]
    keys["summary"]["anyOf"].append({"type": "boolean"})
    keys["annotations"] = {"type": "boolean", "description": "Whether the Action annotates."}
    return schema


def generated() -> dict[Path, str]:
    schemas = {
        "trace-event": event_schema(),
        "report": TypeAdapter(Report).json_schema(),
        "config": config_schema(),
        "baseline": BaselineFile.model_json_schema(),
    }
    files = {
        DOCS / f"schemas/{name}.json": json.dumps({"$schema": DIALECT, **schema}, indent=2) + "\n"
        for name, schema in schemas.items()
    }
    for revision in REVISIONS:
        note = "<!-- Generated from the catalog by `make docs`. -->\n"
        files[DOCS / f"clauses/{revision}.md"] = note + LISTINGS["markdown"](
            specification(revision)
        )
    made = tables()
    for page in DOCS.glob("*.md"):
        files[page] = re.sub(
            r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
            lambda block: block[1] + made[block[2]] + block[3],
            page.read_text("utf-8"),
            flags=re.DOTALL,
        )
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
