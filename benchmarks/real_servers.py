"""Probes published servers, and records the official conformance suite against a few others.

    python benchmarks/real_servers.py FOLDER [--only NAME]... [install] [probe] [suite] [report]

Needs Linux, root, uv, git, ip and a recent Node. The servers, listed in real_servers.toml, are
other people's code. So they are installed without install scripts, and run as `nobody` in a scratch
folder, on a network that has only loopback, with none of this shell's environment.
"""

import argparse
import ctypes
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcp_trace import validate
from mcp_trace.capture.child import Child
from mcp_trace.report.defects import defects

HERE = Path(__file__).resolve().parent
SERVERS = tomllib.loads((HERE / "real_servers.toml").read_text())
SUITE = {"npm": ["@modelcontextprotocol/conformance@0.2.0-alpha.12"]}
STEPS = ("install", "probe", "suite", "report")
MCP_TRACE = [sys.executable, "-m", "mcp_trace"]
NOBODY = 65534
# For Node servers that have no option for the address, and would listen on every interface.
LOOPBACK = (
    "data:text/javascript,import {Server} from 'node:net'; const {listen} = Server.prototype;"
    "Server.prototype.listen = function (port) { return listen.call(this, port, '127.0.0.1') }"
)


def install(server: dict, home: Path) -> None:
    if "pypi" in server:
        subprocess.run(["uv", "venv", "-q", "--clear", "-p", "/usr/bin/python3", home], check=True)
        wheels = ["uv", "pip", "install", "-q", "--only-binary", ":all:", "-p", home / "bin/python"]
        subprocess.run([*wheels, *server["pypi"]], check=True)
    else:
        packages = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([*packages, "--prefix", home, *server["npm"]], check=True)
    for program in programs(server, home).iterdir() if "bin" in server else ():
        program.chmod(0o755)


def programs(server: dict, home: Path) -> Path:
    return home / server.get("bin", "bin" if "pypi" in server else "node_modules/.bin")


def confined(scratch: Path) -> list[str]:
    """What to put before a command. Empties the scratch folder."""
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    shutil.chown(scratch, NOBODY)
    path = f"{Path(shutil.which('node') or '').parent}:/usr/bin:/bin"
    user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    settings = [f"PATH={path}", f"HOME={scratch}", "FASTMCP_CHECK_FOR_UPDATES=off"]
    cache = scratch.with_name("compiled")  # or each of a probe's sessions compiles the server anew
    cache.mkdir(exist_ok=True)
    shutil.chown(cache, NOBODY)
    settings += [f"PYTHONPYCACHEPREFIX={cache}", f"NODE_COMPILE_CACHE={cache}"]
    return [*user, "env", "-i", "-C", str(scratch), *settings]


def command(folder: Path, name: str, transport: str, port: int = 0) -> list[str]:
    server, scratch = SERVERS[name], folder / "scratch" / name
    prefix = confined(scratch)
    if "prepare" in server:
        subprocess.run([*prefix, *shlex.split(server["prepare"])], check=True)
    home = programs(server, folder / "installed" / name)
    values = {"bin": home, "port": port, "scratch": scratch, "here": HERE, "loopback": LOOPBACK}
    return prefix + [word.format(**values) for word in shlex.split(server[transport])]


