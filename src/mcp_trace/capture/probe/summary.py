"""The errors and notes that a probe writes into its trace."""

import json
from collections.abc import Iterator

from msgspec.structs import replace

from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.state import Outcome
from mcp_trace.protocol.json_values import Json
from mcp_trace.secrets import excerpt, mask_document
from mcp_trace.trace.events import RecorderNote

_MAX_NAMED = 8


def notes(settings: Settings, outcome: Outcome) -> list[RecorderNote]:
    found = [
        *(RecorderNote(incident.what) for incident in outcome.incidents),
        *outcome.facts.notes,
        *map(RecorderNote, _advice(settings, outcome)),
        *_unlisted_calls(settings, outcome),
    ]
    if outcome.failure:
        found.append(RecorderNote(outcome.failure, "partial"))
    if outcome.error:
        found.append(RecorderNote(outcome.error, "error"))
    return [replace(note, text=without_secrets(note.text, settings)) for note in found]


def _unlisted_calls(settings: Settings, outcome: Outcome) -> Iterator[RecorderNote]:
    facts = outcome.facts
    for name in settings.tools.named:
        if name in facts.listed_tools or not outcome.revisions or outcome.error:
            continue
        if facts.has_whole_tool_list:
            listed = _list_names(facts.listed_tools)
            yield RecorderNote(
                f"--call {name}: the server lists no such tool; it has {listed}", "error"
            )
        else:
            text = f"--call {name} could not be checked, since the tools were not all listed."
            yield RecorderNote(text, "partial", "let the probe read tools/list")


def _advice(settings: Settings, outcome: Outcome) -> list[str]:
    facts, choice = outcome.facts, settings.tools
    found = []
    if not settings.url and outcome.incidents and not outcome.revisions:
        found.append(
            "The command must serve MCP on stdio, and flush each message as one line; probe an "
            "HTTP server with --url. It gets only the variables that a program needs to start; "
            "pass others with --env NAME."
        )
    if choice.skipped:
        found.append(
            f"Skipped, as --skip or the config file asks: {_list_names(set(choice.skipped))}."
        )
    unmarked = facts.listed_tools - facts.read_only_tools - set(choice.named)
    not_called = {name for name in unmarked if not choice.skips(name)}
    if not_called and not (choice.only_named or choice.everything):
        found.append(
            f"Not called, since they are not marked read-only: {_list_names(not_called)}. "
            "Choose tools with --call NAME, or pass --call-all."
        )
    return found


def stderr_tails(settings: Settings, outcome: Outcome) -> list[tuple[str, list[str]]]:
    """The last lines of the server's standard error, for each incident that has any."""
    tails = [(incident.what, incident.output()) for incident in outcome.incidents]
    return [(without_secrets(what, settings), lines) for what, lines in tails if lines]


def suggested_arguments(settings: Settings, outcome: Outcome) -> dict[str, Json]:
    """They are printed, and a default in a schema can be a credential."""
    text = without_secrets(json.dumps(outcome.facts.made_up_arguments), settings)
    return {name: mask_document(arguments) for name, arguments in json.loads(text).items()}


def _list_names(names: set[str]) -> str:
    shown = ", ".join(excerpt(name, 60) for name in sorted(names)[:_MAX_NAMED]) or "none"
    return shown + (f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else "")


def without_secrets(text: str, settings: Settings) -> str:
    return settings.secrets().redact(text.encode(errors="replace")).decode()
