"""Notes which requests the server fulfilled, so that the gate can tell whether it works at all.

None of this breaks a clause: a server may refuse any request.
"""

from dataclasses import replace
from typing import Final

from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.names import (
    LIST_CHANGES,
    LISTINGS,
    METHOD_NOT_FOUND,
    MODERN_ERRORS,
    OPENERS,
    REQUEST_METHODS,
)
from mcp_trace.report.model import Failure, Service
from mcp_trace.secrets import excerpt, mask
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import REDIRECTS_AND_ERRORS
from mcp_trace.session.listeners import error, http_response, notification, result, session_end
from mcp_trace.session.memos import Memo, ReportMemo, remember
from mcp_trace.session.proper_requests import is_proper
from mcp_trace.session.state.server_name import Server, note_server_name
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Error,
    HttpResponse,
    Notification,
    Request,
    Result,
    SessionEnd,
    Subject,
)

_MOST_KEPT: Final = 20
_MOST_SERVERS: Final = 100
_LONGEST_NAME: Final = 200
_OTHER: Final = "other"


class UnfinishedLists(Memo):
    def __init__(self) -> None:
        self.pages: dict[str, Result] = {}
        """For each list's method, the latest page if another follows it."""

    def page_before(self, asked: Request) -> Result | None:
        """The page that this request continues. Any other cursor may be made up or stale."""
        page, cursor = self.pages.get(asked.method), asked.params.get("cursor")
        return page if page and page.result["nextCursor"] == cursor else None


class Outcomes(ReportMemo):
    def __init__(self) -> None:
        self.succeeded: set[str] = set()
        self.declared_lists: set[str] = set()
        self.first_failure: Failure | None = None
        self.failed_lists: dict[tuple[str, str], dict[Request, Failure]] = {}
        """By the method and the server's name."""
        self.listed: dict[str, set[str]] = {}
        self.listed_to_end: dict[str, set[str]] = {}
        self.outages: dict[object, Failure] = {}

    def service(self) -> Service:
        service = Service(
            succeeded=sorted(self.succeeded),
            first_failure=self.first_failure,
            listed=_in_order(self.listed),
            listed_to_end=_in_order(self.listed_to_end),
            outage=next(iter(self.outages.values())) if len(self.outages) > 1 else None,
        )
        standing = (
            [failure for failure in failures.values() if not service.disproves(failure)]
            for (method, _), failures in sorted(self.failed_lists.items())
            if method in self.declared_lists
        )
        return replace(service, failed_lists=[found[0] for found in standing if found])

    def add_failure(
        self, asked: Request, seen: Subject, outcome: str, server: Server, lists: UnfinishedLists
    ) -> None:
        failure = _failure(asked, seen, outcome)
        self.first_failure = self.first_failure or failure
        if asked.method not in LISTINGS or not _is_proper_list_request(asked):
            return
        is_later_page, name = asked.params.get("cursor") is not None, _name_of(server)
        if len(self.failed_lists) < _MOST_SERVERS or (asked.method, name) in self.failed_lists:
            kept = self.failed_lists.setdefault((asked.method, name), {})
            if len(kept) < _MOST_KEPT and (not is_later_page or lists.page_before(asked)):
                kept[asked] = replace(failure, server=name, is_later_page=is_later_page)

    def add_page(self, method: str, name: str, is_last: bool) -> None:
        for worked in (self.listed, self.listed_to_end) if is_last else (self.listed,):
            names = worked.setdefault(method, set())
            names.add(name if len(names) < _MOST_SERVERS else "")


@remember(on=result(by=SERVER))
def note_success(answer: Result, outcomes: Outcomes) -> None:
    asked = answer.request
    if "result" not in answer.payload:
        return
    if asked is None:  # The request is missing or in doubt, but the members show what it was.
        lists = [name for name, kind in LISTINGS.items() if kind.member in answer.result]
        outcomes.succeeded.update(lists or [_OTHER])
        for method in lists:
            outcomes.add_page(method, "", answer.result.get("nextCursor") is None)
    elif asked.method in OPENERS:
        outcomes.succeeded.add(asked.method)
        declared = answer.result.get("capabilities")
        outcomes.declared_lists.update(
            name for name, kind in LISTINGS.items() if declares(declared, *kind.capability)
        )
    elif asked.method not in outcomes.succeeded:
        outcomes.succeeded.add(asked.method if asked.method in REQUEST_METHODS else _OTHER)


