"""Runs a whole probe: it follows a plan for each revision that the server accepts."""

import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Final

from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.capabilities import REDUCED_SETS
from mcp_trace.capture.probe.constants import UNKNOWN_REVISION
from mcp_trace.capture.probe.errors import NeverListened, ProbeError, SessionLost, StopProbe
from mcp_trace.capture.probe.opening import (
    SessionRefused,
    SlowStart,
    discover_unknown_revision,
    initialize,
)
from mcp_trace.capture.probe.plan import full_plan, reduced_capabilities_plan
from mcp_trace.capture.probe.sessions import Sessions
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.state import Incident, Outcome, RevisionProbe, Step
from mcp_trace.capture.probe.steps.apps import apps_plan, host_capabilities
from mcp_trace.capture.probe.steps.http_clients import retry_lost_session
from mcp_trace.capture.probe.steps.http_faults import older_client_faults
from mcp_trace.capture.probe.steps.lists import harmless_method
from mcp_trace.capture.probe.transports.connecting import connect
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.revisions import TRAITS
from mcp_trace.trace.events import Effect
from mcp_trace.trace.writer import TraceWriter

_MAX_INCIDENTS: Final = 5

Plan = Callable[[RevisionProbe], Iterator[Step]]
Work = Callable[[], Awaitable[object]]
Progress = Callable[[str], None]


async def run_probe(
    settings: Settings,
    writer: TraceWriter,
    progress: Progress = lambda text: None,
    meanwhile: Callable[[], None] = lambda: None,
) -> Outcome:
    """`meanwhile` is the caller's own work, done while a stdio server's first process starts."""
    outcome, budget = Outcome(), Budget(settings)
    try:
        with tempfile.TemporaryDirectory(prefix="mcp-trace-", ignore_cleanup_errors=True) as empty:
            root_uri = (settings.root or Path(empty)).as_uri()
            async with connect(settings, writer, budget) as connector:
                sessions = Sessions(settings, budget, outcome, connector, root_uri, meanwhile)
                await _Runner(sessions, progress).run()
    except StopProbe as stop:
        effect: Effect = "limit" if stop.is_users_limit else "partial"
        outcome.facts.note(f"The probe stopped early, since {stop}.", effect, stop.remedy)
        if not outcome.revisions:
            outcome.failure = f"the probe stopped before a session opened, since {stop}"
    except ProbeError as error:
        outcome.error = str(error)
        if isinstance(error, NeverListened):
            outcome.incidents.append(Incident("The server did not start.", error.output))
    return outcome


