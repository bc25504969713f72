"""Runs as the Action under a runner, and as the plain command line anywhere else."""

import os
import sys

if sys.argv[1:] or not any(name.startswith(("INPUT_", "GITHUB_ACTIONS")) for name in os.environ):
    from mcp_trace.cli import main

    if sys.argv[1:2] == ["mcp-trace"]:
        del sys.argv[1]
    main()
else:
    from mcp_trace.action.step import run_step

    sys.exit(run_step(os.environ))