@remember(on=result(*LISTINGS, by=SERVER), after=note_server_name)
def note_page(page: Result, outcomes: Outcomes, server: Server, lists: UnfinishedLists) -> None:
    if (asked := page.request) is None or "result" not in page.payload:
        return
    is_last = not page.result.get("nextCursor")  # Many servers end with an empty one.
    outcomes.add_page(asked.method, _name_of(server), is_last and not asked.is_deliberate)
    if (before := lists.page_before(asked)) and before.result == page.result:
        outcomes.add_failure(asked, page, "the same page and cursor again", server, lists)
    if is_last:
        lists.pages.pop(asked.method, None)
    else:
        lists.pages[asked.method] = page


@remember(on=notification(*LIST_CHANGES, by=SERVER))
def note_stale_cursors(change: Notification, lists: UnfinishedLists) -> None:
    lists.pages.clear()


@remember(on=error(by=SERVER))
def note_refusal(
    refusal: Error, outcomes: Outcomes, server: Server, lists: UnfinishedLists
) -> None:
    if (asked := refusal.request) is None:
        return
    # No capability of its own declares templates, so a server that has none may refuse them.
    has_none = asked.method == "resources/templates/list" and refusal.code == METHOD_NOT_FOUND
    if has_none or (refusal.code in MODERN_ERRORS and asked.method in LISTINGS):
        outcomes.failed_lists.get((asked.method, _name_of(server)), {}).pop(asked, None)
    elif outcomes.first_failure is None or asked.method in LISTINGS:
        text = excerpt(refusal.error.get("message"), 80)
        outcomes.add_failure(
            asked, refusal, f"error {excerpt(refusal.code, 20)} {text}", server, lists
        )


@remember(on=http_response("POST", statuses=REDIRECTS_AND_ERRORS))
def note_failed_post(
    response: HttpResponse, outcomes: Outcomes, server: Server, lists: UnfinishedLists
) -> None:
    status = response.status or 0
    for asked in response.exchange.calls:
        outcomes.add_failure(asked, response, f"HTTP {status}", server, lists)
        # A server may end a session at any time, so its 404s count once for each session.
        is_lost = status == 404 and asked.session.traits.has_handshake
        is_outage = (is_lost or status >= 500) and asked.method not in OPENERS
        if is_outage and len(outcomes.outages) < _MOST_KEPT and is_proper(asked):
            failure = _failure(asked, response, f"HTTP {status}")
            outcomes.outages.setdefault(asked.session if is_lost else asked, failure)


@remember(on=session_end(of=SERVER))
def note_silence(
    end: SessionEnd, outcomes: Outcomes, server: Server, lists: UnfinishedLists
) -> None:
    """A request counts only if its connection ended. Otherwise the recording may have."""
    if not end.session.has(Evidence.COMPLETE):
        return
    for asked in end.session.in_flight[CLIENT].requests.values():
        has_ended = end.session.closed or (asked.exchange and asked.exchange.end)
        # A client may leave at any point of a long list.
        if has_ended and not (asked.cancelled or asked.has_twin or lists.page_before(asked)):
            outcomes.add_failure(asked, asked, "no answer", server, lists)


def _failure(asked: Request, seen: Subject, outcome: str) -> Failure:
    method = asked.method if asked.method in REQUEST_METHODS else "a request"
    return Failure(method=method, line=seen.event.line, outcome=outcome)


def _is_proper_list_request(asked: Request) -> bool:
    capability = LISTINGS[asked.method].capability
    is_declared = declares(asked.session.server_capabilities, *capability) is not False
    return is_declared and is_proper(asked)


def _name_of(server: Server) -> str:
    return mask(server.name)[:_LONGEST_NAME]


def _in_order(names: dict[str, set[str]]) -> dict[str, list[str]]:
    return {method: sorted(names[method]) for method in sorted(names)}
