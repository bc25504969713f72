"""Runs the chosen scenarios, and writes into each trace how its run ended."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import Final

from mcp_trace.capture import signals
from mcp_trace.capture.serve.auth.scenarios import SIGN_IN
from mcp_trace.capture.serve.outcomes import Outcomes, lacks_oauth, may_not_know_the_name, trouble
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
        names = self.names or [name for name, each in SCENARIOS.items() if each.by_default]
        scenarios = [SCENARIOS[name] for name in dict.fromkeys(names)]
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
    on_trouble: Callable[[Run, str], None]
    """Is told what went wrong with the client's process."""
    runs: list[Run] = field(default_factory=list)

    async def run_client(self) -> None:
        """Runs the ordinary scenario first, since the rest prove nothing if that fails."""
        plan = self.choice.plan(self.settings.transport)
        with _cancelled_by_signals():
            try:
                await self._run_all([each for each in plan if each[0] is ORDINARY])
                unusable = {run.revision for run in self.runs if not self._outcomes.works(run)}
                rest = [each for each in plan if each[0] is not ORDINARY]
                await self._run_usable([each for each in rest if each[1] not in unusable])
            except asyncio.CancelledError:
                for run in self.runs:
                    run.close(RecorderNote("probe-client was interrupted", "error"))
                return
        self._close_runs()

    async def serve(self, announce: Callable[[Run, str], None]) -> None:
        """Serves each scenario on its newest revision, until a signal asks us to stop."""
        choice = Choice(self.choice.names or [ORDINARY.name], self.choice.revision)
        newest = {each[0].name: each for each in choice.plan(self.settings.transport)}
        self.runs = [Run(*each, self.settings) for each in newest.values()]
        with _cancelled_by_signals(), suppress(asyncio.CancelledError):
            async with AsyncExitStack() as servers:
                for run in self.runs:
                    announce(run, await servers.enter_async_context(run.serving()))
                await asyncio.Event().wait()
        self._close_runs()

    @property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.runs, self.choice.names, self.choice.revision is not None)

    async def _run_usable(self, plan: list[tuple[Scenario, str]]) -> None:
        """A client that has no OAuth is spared all but the plain sign-in."""
        later = [each for each in plan if each[0].needs_sign_in and each[0] is not SIGN_IN]
        await self._run_all([each for each in plan if each not in later])
        without_oauth = {run.revision for run in self.runs if lacks_oauth(run)}
        await self._run_all([each for each in later if each[1] not in without_oauth])

    async def _run_all(self, plan: list[tuple[Scenario, str]]) -> None:
        slots = asyncio.Semaphore(self.settings.jobs)

        async def run_one(scenario: Scenario, revision: str) -> None:
            async with slots:
                self.runs.append(run := Run(scenario, revision, self.settings))
                await run.run_client()
                if may_not_know_the_name(run):
                    # Every scenario has the ordinary one's tool, so that name provokes as well.
                    run.writer.close()
                    again = Run(scenario, revision, self.settings, told=ORDINARY.name)
                    self.runs[self.runs.index(run)] = again
                    await again.run_client()

        try:
            async with asyncio.TaskGroup() as group:
                for each in plan:
                    group.create_task(run_one(*each))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    def _close_runs(self) -> None:
        for run in self.runs:
            note = self._outcomes.note(run)
            run.close(note, self._outcomes.revision_note(run))
            if note and note.effect in ("error", "partial") and (cause := trouble(run)):
                self.on_trouble(run, cause)


def _cancelled_by_signals() -> AbstractContextManager[None]:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None
    return signals.handling_in(loop, signals.STOPPING, lambda _: task.cancel())