@contextmanager
def serving(folder: Path, name: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    words = command(folder, name, "http", port)
    with (
        (folder / "scratch" / f"{name}.log").open("wb") as log,
        Child(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log),
    ):
        for _ in range(300):
            with socket.socket() as knock:
                if knock.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        else:
            sys.exit(f"{name} did not start; see {log.name}")
        yield f"http://127.0.0.1:{port}/mcp"


def probe(folder: Path, name: str) -> None:
    def run(transport: str, *target: str) -> None:
        trace = folder / "probe" / f"{name}.{transport}.jsonl"
        trace.parent.mkdir(exist_ok=True)
        with trace.with_suffix(".txt").open("w") as text:
            words = [*MCP_TRACE, "probe", "-o", trace, "--force", *target]
            done = subprocess.run(words, stdout=text, stderr=text, cwd=folder)
        print(f"{trace.stem}: exit {done.returncode}", flush=True)

    if "suite" in SERVERS[name]:
        return
    if "stdio" in SERVERS[name]:
        run("stdio", "--", *command(folder, name, "stdio"))
    if "http" in SERVERS[name]:
        with serving(folder, name) as url:
            run("http", "--url", url)


def suite(folder: Path, name: str) -> None:
    """Record one trace for each scenario, and keep the suite's own results beside it."""
    scratch = folder / "scratch" / f"{name}.suite"
    program = str(programs(SUITE, folder / "installed/suite") / "conformance")
    for revision in SERVERS[name].get("suite", ()):
        results = folder / "suite" / name / revision
        shutil.rmtree(results, ignore_errors=True)
        results.mkdir(parents=True)
        listed = subprocess.check_output([*confined(scratch), program, "list"], text=True)
        scenarios = re.findall(rf"- (\S+) \[.*{revision}", listed.partition("Client scenarios")[0])
        with serving(folder, name) as url:
            for scenario in scenarios:
                words = [*confined(scratch), program, "server", "--scenario", scenario]
                words += ["--spec-version", revision, "--timeout", "10000", "-o", "."]
                script = f'exec {shlex.join(words)} --url "$MCP_TRACE_URL"'
                record = ["record", "-o", results / f"{scenario}.jsonl", "--upstream", url]
                with (results / f"{scenario}.txt").open("w") as text:
                    subprocess.run(
                        [*MCP_TRACE, *record, "--", "sh", "-c", script], stdout=text, stderr=text
                    )
                for checks in scratch.glob("*/checks.json"):
                    shutil.copy(checks, results / f"{scenario}.json")
        print(f"{name} {revision}: {len(scenarios)} scenarios", flush=True)


def report(folder: Path, name: str) -> None:
    for trace in sorted(folder.glob(f"probe/{name}.*.jsonl")):
        judged = validate(str(trace), party="server")
        print(f"\n{trace.stem}: {judged.verdict} on {', '.join(judged.traces[0].agreed)}")
        for defect in defects(judged.findings):
            finding = defect.finding
            print(f"  {finding.severity} {finding.key}: {finding.message}")
    for results in sorted(folder.glob(f"suite/{name}/*")):
        print(f"\n{name} under the suite, on {results.name}")
        print(" ", dict(Counter(map(compare, sorted(results.glob("*.jsonl"))))))


def compare(trace: Path) -> str:
    """Which of the two judges fails the server in one scenario. Prints what either objects to."""
    checks = json.loads(trace.with_suffix(".json").read_text())
    theirs = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
    ours = [f for f in validate(str(trace), party="server").findings if f.severity != "notice"]
    for check in theirs:
        said = check.get("errorMessage") or check["description"]
        print(f"  {trace.stem}: suite {check['status'].lower()}: {' '.join(said.split())[:160]}")
    for finding in ours:
        print(f"  {trace.stem}: mcp-trace {finding.severity} {finding.key}: {finding.message}")
    suite_fails = any(check["status"] == "FAILURE" for check in theirs)
    we_fail = any(finding.severity == "error" for finding in ours)
    return ("neither", "suite only", "mcp-trace only", "both")[suite_fails + 2 * we_fail]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("steps", nargs="*", metavar="STEP")
    parser.add_argument("--only", action="append", choices=SERVERS)
    arguments = parser.parse_intermixed_args()
    folder, steps, names = arguments.folder, arguments.steps or STEPS, arguments.only or SERVERS
    if unknown := set(steps) - set(STEPS):
        parser.error(f"no such step: {', '.join(unknown)}")
    if "install" in steps:
        for name in [*names, "suite"]:
            install(SERVERS.get(name, SUITE), folder / "installed" / name)
    if {"probe", "suite"} & set(steps):
        leave_the_network()
    for step in (probe, suite, report):
        for name in names if step.__name__ in steps else ():
            step(folder, name)


def leave_the_network() -> None:
    """Give this process and its children a network of their own, with only loopback."""
    clone_newnet = 0x40000000
    if ctypes.CDLL(None, use_errno=True).unshare(clone_newnet):
        sys.exit(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


if __name__ == "__main__":
    main()
