"""Says how each run ended, where its traffic alone does not show that."""

from collections.abc import Sequence
from dataclasses import dataclass

from mcp_trace.capture.serve.runs import Run
from mcp_trace.capture.serve.scenarios import ORDINARY
from mcp_trace.protocol.revisions import TRAITS
from mcp_trace.trace.events import RecorderNote


@dataclass(frozen=True)
class Outcomes:
    runs: Sequence[Run]
    named_scenarios: Sequence[str]
    is_revision_named: bool

    def works(self, run: Run) -> bool:
        return trouble(run) is None and self._speaks(run)

    def note(self, run: Run) -> RecorderNote | None:
        cause, name = trouble(run), run.scenario.name
        if lacks_oauth(run):
            text = "The client did not try to sign in, so its authorization was not tested."
            return RecorderNote(text, "partial" if name in self.named_scenarios else "limit")
        if self._speaks_only_another_revision(run):
            text = f"The client does not speak {run.revision}, so it was not tested on that."
            return RecorderNote(text, "limit")
        if cause is None and not self._speaks(run) and not self._is_optional(run):
            cause = f"the client made no request of {run.revision}"
        if cause and run.scenario is ORDINARY:
            return RecorderNote(f"{name} on {run.revision}: {cause}", "error")
        if cause:
            remedy = f"see why with --scenario {name}"
            return RecorderNote(f"{cause[0].upper()}{cause[1:]}.", "partial", remedy)
        if self._was_provoked(run):
            text = "The client gave up with an error once it was provoked."
            return RecorderNote(text) if run.ended and run.ended.code else None
        text = "The client did not do what the scenario needs, so it was not provoked."
        is_needed = name in self.named_scenarios and not self._is_optional(run)
        return RecorderNote(text, "partial" if is_needed else None)

    def revision_note(self, run: Run) -> RecorderNote | None:
        """A client may learn of the sign-in by a bare request, and stop before it says more."""
        stage = run.stage
        if run.site is None or not stage.was_reached or stage.was_told_a_revision:
            return None
        is_spoken = any(run.revision in other.stage.spoken for other in self.runs)
        # The client may not know the newer revision, whose rules would then be false alarms.
        oldest = min(other.revision for other in self.runs if other.scenario is run.scenario)
        revision = run.revision if is_spoken else oldest
        text = f"The client named no revision, so it was judged under {revision}."
        return RecorderNote(text, revision=revision)

    def _speaks(self, run: Run) -> bool:
        """Unless the user named a revision, another one of the same era will do."""
        if self.is_revision_named:
            return run.revision in run.stage.spoken
        era = TRAITS[run.revision].has_handshake
        eras = {TRAITS[revision].has_handshake for revision in run.stage.spoken}
        return era in eras or (bool(eras) and not run.settings.command)

    def _was_provoked(self, run: Run) -> bool:
        """A guard provokes a client before it has been served in any revision."""
        return run.stage.was_provoked and (self._speaks(run) or not run.stage.spoken)

    def _speaks_only_another_revision(self, run: Run) -> bool:
        has_exited = run.ended is not None and run.ended.signal is None
        if not (has_exited and run.stage.was_reached) or self._speaks(run):
            return False
        if self._was_provoked(run):
            return False
        others = [other for other in self.runs if other.scenario is run.scenario]
        is_general = run.scenario is ORDINARY or run.scenario.name in self.named_scenarios
        return is_general and any(map(self.works, others))

    def _is_optional(self, run: Run) -> bool:
        """Whether the run may show nothing: nobody named it, or its scenario did show something."""
        if run.scenario is ORDINARY:
            return False
        if run.scenario.name not in self.named_scenarios:
            return True
        return any(o.scenario is run.scenario and self._was_provoked(o) for o in self.runs)


def lacks_oauth(run: Run) -> bool:
    """Authorization is optional, so a client may exit at a 401."""
    has_exited = run.ended is not None and run.ended.signal is None
    has_tried = run.site is not None and run.site.was_asked_to_sign_in
    return run.scenario.needs_sign_in and has_exited and not has_tried


def may_not_know_the_name(run: Run) -> bool:
    """A conformance client exits with an error, before it connects, on a name that it lacks."""
    name = run.scenario.known_as or run.scenario.name
    has_refused = bool(run.ended and run.ended.code) and not run.stage.was_reached
    return has_refused and name != ORDINARY.name and not run.scenario.needs_sign_in


def trouble(run: Run) -> str | None:
    """What went wrong with the client's process, if anything did."""
    ended, stage = run.ended, run.stage
    if not run.settings.command:
        return None if stage.was_reached else "no client connected"
    if ended is None:
        what = "exit" if stage.was_reached else "connect"
        return f"the client did not {what} within {run.settings.timeout:g} s, and was stopped"
    how = f"exited with status {ended.code}"
    if ended.signal is not None:
        how = f"crashed with signal {ended.signal}"
    if not stage.was_reached:
        return f"the client {how} and never connected"
    gave_up = run.scenario.may_give_up and stage.was_provoked and ended.signal is None
    return None if ended.code == 0 or gave_up else f"the client {how}"