class _Runner:
    def __init__(self, sessions: Sessions, progress: Progress) -> None:
        self._sessions = sessions
        self._settings = sessions.settings
        self._outcome = sessions.outcome
        self._progress = progress
        self._reduced_capabilities: list[Json] = []

    async def run(self) -> None:
        only = self._settings.revision
        # The newest come first, so that a probe that runs out of time has covered them.
        revisions = [only] if only else list(reversed(TRAITS))
        optional = [r for r in revisions if not only and not TRAITS[r].has_handshake]
        ignored = await self._probe_optional(optional)
        await self._probe_required([r for r in revisions if r not in optional])
        if ignored and self._outcome.revisions:
            self._outcome.facts.note(
                f"The server did not answer server/discover, so {ignored} was not probed. "
                f"If it means to speak that revision, pass --revision {ignored}."
            )
        try:
            with suppress(SessionRefused):
                extras = self._extra_sessions()
                self._expect(len(extras))
                for work in extras:
                    await self._undisturbed(work)
        except SessionLost as lost:
            self._sessions.note_incident(f"In a last session, the server {lost}.")

    async def _probe_optional(self, stateless_revisions: list[str]) -> str | None:
        """An older server may refuse `server/discover`, ignore it, or die of it.

        Returns the revision that the server ignored, if any.
        """
        for revision in stateless_revisions:
            try:
                await self._follow_plan(revision, full_plan)
            except SessionLost:
                break
            except SessionRefused as refused:
                if not refused.is_from_stateless_server:
                    return revision if refused.is_silence else None
        return None

    async def _probe_required(self, revisions: list[str]) -> None:
        """Unless some revision is accepted, the first refusal is the probe's failure."""
        first_error: SessionRefused | SessionLost | None = None
        for index, revision in enumerate(revisions):
            self._expect(len(revisions) - index + len(self._extra_sessions()))
            try:
                if revision not in self._outcome.revisions:
                    await self._undisturbed(partial(self._follow_plan, revision, full_plan))
            except SessionLost as lost:
                first_error = first_error or lost
                self._sessions.note_incident(f"While starting, the server {lost}.")
                break
            except SessionRefused as refused:
                first_error = first_error or refused
                if refused.wants_credentials:
                    break
        if self._outcome.revisions:
            return
        if isinstance(first_error, SessionRefused) and first_error.is_wrong_call:
            self._outcome.is_wrong_address = not first_error.wants_credentials
            raise ProbeError(f"the server {first_error}")
        self._outcome.failure = f"no session opened: the server {first_error}"

    def _extra_sessions(self) -> list[Work]:
        """What needs a session of its own: an unknown revision, and other capabilities."""
        stateless = self._outcome.accepted_stateless
        with_handshake = self._outcome.accepted_with_handshake
        extras: list[Work] = []
        if self._outcome.facts.has_apps:
            revision = (with_handshake or stateless)[0]
            extras.append(
                partial(self._follow_plan, revision, apps_plan, host_capabilities(revision))
            )
        if stateless and not self._settings.url:
            extras.append(partial(self._ask_for_unknown_revision, stateless[0]))
        if with_handshake:
            extras += [
                partial(self._follow_plan, with_handshake[0], reduced_capabilities_plan, reduced)
                for reduced in REDUCED_SETS
                if reduced in self._reduced_capabilities
            ]
            extras.append(partial(self._ask_for_unknown_revision, with_handshake[0]))
        elif stateless and not self._settings.revision:
            extras.append(partial(self._follow_plan, stateless[0], older_client_faults))
        return extras

    async def _ask_for_unknown_revision(self, like: str) -> None:
        async with self._sessions.client(like) as client:
            timeout = self._sessions.opening_timeout(client)
            if client.stateless:
                await discover_unknown_revision(client, timeout)
            else:
                await initialize(client, UNKNOWN_REVISION, timeout)

    def _expect(self, sessions: int) -> None:
        """Sessions are prepared only for a server that has been through one without incident."""
        if self._outcome.revisions and not self._outcome.incidents:
            self._sessions.connector.expect(sessions)

    async def _undisturbed(self, work: Work) -> None:
        """Run a session, and once more alone if the server's other processes may have upset it."""
        accepted = list(self._outcome.revisions)
        try:
            await work()
        except (SessionLost, SessionRefused, ProbeError):
            if not self._sessions.is_disturbed:
                raise
        if self._sessions.is_disturbed:
            self._outcome.revisions = accepted
            await self._sessions.connector.stop_starting_ahead()
            await work()

    async def _follow_plan(self, asked: str, plan: Plan, reduced: Json | None = None) -> None:
        """Raises `SessionRefused` or `SessionLost` if the first session does not open."""
        async with AsyncExitStack() as session:
            try:
                probe = await self._open(session, asked, reduced)
            except SlowStart:
                probe = await self._open(session, asked, reduced)
            agreed = probe.traits.date
            if self._settings.revision not in (None, agreed):
                raise ProbeError(f"the server answered {agreed} when asked for {asked}")
            if plan is full_plan:
                if agreed in self._outcome.revisions:
                    return
                self._outcome.revisions.append(agreed)
                newest = self._outcome.accepted_stateless[:1]
                probe.thorough = agreed in newest + self._outcome.accepted_with_handshake[:1]
            for step in plan(probe):
                if self._sessions.is_disturbed:
                    return
                if step.name not in probe.facts.fatal_steps:
                    if probe.client.transport.lost:
                        await self._reopen(session, probe, reduced)
                    await self._run_step(step, probe)
            if probe.thorough and probe.traits.has_handshake:
                self._reduced_capabilities = probe.client.reduced_capabilities

    async def _run_step(self, step: Step, probe: RevisionProbe) -> None:
        revision = probe.traits.date
        self._progress(f"{revision}, {self._sessions.budget.requests} requests: {step.name}")
        if "ping" in probe.facts.fatal_steps:
            probe.client.liveness_method = harmless_method(probe)
        try:
            await step.run(probe, *step.arguments)
        except SessionLost as lost:
            if self._sessions.is_disturbed:
                return
            probe.facts.fatal_steps.add(step.name)
            self._sessions.note_incident(f"At {step.name} on {revision}, the server {lost}.")
            await retry_lost_session(probe)
        self._sessions.stop_if_unreachable(probe.client)
        if len(self._outcome.incidents) >= _MAX_INCIDENTS:
            why = f"the server hung or went away {_MAX_INCIDENTS} times"
            raise StopProbe(why, "mend what the notes name")

    async def _open(
        self, session: AsyncExitStack, revision: str, reduced: Json | None
    ) -> RevisionProbe:
        """End the session that `session` holds, if any, and put a new one in its place."""
        await session.aclose()
        self._progress(f"{revision}: opening a session")
        client = await session.enter_async_context(self._sessions.client(revision))
        if reduced is not None:
            client.answers.capabilities = reduced
        capabilities = await self._sessions.open(client)
        return RevisionProbe(client, capabilities, self._settings, self._outcome.facts)

    async def _reopen(
        self, session: AsyncExitStack, probe: RevisionProbe, reduced: Json | None
    ) -> None:
        try:
            client = (await self._open(session, probe.traits.date, reduced)).client
        except (SessionRefused, SessionLost) as error:
            raise StopProbe(f"in a new session the server {error}") from None
        client.param_headers, probe.client = probe.client.param_headers, client
        probe.subscribed, probe.listening, probe.stream = [], [], None
