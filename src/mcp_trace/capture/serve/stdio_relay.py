"""The process that a stdio client starts as its server. It relays to the scripted one.

It runs as a script, with the standard library alone. Each line that it sends is a word and its
data: `input`, `closed` once the client has closed its input, or `signal`.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress

_LAST_INPUT_SECONDS = 0.3
_WAKE_SECONDS = 0.1


def main(port: int) -> None:
    server = socket.create_connection(("127.0.0.1", port))

    def pass_input() -> None:
        with suppress(OSError):
            while chunk := os.read(0, 16 * 1024):
                server.sendall(b"input %s\n" % chunk.hex().encode())
        with suppress(OSError):
            server.sendall(b"closed\n")

    def pass_output() -> None:
        with suppress(OSError):
            while chunk := server.recv(64 * 1024):
                sys.stdout.buffer.write(chunk)
                sys.stdout.buffer.flush()

    def report_signal(number: int, _: object) -> None:
        # An input that was closed just before the signal must be reported first.
        reader.join(_LAST_INPUT_SECONDS)
        with suppress(OSError):
            server.sendall(b"signal %d\n" % number)
        os._exit(128 + number)

    reader = threading.Thread(target=pass_input, daemon=True)
    reader.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, report_signal)
    writer = threading.Thread(target=pass_output, daemon=True)
    writer.start()
    # Python runs a signal's handler only when this thread wakes, and a signal may not wake it.
    while writer.is_alive():
        writer.join(_WAKE_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
