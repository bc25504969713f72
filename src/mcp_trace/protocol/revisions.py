"""The revisions of the specification that we know, and the traits that tell them apart.

Code asks what a revision does, as in `session.traits.has_handshake`, and never which date it has.
A new revision is then one more row of `_ROWS`.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Final

DATE: Final = re.compile(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])")


@dataclass(frozen=True)
class Traits:
    date: str
    rules_of: str
    """The revision whose clauses and wire shapes apply: its own date, or that of one it repeats."""
    has_handshake: bool = True
    """A session opens with `initialize`. Without that, each request declares its own version."""
    has_server_requests: bool = True
    """The server may send requests. Without that, it asks for input in its results."""
    has_streamable_http: bool = False
    has_resumable_streams: bool = False
    """A client may resume a broken SSE stream."""
    closed_stream_cancels: bool = False
    """Over HTTP, a client cancels a request by closing its stream, and not by a notification."""
    may_answer_cancelled: bool = True
    """A party may still answer a cancelled request whose work is done or cannot be stopped."""
    has_error_statuses: bool = False
    """Over HTTP, an error about a request's parameters may come with status 400."""
    has_version_header: bool = False
    has_routing_headers: bool = False
    """Headers such as `Mcp-Method` repeat parts of a request's body."""
    has_listen_streams: bool = False
    """Notifications of change come only on a `subscriptions/listen` stream."""
    has_ping: bool = True
    has_batches: bool = False
    has_tool_annotations: bool = False
    may_summarize_structured_content: bool = False
    """The revision's own example of a tool result has a summary as its text, and not the JSON."""
    has_completions_capability: bool = False
    has_completion_context: bool = False
    has_output_schemas: bool = False
    has_elicitation: bool = False
    has_url_elicitation: bool = False
    has_elicitation_ids: bool = False
    """A URL elicitation has an ID, and a server can ask for one in error -32042."""
    has_multi_select_forms: bool = False
    has_sampling_tools: bool = False
    has_default_dialect: bool = False
    """A JSON Schema that names no dialect is written in 2020-12."""
    has_resource_metadata: bool = False
    """A protected server names its authorization servers in a metadata document."""
    has_scope_challenges: bool = False
    """A 401 or 403 can ask for scopes. PKCE metadata and well-known fallbacks came with that."""
    has_core_tasks: bool = False
    """Tasks are part of the core protocol, and not an extension."""


def _after(earlier: Traits, date: str, **changes: bool) -> Traits:
    """A revision with rules of its own, and with the traits of an earlier one but for `changes`."""
    return replace(earlier, date=date, rules_of=date, **changes)


_NOVEMBER_2024: Final = Traits("2024-11-05", rules_of="2024-11-05")
_MARCH_2025: Final = _after(
    _NOVEMBER_2024,
    "2025-03-26",
    has_streamable_http=True,
    has_resumable_streams=True,
    has_batches=True,
    has_tool_annotations=True,
    has_completions_capability=True,
)
_JUNE_2025: Final = _after(
    _MARCH_2025,
    "2025-06-18",
    has_batches=False,
    has_version_header=True,
    has_completion_context=True,
    has_output_schemas=True,
    has_elicitation=True,
    has_resource_metadata=True,
)
_NOVEMBER_2025: Final = _after(
    _JUNE_2025,
    "2025-11-25",
    has_url_elicitation=True,
    has_elicitation_ids=True,
    has_multi_select_forms=True,
    has_sampling_tools=True,
    has_default_dialect=True,
    has_scope_challenges=True,
    has_core_tasks=True,
)
_JULY_2026: Final = _after(
    _NOVEMBER_2025,
    "2026-07-28",
    has_handshake=False,
    has_server_requests=False,
    has_resumable_streams=False,
    closed_stream_cancels=True,
    may_answer_cancelled=False,
    has_error_statuses=True,
    has_routing_headers=True,
    has_listen_streams=True,
    has_ping=False,
    may_summarize_structured_content=True,
    has_elicitation_ids=False,
    has_core_tasks=False,
)
_ROWS: Final = (_NOVEMBER_2024, _MARCH_2025, _JUNE_2025, _NOVEMBER_2025, _JULY_2026)
"""Oldest first. A revision that changes no rule is `replace(_JULY_2026, date="...")`."""

TRAITS: Final = {traits.date: traits for traits in _ROWS}
REVISIONS: Final = tuple(TRAITS)
HANDSHAKE_REVISIONS: Final = tuple(date for date in REVISIONS if TRAITS[date].has_handshake)
STATELESS_REVISIONS: Final = tuple(date for date in REVISIONS if not TRAITS[date].has_handshake)


def could_be_a_revision(version: str) -> bool:
    """MCP began in 2024, and a date far in the future, such as 2099-01-01, is a placeholder."""
    return "draft" in version.lower() or (is_date(version) and "2024" <= version < "2050")


def is_date(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return DATE.fullmatch(text) is not None
