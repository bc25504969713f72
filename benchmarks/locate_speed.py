"""Time the search for sources on a tree of 20,000 files.

    python benchmarks/locate_speed.py

The tree is this environment's own Python code, repeated until there are enough files. It includes
the MCP SDK, so common names such as `search` have many near misses.
"""

import itertools
import json
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

from mcp_trace.locate import place_findings
from mcp_trace.report.model import Finding, Occurrence, Subject

FILES = 20_000
TOOLS = ["search", "fetch", "get_forecast", "list_cities", "get_alerts", "convert_units"]
LINES = ["Starting the weather server", "Error: no cache file was found"]
SERVER = "class Place(BaseModel):\n    zip: str\n" + "".join(
    [f"@mcp.tool()\ndef {name}(\n    place: Place,\n): ...\n" for name in TOOLS]
    + [f"print({line!r})\n" for line in LINES]
)


def make_tree(root: Path) -> int:
    originals = sorted(Path(sysconfig.get_path("purelib")).rglob("*.py"))
    size = 0
    for number, original in zip(range(FILES - 1), itertools.cycle(originals)):
        folder = root / f"package{number // 500}" / f"module{number // 10}"
        folder.mkdir(parents=True, exist_ok=True)
        size += (folder / f"file{number}.py").write_bytes(original.read_bytes())
    (root / "server.py").write_text(SERVER)
    (root / ".gitignore").write_text("".join(f"*.out{n}\ncache{n}/\n" for n in range(75)))
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "add", "."], cwd=root, check=True)
    return size


def finding(trace: Path, kind: str, name: str, part: str = "") -> Finding:
    return Finding(
        clauses=[], revision="", severity="error", party="server", message="", fingerprint="",
        count=1, subject=Subject(kind=kind, name=name, part=part),
        occurrences=[Occurrence(trace=str(trace), line=1, seq=0, excerpt=json.dumps(name))],
    )  # fmt: skip


def main(root: Path) -> None:
    print(f"{FILES} files, {make_tree(root) / 1e6:.0f} MB")
    trace = root / "server.py"
    tools = [finding(trace, "tool", name) for name in TOOLS]
    nested = finding(trace, "tool", TOOLS[2], "inputSchema/properties/place/properties/zip")
    mixed = [*tools, nested, *(finding(trace, "stdout", line) for line in LINES)]
    unknown = [finding(trace, "tool", f"made_at_run_time_{n}") for n in range(100)]
    for findings in (tools[2:3], [*mixed, finding(trace, "header", "Accept")], unknown):
        wall, processor = time.perf_counter(), time.process_time()
        found = sum(each.source is not None for each in place_findings(findings, root, None))
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        print(f"{len(findings)} findings, {found} placed: {wall:.2f} s ({processor:.2f} s of CPU)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
