"""What the user should know of a probe, beyond its trace."""

from mcp_trace.capture.probe.runner import Outcome
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.secrets import excerpt, mask

_MAX_NAMED = 8


def errors(settings: Settings, outcome: Outcome) -> list[str]:
    notebook, found = outcome.notebook, [outcome.error] if outcome.error else []
    if outcome.revisions and not (outcome.incidents or outcome.stopped):
        found += [
            f"--call {name}: the server lists no such tool; it has {_named(notebook.listed)}"
            for name in settings.tools.named
            if name not in notebook.listed
        ]
    return [without_secrets(error, settings) for error in found]


def notes(settings: Settings, outcome: Outcome) -> list[str]:
    notebook, choice = outcome.notebook, settings.tools
    found = [incident.what for incident in outcome.incidents] + notebook.notes
    if settings.command and outcome.incidents and not outcome.revisions:
        found.append(
            "The command must serve MCP on stdio, and flush each message as one line; probe an "
            "HTTP server with --url. It gets only the variables that a program needs to start; "
            "pass others with --env NAME."
        )
    left = notebook.listed - notebook.read_only - choice.skipped
    if left and not (choice.named or choice.everything):
        found.append(
            f"Not called, since they are not marked read-only: {_named(left)}. "
            "Choose tools with --call NAME, or pass --call-all."
        )
    return [without_secrets(note, settings) for note in found]


def stderr_tails(settings: Settings, outcome: Outcome) -> list[tuple[str, list[str]]]:
    """Each incident that left something on the server's standard error, with that."""
    tails = [(incident.what, incident.link.stderr_tail()) for incident in outcome.incidents]
    return [
        (without_secrets(what, settings), [mask(without_secrets(line, settings)) for line in lines])
        for what, lines in tails
        if lines
    ]


def _named(names: set[str]) -> str:
    shown = ", ".join(excerpt(name, 60) for name in sorted(names)[:_MAX_NAMED]) or "none"
    return shown + (f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else "")


def without_secrets(text: str, settings: Settings) -> str:
    return settings.secrets().redact(text.encode(errors="replace")).decode()
