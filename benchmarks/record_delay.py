"""Measures the delay that `mcp-trace record` adds to a message on stdio.

usage: python benchmarks/record_delay.py [ROUND_TRIPS]

A client sends a line to an echo server and waits for it, directly and through the recorder, in
turn. A round trip is two messages, so the delay is half the difference. Exits 1 if the median delay
of any size up to 10 kB reaches 1 ms.
"""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

ECHO = "import sys\nfor line in sys.stdin.buffer: print(end=line.decode(), flush=True)"
SIZES = (200, 10_000, 1_000_000)
TARGET_MS, TARGET_UP_TO_BYTES = 1.0, 10_000
WARM_UP = 20


def message(size: int) -> bytes:
    content = [{"type": "text", "text": "x" * 70}] * (size // 100)
    return json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"content": content}}).encode() + b"\n"


def round_trip_ms(server: subprocess.Popen[bytes], line: bytes) -> float:
    assert server.stdin and server.stdout
    start = time.perf_counter()
    server.stdin.write(line)
    server.stdin.flush()
    answer = server.stdout.readline()
    elapsed = time.perf_counter() - start
    assert answer.strip() == line.strip()
    return elapsed * 1000


def delays_ms(line: bytes, round_trips: int) -> list[float]:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        echo = [sys.executable, "-c", ECHO]
        recorder = [sys.executable, "-m", "mcp_trace", "record", "-o", folder, "--", *echo]
        direct, recorded = (
            stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
            for command in (echo, recorder)
        )
        return [
            (round_trip_ms(recorded, line) - round_trip_ms(direct, line)) / 2
            for _ in range(WARM_UP + round_trips)
        ][WARM_UP:]


def main() -> int:
    round_trips = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores\n")
    print("| Message | Median delay | 90th percentile |\n|---|---|---|")
    missed = False
    for size in SIZES:
        in_target = size <= TARGET_UP_TO_BYTES
        delays = delays_ms(message(size), round_trips if in_target else max(round_trips // 40, 10))
        median, high = statistics.median(delays), statistics.quantiles(delays, n=10)[-1]
        print(f"| {size:,} bytes | {median:.2f} ms | {high:.2f} ms |")
        missed |= in_target and median >= TARGET_MS
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
