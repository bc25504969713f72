"""The errors and notes that a probe adds to the report."""

from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.state import Outcome
from mcp_trace.secrets import excerpt, mask

_MAX_NAMED = 8


def errors(settings: Settings, outcome: Outcome) -> list[str]:
    facts, found = outcome.facts, [outcome.error] if outcome.error else []
    if outcome.revisions and not (outcome.incidents or outcome.stopped):
        found += [
            f"--call {name}: the server lists no such tool; "
            f"it has {_list_names(facts.listed_tools)}"
            for name in settings.tools.named
            if name not in facts.listed_tools
        ]
    return [without_secrets(error, settings) for error in found]


def notes(settings: Settings, outcome: Outcome) -> list[str]:
    facts, choice = outcome.facts, settings.tools
    found = [incident.what for incident in outcome.incidents] + facts.notes
    if settings.command and outcome.incidents and not outcome.revisions:
        found.append(
            "The command must serve MCP on stdio, and flush each message as one line; probe an "
            "HTTP server with --url. It gets only the variables that a program needs to start; "
            "pass others with --env NAME."
        )
    not_called = facts.listed_tools - facts.read_only_tools - choice.skipped
    if not_called and not (choice.named or choice.everything):
        found.append(
            f"Not called, since they are not marked read-only: {_list_names(not_called)}. "
            "Choose tools with --call NAME, or pass --call-all."
        )
    return [without_secrets(note, settings) for note in found]


def stderr_tails(settings: Settings, outcome: Outcome) -> list[tuple[str, list[str]]]:
    """The last lines of the server's standard error, for each incident that has any."""
    tails = [(incident.what, incident.transport.stderr_tail()) for incident in outcome.incidents]
    return [
        (without_secrets(what, settings), [mask(without_secrets(line, settings)) for line in lines])
        for what, lines in tails
        if lines
    ]


def _list_names(names: set[str]) -> str:
    shown = ", ".join(excerpt(name, 60) for name in sorted(names)[:_MAX_NAMED]) or "none"
    return shown + (f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else "")


def without_secrets(text: str, settings: Settings) -> str:
    return settings.secrets().redact(text.encode(errors="replace")).decode()
