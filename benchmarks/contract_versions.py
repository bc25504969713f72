"""Compares the contracts of consecutive published versions of real servers.

    python benchmarks/contract_versions.py FOLDER [install] [record] [report]

It needs what real_servers.py needs, and confines the servers in the same way. It only lists what
they offer, and calls no tool. `report` prints every breaking change, for a person to read.
"""

import json
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

from real_servers import MCP_TRACE, confined, leave_the_network

from mcp_trace import validate

# Each entry is a package, its program with arguments, and its versions in order.
NPM = {
    "@modelcontextprotocol/server-filesystem": (
        "mcp-server-filesystem .",
        "2025.3.28 2025.7.1 2025.7.29 2025.8.18 2025.8.21 2025.11.25 2025.12.18 2026.1.14 2026.7.4",
    ),
    "@modelcontextprotocol/server-memory": (
        "mcp-server-memory",
        "2025.4.25 2025.8.4 2025.9.25 2025.11.25 2026.1.26 2026.7.4 2026.8.31",
    ),
    "@modelcontextprotocol/server-everything": (
        "mcp-server-everything",
        "2025.8.18 2025.9.12 2025.9.25 2025.11.25 2025.12.18 2026.1.14 2026.1.26 2026.7.4",
    ),
    "@modelcontextprotocol/server-sequential-thinking": (
        "mcp-server-sequential-thinking",
        "0.6.2 2025.7.1 2025.11.25 2025.12.18 2026.7.4 2026.8.31",
    ),
    "@playwright/mcp": ("playwright-mcp", "0.0.73 0.0.74 0.0.75 0.0.76 0.0.77 0.0.78"),
}
PYPI = {
    "mcp-server-git": (
        "mcp-server-git",
        "2025.1.14 2025.7.1 2025.9.25 2025.11.25 2025.12.18 2026.1.14 2026.6.4",
    ),
    "mcp-server-time": (
        "mcp-server-time --local-timezone UTC",
        "2025.7.1 2025.8.4 2025.9.24 2025.9.25 2026.1.26 2026.6.4",
    ),
}
PYTHON_SDK = "mcp==1.30.0"
LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")


def install(package: str, version: str, home: Path) -> None:
    """A Node server gets the SDK and the zod of its day, which write its schemas."""
    if package in NPM:
        dates = json.loads(subprocess.check_output(["npm", "view", package, "time", "--json"]))
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund"]
        is_pinned = package == "@playwright/mcp"  # It bundles its SDK.
        that_day = [] if is_pinned else [f"--before={dates[version][:10]}T23:59:59Z"]
        subprocess.run([*npm, *that_day, "--prefix", home, f"{package}@{version}"], check=True)
    else:
        subprocess.run(["uv", "venv", "-q", "--clear", "-p", "/usr/bin/python3", home], check=True)
        wheels = ["uv", "pip", "install", "-q", "--only-binary", ":all:", "-p", home / "bin/python"]
        subprocess.run([*wheels, f"{package}=={version}", PYTHON_SDK], check=True)


def record(command: list[str], trace: Path) -> None:
    """Opens one session through the recorder, and reads each list to its end."""
    words = [*MCP_TRACE, "record", "-o", str(trace), "--force", "--", *command]
    with subprocess.Popen(words, stdin=-1, stdout=-1, stderr=subprocess.DEVNULL) as server:
        ids = iter(range(1, 10_000))

        def send(**message: object) -> None:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        def ask(method: str, **params: object) -> dict:
            send(id=(number := next(ids)), method=method, params=params)
            messages = (json.loads(line) for line in server.stdout if line.startswith(b"{"))
            answer = next(m for m in messages if m.get("id") == number and "method" not in m)
            return answer.get("result", {})

        client = {"name": "lister", "version": "1"}
        agreed = ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        for method in LISTS:
            page = ask(method) if method.partition("/")[0] in agreed["capabilities"] else {}
            while page.get("nextCursor"):
                page = ask(method, cursor=page["nextCursor"])
        server.terminate()


def report(name: str, traces: list[Path]) -> Counter:
    counts = Counter(pairs=len(traces) - 1)
    for before, after in pairwise(traces):
        for change in validate(after, contract=before).changes:
            counts[change["class"]] += 1
            if change["class"] == "breaking":
                print(f"  {after.stem}: {change['message']}")
    print(name, dict(counts))
    return counts


def main() -> None:
    folder, *steps = Path(sys.argv[1]).resolve(), *(sys.argv[2:] or ("install", "record", "report"))
    servers = {
        package: [folder / f"{package.replace('/', '+')}@{v}" for v in versions.split()]
        for package, (_, versions) in (NPM | PYPI).items()
    }
    for package, homes in servers.items() if "install" in steps else ():
        for home in homes:
            if not home.exists():
                install(package, home.name.rpartition("@")[2], home)
    if "record" in steps:
        leave_the_network()
        for package, homes in servers.items():
            program, *arguments = (NPM | PYPI)[package][0].split()
            for home in homes:
                path = home / ("node_modules/.bin" if package in NPM else "bin") / program
                command = [*confined(folder / "scratch" / "server"), str(path), *arguments]
                record(command, Path(f"{home}.jsonl"))
    if "report" in steps:
        traces = {name: [Path(f"{home}.jsonl") for home in servers[name]] for name in servers}
        print("all", dict(sum((report(*pair) for pair in traces.items()), Counter())))


if __name__ == "__main__":
    main()
