"""Runs a whole probe: one session after another, and a new one when the server breaks one."""

import itertools
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from mcp_trace.capture.probe.answers import BASICS, NOTHING, Answers, full_capabilities
from mcp_trace.capture.probe.authorization import fetch_resource_metadata
from mcp_trace.capture.probe.budget import Budget, Stop
from mcp_trace.capture.probe.client import Client, Lost
from mcp_trace.capture.probe.connecting import link_maker
from mcp_trace.capture.probe.link import Link
from mcp_trace.capture.probe.opening import (
    Refused,
    SlowStart,
    discover,
    discover_unsupported,
    initialize,
)
from mcp_trace.capture.probe.plan import full_plan, lesser_plan
from mcp_trace.capture.probe.protocol import (
    HANDSHAKE_REVISIONS,
    STATELESS,
    UNSUPPORTED_VERSION,
    Json,
)
from mcp_trace.capture.probe.settings import ProbeError, Settings
from mcp_trace.capture.probe.steps.http_refusals import older_client_faults
from mcp_trace.capture.probe.steps.lists import harmless_method
from mcp_trace.capture.probe.visit import Notebook, Step, Visit
from mcp_trace.trace.writer import TraceWriter

_MAX_INCIDENTS: Final = 5
_EXIT_SECONDS: Final = 0.2
_DISCOVERY_IGNORED: Final = (
    f"The server did not answer server/discover, so {STATELESS} was not probed. "
    f"If it means to speak that revision, pass --revision {STATELESS}."
)

Plan = Callable[[Visit], Iterator[Step]]
Progress = Callable[[str], None]


@dataclass
class Incident:
    """The server hung or went away."""

    what: str
    link: Link


@dataclass
class Outcome:
    revisions: list[str] = field(default_factory=list)
    """Those that the server accepted."""
    notebook: Notebook = field(default_factory=Notebook)
    incidents: list[Incident] = field(default_factory=list)
    stopped: bool = False
    error: str | None = None
    """Why the probe could not do what it was asked to."""
    is_wrong_address: bool = False
    """Whatever is at the URL is no MCP server, so the trace says nothing about one."""
    failure: str | None = None
    """How the server itself kept every session from opening, or the probe from ending."""


async def run_probe(
    settings: Settings, writer: TraceWriter, progress: Progress = lambda text: None
) -> Outcome:
    outcome, budget = Outcome(), Budget(settings)
    try:
        with tempfile.TemporaryDirectory(prefix="mcp-trace-", ignore_cleanup_errors=True) as root:
            async with link_maker(settings, writer, budget) as connect:
                await _Runner(settings, budget, connect, Path(root), outcome, progress).run()
    except Stop as stop:
        outcome.stopped = True
        outcome.notebook.note(f"The probe stopped early, since {stop}.")
        if not outcome.revisions:
            outcome.failure = f"the probe stopped before a session opened, since {stop}"
    except ProbeError as error:
        outcome.error = str(error)
    return outcome


