"""Turns what a trace says of its own recording into notes, gaps and errors."""

from mcp_trace.report.model import LOST_EVENTS, Gap
from mcp_trace.secrets import mask
from mcp_trace.session.recording import Recording


def notes_of(recording: Recording) -> list[str]:
    written = (mask(note.text) for note in recording.recorder_notes if note.effect != "error")
    return list(dict.fromkeys([*recording.notes, *written]))


def errors_of(recording: Recording) -> list[str]:
    return [mask(note.text) for note in recording.recorder_notes if note.effect == "error"]


def gaps_of(recording: Recording) -> list[Gap]:
    gaps = [
        Gap(
            kind="recording",
            cause=mask(note.text[:1].lower() + note.text[1:].removesuffix(".")),
            remedy=mask(note.remedy or ""),
            blocks=note.effect == "partial",
        )
        for note in recording.recorder_notes
        if note.effect in ("partial", "limit")
    ]
    return [*gaps, LOST_EVENTS] if recording.has_lost_events else gaps
