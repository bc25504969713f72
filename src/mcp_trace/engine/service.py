"""Notes which requests the server fulfilled, so that the gate can tell whether it works at all.

None of this breaks a clause: a server may refuse any request.
"""

from typing import Final

from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.names import (
    LISTINGS,
    METHOD_NOT_FOUND,
    MODERN_ERRORS,
    REQUEST_METHODS,
)
from mcp_trace.report.model import Failure, Service
from mcp_trace.secrets import excerpt
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import error, http_response, result, session_end
from mcp_trace.session.memos import ReportMemo, remember
from mcp_trace.session.proper_requests import is_proper
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Error,
    HttpResponse,
    Request,
    Result,
    SessionEnd,
    Subject,
)

_OPENERS: Final = ("initialize", "server/discover")
_MOST_KEPT: Final = 20
_OTHER: Final = "other"


class Outcomes(ReportMemo):
    def __init__(self) -> None:
        self.succeeded: set[str] = set()
        self.declared_lists: set[str] = set()
        self.first_failure: Failure | None = None
        self.failed_lists: dict[str, dict[Request, Failure]] = {}
        self.outages: dict[object, Failure] = {}

    def service(self) -> Service:
        never_listed = sorted(self.declared_lists - self.succeeded)
        failures = (self.failed_lists.get(method) for method in never_listed)
        return Service(
            succeeded=sorted(self.succeeded),
            first_failure=self.first_failure,
            failed_lists=[next(iter(found.values())) for found in failures if found],
            outage=next(iter(self.outages.values())) if len(self.outages) > 1 else None,
        )

    def add_failure(self, asked: Request, seen: Subject, outcome: str) -> None:
        is_list = asked.method in LISTINGS and _is_proper_list_request(asked)
        kept = self.failed_lists.setdefault(asked.method, {}) if is_list else None
        if kept is not None and len(kept) < _MOST_KEPT:
            kept[asked] = _failure(asked, seen, outcome)
        self.first_failure = self.first_failure or _failure(asked, seen, outcome)


@remember(on=result(by=SERVER))
def note_success(answer: Result, outcomes: Outcomes) -> None:
    asked = answer.request
    if "result" not in answer.payload:
        return
    if asked is None:  # The request is missing or in doubt, but the members show what it was.
        lists = [name for name, kind in LISTINGS.items() if kind.member in answer.result]
        outcomes.succeeded.update(lists or [_OTHER])
    elif asked.method in _OPENERS:
        outcomes.succeeded.add(asked.method)
        declared = answer.result.get("capabilities")
        outcomes.declared_lists.update(
            name for name, kind in LISTINGS.items() if declares(declared, *kind.capability)
        )
    elif asked.method not in outcomes.succeeded:
        outcomes.succeeded.add(asked.method if asked.method in REQUEST_METHODS else _OTHER)


@remember(on=error(by=SERVER))
def note_refusal(refusal: Error, outcomes: Outcomes) -> None:
    if (asked := refusal.request) is None:
        return
    # No capability of its own declares templates, so a server that has none may refuse them.
    has_none = asked.method == "resources/templates/list" and refusal.code == METHOD_NOT_FOUND
    if has_none or (refusal.code in MODERN_ERRORS and asked.method in LISTINGS):
        outcomes.failed_lists.get(asked.method, {}).pop(asked, None)
    elif outcomes.first_failure is None or asked.method in LISTINGS:
        text = excerpt(refusal.error.get("message"), 80)
        outcomes.add_failure(asked, refusal, f"error {excerpt(refusal.code, 20)} {text}")


@remember(on=http_response("POST", statuses=tuple(range(300, 600))))
def note_failed_post(response: HttpResponse, outcomes: Outcomes) -> None:
    status = response.status or 0
    for asked in response.exchange.calls:
        outcomes.add_failure(asked, response, f"HTTP {status}")
        # A server may end a session at any time, so its 404s count once for each session.
        is_lost = status == 404 and asked.session.traits.has_handshake
        is_outage = (is_lost or status >= 500) and asked.method not in _OPENERS
        if is_outage and len(outcomes.outages) < _MOST_KEPT and is_proper(asked):
            failure = _failure(asked, response, f"HTTP {status}")
            outcomes.outages.setdefault(asked.session if is_lost else asked, failure)


@remember(on=session_end(of=SERVER))
def note_silence(end: SessionEnd, outcomes: Outcomes) -> None:
    """A request counts only if its connection ended. Otherwise the recording may have."""
    if not end.session.has(Evidence.COMPLETE):
        return
    for asked in end.session.in_flight[CLIENT].requests.values():
        has_ended = end.session.closed or (asked.exchange and asked.exchange.end)
        if has_ended and not (asked.cancelled or asked.has_twin):
            outcomes.add_failure(asked, asked, "no answer")


def _failure(asked: Request, seen: Subject, outcome: str) -> Failure:
    method = asked.method if asked.method in REQUEST_METHODS else "a request"
    return Failure(method=method, line=seen.event.line, outcome=outcome)


def _is_proper_list_request(asked: Request) -> bool:
    capability = LISTINGS[asked.method].capability
    return (
        declares(asked.session.server_capabilities, *capability) is not False
        and asked.params.get("cursor") is None
        and is_proper(asked)
    )