class _Runner:
    def __init__(
        self,
        settings: Settings,
        budget: Budget,
        connect: Callable[[], Link],
        root: Path,
        outcome: Outcome,
        progress: Progress,
    ) -> None:
        self._settings = settings
        self._budget = budget
        self._connect = connect
        self._root = root.as_uri()
        self._outcome = outcome
        self._progress = progress
        # No header tells stateless clients apart, so they share one count.
        self._stateless_ids = itertools.count()
        self._lesser_offers: list[Json] = []
        self._link: Link | None = None
        self._keep_link = False

    async def run(self) -> None:
        only, accepted = self._settings.revision, self._outcome.revisions
        refusal: Refused | Lost | None = None
        is_ignored = False
        for revision in [only] if only else [STATELESS, *HANDSHAKE_REVISIONS]:
            try:
                if revision not in accepted:
                    await self._visit(revision, full_plan)
            except (Refused, Lost) as error:
                if revision == STATELESS and not only:
                    is_ignored = isinstance(error, Refused) and error.is_silence
                    continue  # an older server may refuse, ignore or die of server/discover
                refusal = refusal or error
                if isinstance(error, Lost):
                    self._note_incident(f"While starting, the server {error}.")
                if isinstance(error, Lost) or error.wants_credentials:
                    break
        if not accepted:
            self._explain(refusal)
        elif is_ignored:
            self._outcome.notebook.note(_DISCOVERY_IGNORED)
        try:
            with suppress(Refused):
                await self._follow_up()
        except Lost as lost:
            self._note_incident(f"In a last session, the server {lost}.")

    async def _follow_up(self) -> None:
        accepted = self._outcome.revisions
        older = [revision for revision in accepted if revision != STATELESS]
        if STATELESS in accepted and self._settings.command:
            async with self._client(STATELESS) as client:
                await discover_unsupported(client, self._settings.patience)
        if older:
            for offer in (NOTHING, BASICS):
                if offer in self._lesser_offers:
                    await self._visit(older[0], lesser_plan, offer)
            async with self._client(older[0]) as client:
                await initialize(client, UNSUPPORTED_VERSION, self._settings.patience)
        elif accepted and not self._settings.revision:
            await self._visit(STATELESS, older_client_faults)

    def _explain(self, refusal: Refused | Lost | None) -> None:
        if isinstance(refusal, Refused) and not refusal.is_mcp:
            self._outcome.is_wrong_address = not refusal.wants_credentials
            raise ProbeError(f"the server {refusal}")
        self._outcome.failure = f"no session opened: the server {refusal}"

    async def _visit(self, asked: str, plan: Plan, offer: Json | None = None) -> None:
        """Follow a plan. Raises Refused or Lost if the first session does not open."""
        accepted = self._outcome.revisions
        async with AsyncExitStack() as session:
            try:
                visit = await self._open(session, asked, offer)
            except SlowStart:
                await session.aclose()
                visit = await self._open(session, asked, offer)
            if self._settings.revision not in (None, visit.revision):
                raise ProbeError(f"the server answered {visit.revision} when asked for {asked}")
            if plan is full_plan:
                if visit.revision in accepted:
                    return
                visit.thorough = set(accepted) <= {STATELESS}
                accepted.append(visit.revision)
            for step in plan(visit):
                if step.name in self._outcome.notebook.fatal:
                    continue
                if visit.client.link.lost:
                    await session.aclose()
                    await self._reopen(session, visit, offer)
                await self._take(step, visit)
            if visit.thorough and not visit.client.stateless:
                self._lesser_offers = visit.client.lesser_offers

    async def _take(self, step: Step, visit: Visit) -> None:
        self._progress(f"{visit.revision}, {self._budget.requests} requests: {step.name}")
        if "ping" in visit.notebook.fatal:
            visit.client.heartbeat = harmless_method(visit)
        try:
            await step.run(visit, *step.arguments)
        except Lost as lost:
            self._outcome.notebook.fatal.add(step.name)
            self._note_incident(f"At {step.name} on {visit.revision}, the server {lost}.")
        if visit.client.http and (cause := visit.client.http.endpoint.unreachable):
            raise self._went_away(cause)
        if len(self._outcome.incidents) >= _MAX_INCIDENTS:
            raise Stop(f"the server hung or went away {_MAX_INCIDENTS} times")

    async def _open(self, session: AsyncExitStack, revision: str, offer: Json | None) -> Visit:
        self._progress(f"{revision}: opening a session")
        settings = self._settings
        client = await session.enter_async_context(self._client(revision))
        if offer is not None:
            client.answers.capabilities = offer
        try:
            if revision == STATELESS:
                owed = STATELESS in (settings.revision, *self._outcome.revisions)
                capabilities = await discover(client, settings.patience, owed)
            else:
                capabilities = await initialize(client, revision, settings.patience)
        except Refused as refused:
            await self._after_refusal(client, refused)
            raise
        except Lost:
            if client.http and (cause := client.http.endpoint.unreachable):
                if self._outcome.revisions:
                    raise self._went_away(cause) from None
                self._outcome.is_wrong_address = True
                raise ProbeError(f"cannot reach the server: {cause}") from None
            raise
        return Visit(client, capabilities, settings, self._outcome.notebook, thorough=False)

    async def _after_refusal(self, client: Client, refused: Refused) -> None:
        accepted, flight = self._outcome.revisions, refused.call.flight
        will_fall_back = client.stateless and not (accepted or self._settings.revision)
        if client.http:
            if flight.status == 401 and not will_fall_back:
                await fetch_resource_metadata(client.http.endpoint, flight)
        elif will_fall_back:
            # As other clients do, go on in the same process, unless it is silent or ending.
            if refused.is_from_older_era:
                self._keep_link = not await client.until(_EXIT_SECONDS, flight.over)
        elif accepted == [STATELESS] and not client.stateless:
            # Out of turn, but it shows the judge that this process is of the newer era too.
            client.answers.revision = STATELESS
            client.answers.capabilities = full_capabilities(STATELESS)
            await client.request("server/discover", deliberate=True)

    async def _reopen(self, session: AsyncExitStack, visit: Visit, offer: Json | None) -> None:
        try:
            client = (await self._open(session, visit.revision, offer)).client
        except (Refused, Lost) as error:
            raise Stop(f"in a new session the server {error}") from None
        client.param_headers, visit.client = visit.client.param_headers, client
        visit.subscribed, visit.listening = [], []

    @asynccontextmanager
    async def _client(self, revision: str) -> AsyncIterator[Client]:
        link, self._keep_link = self._link if self._keep_link else None, False
        ids = self._stateless_ids if link or revision == STATELESS else itertools.count()
        if link is None:
            self._budget.check()
            link = self._link = self._connect()
        answers = Answers(revision, full_capabilities(revision), self._root)
        try:
            yield Client(link, answers, ids, self._budget, self._settings.timeout)
        finally:
            if not self._keep_link:
                await link.close()

    def _went_away(self, cause: str) -> Stop:
        self._outcome.failure = f"the server went away: {cause}"
        return Stop(self._outcome.failure)

    def _note_incident(self, what: str) -> None:
        assert self._link
        self._outcome.incidents.append(Incident(what, self._link))
