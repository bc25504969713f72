"""Serves the notes over Streamable HTTP, on the port that is given as the argument."""

import sys

from server import server

server.run("streamable-http", port=int(sys.argv[1]))
