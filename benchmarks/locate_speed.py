"""Time the search for sources on two trees of 20,000 files.

    python benchmarks/locate_speed.py

The first tree is this environment's own Python code, repeated until there are enough files. It
includes the MCP SDK, so common names such as `search` have many near misses. In the second, every
file is a small TypeScript, Go or Python module that defines a tool and prints a line.
"""

import itertools
import json
import re
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from mcp_trace.locate import place_findings
from mcp_trace.report.model import Finding, Occurrence, Subject

FILES = 20_000
VERBS = ["get", "list", "add", "update", "delete", "find", "show", "make", "run", "convert"]
THINGS = ["city", "sky", "cloud", "rain", "wind", "storm", "fog", "sun", "moon", "tide"]
TOOLS = ["search", "fetch", *(f"{verb}_{thing}" for thing in THINGS for verb in VERBS)]
LINES = ["Starting the weather server", "Error: no cache file was found"]
SERVER = "from .places import Place\n" + "".join(
    [f"@mcp.tool()\ndef {name}(\n    place: Place,\n): ...\n" for name in TOOLS]
    + [f"print({line!r})\n" for line in LINES]
)
MODULES = {
    "ts": """import { z } from "zod";
const NAME_@ = "%";
server.registerTool(NAME_@, {
  description: "Looks up record @",
  inputSchema: { place: z.object({ zip: z.string() }) },
}, async ({ place }) => ({ content: [] }));
console.log("Starting worker @");
""",
    "go": """package tools
type Args@ struct {
\tPlace string `json:"place"`
}
func register@(s *mcp.Server) {
\tmcp.AddTool(s, &mcp.Tool{Name: "%", Description: "Looks up record @"},
\t\tfunc(c context.Context, r *mcp.CallToolRequest, a Args@) (*Result, any, error) {})
\tfmt.Println("Error: record @ was not found")
}
""",
    "py": '''from app import mcp
@mcp.tool()
def %(place: str) -> str:
    """Looks up record @."""
    print("Looking up", place)
''',
}


def library_files() -> Iterator[tuple[str, bytes]]:
    for original in itertools.cycle(sorted(Path(sysconfig.get_path("purelib")).rglob("*.py"))):
        yield "py", original.read_bytes()


def tool_files() -> Iterator[tuple[str, bytes]]:
    for number, (extension, text) in enumerate(itertools.cycle(MODULES.items())):
        text = re.sub("@(?!mcp)", str(number), text).replace("%", f"get_record_{number}")
        yield extension, text.encode()


def make_tree(root: Path, files: Iterator[tuple[str, bytes]]) -> int:
    size = 0
    for number, (extension, data) in zip(range(FILES - 2), files, strict=False):
        folder = root / f"package{number // 500}" / f"module{number // 10}"
        folder.mkdir(parents=True, exist_ok=True)
        size += (folder / f"file{number}.{extension}").write_bytes(data)
    (root / "server.py").write_text(SERVER)
    (root / "places.py").write_text("class Place(BaseModel):\n    zip: str\n")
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


def measure(root: Path, names: list[str]) -> None:
    trace = root / "server.py"
    part = "inputSchema/properties/place/properties/zip"
    findings = [finding(trace, "tool", name, part * (n % 2)) for n, name in enumerate(names)]
    findings[3:3] = [finding(trace, "stdout", line) for line in LINES]
    for count in (1, 10, 100):
        wall, processor = time.perf_counter(), time.process_time()
        placed = place_findings(findings[:count], root, None)
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        found = sum(each.source is not None for each in placed)
        print(f"{count} findings, {found} placed: {wall:.2f} s ({processor:.2f} s of CPU)")


RECORDS = [f"get_record_{number}" for number in range(0, FILES, 199)]

if __name__ == "__main__":
    for files, names in ((library_files(), TOOLS), (tool_files(), RECORDS)):
        with tempfile.TemporaryDirectory() as folder:
            print(f"{FILES} files, {make_tree(Path(folder), files) / 1e6:.0f} MB")
            measure(Path(folder), names)
