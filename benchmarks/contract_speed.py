"""Times the comparison of 1,000 tools with their contract, in CPU seconds.

python benchmarks/contract_speed.py
"""

import json
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TOOLS = 1000
RUNS = 3


def tool(number: int, edit: str) -> dict:
    """No two tools have the same schema, so that no cache helps."""
    text = {"type": "string", "description": f"What tool {number} looks for."}
    place = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    properties = {
        "query": text,
        "limit": {"type": "integer", "minimum": 1, "maximum": 100 + number},
        "state": {"type": "string", "enum": ["open", "closed", f"stage-{number}"]},
        "tags": {"type": "array", "items": {"type": "string"}},
        "note": {"type": ["string", "null"]},
        "place": place,
    }
    schema = {"type": "object", "properties": properties, "required": ["query"]}
    if edit == "respelled":
        properties["note"] = {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None}
        properties["place"], schema["$defs"] = {"$ref": "#/$defs/Place"}, {"Place": place}
    if edit == "all narrowed" or (edit == "a tenth narrowed" and number % 10 == 0):
        properties["limit"]["maximum"] -= 50
    name = f"{'find' if edit == 'renamed' else 'search'}_{number}"
    return {"name": name, "description": f"Searches archive {number}.", "inputSchema": schema}


def write_trace(path: Path, edit: str) -> None:
    info = {"name": "archives", "version": "1"}
    opening = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
    messages = [
        {"id": 1, "method": "initialize", "params": opening | {"clientInfo": info}},
        {"id": 1, "result": opening | {"serverInfo": info}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
        {"id": 2, "result": {"tools": [tool(number, edit) for number in range(TOOLS)]}},
    ]
    with path.open("w") as file:
        for seq, message in enumerate(messages):
            direction = "client-to-server" if "method" in message else "server-to-client"
            event = {"seq": seq, "direction": direction, "transport": "stdio", "kind": "message"}
            print(json.dumps(event | {"payload": {"jsonrpc": "2.0", **message}}), file=file)


def validate(*words: object) -> tuple[float, dict]:
    """The least CPU time of several runs of the command, and its report."""
    command = [sys.executable, "-m", "mcp_trace", "validate", "--format", "json", *map(str, words)]
    times = []
    for _ in range(RUNS):
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output = subprocess.run(command, capture_output=True, check=False).stdout
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start)
    return min(times), json.loads(output)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        trace, contract = Path(folder, "trace.jsonl"), Path(folder, "contract.json")
        write_trace(trace, "unchanged")
        print(f"{'writing':<17}{validate(trace, '--write-contract', contract)[0]:.2f} s")
        for edit in ("unchanged", "a tenth narrowed", "renamed", "respelled", "all narrowed"):
            write_trace(trace, edit)
            seconds, report = validate(trace, "--contract", contract)
            classes = Counter(change["class"] for change in report["changes"])
            print(f"{edit:<17}{seconds:.2f} s  {dict(classes)}")


if __name__ == "__main__":
    main()
