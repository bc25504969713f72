"""Times what a workflow waits for: `setup`, `probe` and the judging of the example server, cold.

usage: python -m benchmarks.time_to_verdict [--suite]

With `--suite` it also times the official conformance suite on the same server. That needs Node 22.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.action.runner import ROOT, run_setup

SERVERS = ROOT / "examples/notes-server"
SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
ROUNDS = 3


def timed(command: list, folder: Path, **variables: str) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True)
    # The suite exits with 1, since it calls tools that the example server does not have.
    if done.returncode not in (0, 1):
        sys.exit(f"{command} failed:\n{done.stdout.decode()}{done.stderr.decode()}")
    return time.perf_counter() - start


def ours(folder: Path) -> dict[str, float]:
    start = time.perf_counter()
    run_setup(folder).check_returncode()
    seconds = {"setup": time.perf_counter() - start}
    command = folder / "mcp-trace/bin/mcp-trace"
    server = [sys.executable, SERVERS / "server.py"]
    seconds["probe"] = timed([command, "probe", "-o", "probe.jsonl", "--", *server], folder)
    seconds["judge"] = timed([command, "validate", "probe.jsonl", "--sarif", "out.sarif"], folder)
    return seconds


def official(folder: Path) -> dict[str, float]:
    install = ["npm", "install", "--prefix", ".", "--cache", "cache", SUITE]
    seconds = {"install": timed(install, folder)}
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    start = time.perf_counter()
    command = [sys.executable, SERVERS / "http_server.py", str(port)]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None and not is_listening(port):
            time.sleep(0.02)
        seconds["start the server"] = time.perf_counter() - start
        url = f"http://127.0.0.1:{port}/mcp"
        seconds["run"] = timed(["node_modules/.bin/conformance", "server", "--url", url], folder)
    finally:
        server.terminate()
        server.wait()
    return seconds


def is_listening(port: int) -> bool:
    with socket.socket() as attempt:
        return attempt.connect_ex(("127.0.0.1", port)) == 0


def main() -> None:
    tools = {"mcp-trace": ours} | ({SUITE: official} if "--suite" in sys.argv else {})
    for name, measure in tools.items():
        rounds = []
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as folder:
                rounds.append(measure(Path(folder)))
        best = min(rounds, key=lambda seconds: sum(seconds.values()))
        steps = ", ".join(f"{step} {seconds:.1f} s" for step, seconds in best.items())
        print(f"{name}: {sum(best.values()):.1f} s ({steps})")


if __name__ == "__main__":
    main()
