"""Runs the chosen scenarios, and writes into each trace how its run ended."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Final

from mcp_trace.capture import signals
from mcp_trace.capture.serve.outcomes import speaks, trouble
from mcp_trace.capture.serve.runs import Run, Settings
from mcp_trace.capture.serve.scenario import Scenario, Transport
from mcp_trace.capture.serve.scenarios import ORDINARY, SCENARIOS
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from mcp_trace.trace.events import RecorderNote

CURRENT_REVISIONS: Final = (HANDSHAKE_REVISIONS[-1], STATELESS_REVISIONS[-1])


@dataclass(frozen=True)
class Choice:
    """The scenarios and the revision that the user named, if any."""

    names: Sequence[str] = ()
    revision: str | None = None

    def plan(self, transport: Transport) -> list[tuple[Scenario, str]]:
        scenarios = [SCENARIOS[name] for name in dict.fromkeys(self.names or SCENARIOS)]
        return [
            (scenario, revision)
            for scenario in scenarios
            for revision in self._revisions_of(scenario)
            if scenario.runs_on(revision, transport)
        ]

    def _revisions_of(self, scenario: Scenario) -> Sequence[str]:
        if self.revision:
            return [self.revision]
        is_old = self.names and not set(scenario.revisions) & set(CURRENT_REVISIONS)
        return [max(scenario.revisions, key=REVISIONS.index)] if is_old else CURRENT_REVISIONS


@dataclass
class Suite:
    settings: Settings
    choice: Choice
    on_end: Callable[[Run, str | None], None]
    """Is told of each run, and of what went wrong in it."""
    runs: list[Run] = field(default_factory=list)

    async def run_client(self) -> None:
        """Runs the ordinary scenario first, since the rest prove nothing if that fails."""
        plan = self.choice.plan(self.settings.transport)
        first = await self._run_all([each for each in plan if each[0] is ORDINARY])
        working = [run.revision for run in first if self._works(run)]
        unusable = {run.revision for run in first} - set(working)
        rest = [each for each in plan if each[0] is not ORDINARY and each[1] not in unusable]
        await self._run_all(rest)
        for run in self.runs:
            self._close(run)

    async def serve(self, announce: Callable[[Run, str], None]) -> None:
        """Serves each scenario on its newest revision, until a signal asks us to stop."""
        choice = Choice(self.choice.names or [ORDINARY.name], self.choice.revision)
        newest = {each[0].name: each for each in choice.plan(self.settings.transport)}
        self.runs = [Run(*each, self.settings) for each in newest.values()]
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        with signals.handling(signals.STOPPING, lambda _: loop.call_soon_threadsafe(stop.set)):
            async with AsyncExitStack() as servers:
                for run in self.runs:
                    announce(run, await servers.enter_async_context(run.serving()))
                await stop.wait()
        for run in self.runs:
            self._close(run)

    async def _run_all(self, plan: list[tuple[Scenario, str]]) -> list[Run]:
        slots = asyncio.Semaphore(self.settings.jobs)

        async def run_one(scenario: Scenario, revision: str) -> Run:
            async with slots:
                run = Run(scenario, revision, self.settings)
                await run.run_client()
                return run

        runs = await asyncio.gather(*(run_one(*each) for each in plan))
        self.runs += runs
        return runs

    def _works(self, run: Run) -> bool:
        return trouble(run) is None and speaks(run, exactly=bool(self.choice.revision))

    def _close(self, run: Run) -> None:
        cause = trouble(run)
        run.close([RecorderNote(cause, "partial")] if cause else [])
        self.on_end(run, cause)
