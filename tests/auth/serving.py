"""Serves an authorization scenario inside the test's process."""

import asyncio

from mcp_trace.capture.serve.auth.scenarios import SCENARIOS
from mcp_trace.capture.serve.runs import Run, Settings

BY_NAME = {scenario.name.removeprefix("auth/"): scenario for scenario in SCENARIOS}


def serve(folder, name, revision, use):
    """Calls `use` with the scenario's URL and context, and gives its result and the trace."""

    async def run_scenario():
        run = Run(BY_NAME[name], revision, Settings([], folder))
        async with run.serving() as url:
            return await asyncio.to_thread(use, url, run.context), run.writer.path

    return asyncio.run(run_scenario())
