"""What each server of a trace has offered: its revisions, capabilities and lists."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import Json, as_list, as_object, member
from mcp_trace.protocol.names import (
    CANCELLED,
    INTERNAL_ERROR,
    LIST_CHANGES,
    LISTINGS,
    LISTS,
    MODERN_ERRORS,
    NAMED_CALLS,
    OPENERS,
    SERVER_INFO_KEY,
    UNSUPPORTED_VERSION,
    URL_ELICITATION_REQUIRED,
    VERSION_KEY,
)
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.session.exchanges import least_seconds_between
from mcp_trace.session.listeners import error, http_response, notification, result
from mcp_trace.session.memos import Memo, Recent, ReportMemo, remember
from mcp_trace.session.messages import is_well_formed, status_of
from mcp_trace.session.proper_requests import is_proper
from mcp_trace.session.state.server_name import name_in
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Error,
    HttpResponse,
    Notification,
    Request,
    Response,
    Result,
)

_NOT_ABOUT_THE_REQUEST: Final = (401, 403, 407, 408, 429, 502, 503, 504)
_MOST_SERVERS: Final = 100
_MOST_ITEMS: Final = 10_000
_MOST_DEFINITIONS: Final = 8
_MOST_CALLED: Final = 1000
_MOST_FAILURES: Final = 20
_SAYS_TIMEOUT: Final = re.compile("timed?[ -]?out", re.IGNORECASE)
_SECONDS_OF_A_HANG: Final = 10
"""A test of cancellation gives up much sooner."""

Ending = Response | HttpResponse | Notification
"""What ended a failed call: its answer, or the cancellation of a client that gave up."""


class Shown(NamedTuple):
    definition: Json
    page: Result
    pointer: str


class Called(NamedTuple):
    kind: str
    """`tool`, `prompt` or `resource`."""
    name: str


@dataclass
class OfferedList:
    """One list under one revision, over all the times that it was read."""

    last_page: Result
    items: dict[str, list[Shown]] = field(default_factory=dict)
    always: set[str] | None = None
    """The names in every reading that reached the end; None if no reading did."""

    def add(self, name: str, shown: Shown) -> bool:
        """Returns false if there is no room for the item."""
        if name not in self.items and len(self.items) >= _MOST_ITEMS:
            return False
        known = self.items.setdefault(name, [])
        is_new = all(shown.definition != other.definition for other in known)
        if is_new and len(known) < _MOST_DEFINITIONS:
            known.append(shown)
        return True

    def end(self, names: set[str], page: Result) -> None:
        if self.always is None:
            self.always, self.last_page = names, page
        else:
            self.always &= names


@dataclass
class Offer:
    granted: set[str] = field(default_factory=set)
    refused: dict[str, Response] = field(default_factory=dict)
    """The revisions that were asked for and not granted, each with the first such answer."""
    lists: dict[tuple[str, str], OfferedList] = field(default_factory=dict)
    """By the list's name and the revision. The capabilities count as a list."""
    served: set[Called] = field(default_factory=set)
    """The prompts and resources that it has given. The table of tools has the same for tools."""
    failures: dict[Called, dict[Request, Ending]] = field(default_factory=dict)
    """The first failed calls of each."""


class Offers(ReportMemo):
    def __init__(self) -> None:
        self.by_server: dict[str, Offer] = defaultdict(Offer)
        """The name is empty for a server that has not given one."""


class Readings(Memo):
    def __init__(self) -> None:
        self.server = ""
        self.by_next_cursor: Recent[tuple[str, str], set[str]] = Recent(16)
        """The names on the pages so far, by the method and the cursor that continue them."""
        self.call_by_task: Recent[str, Request] = Recent()


@remember(on=result(*OPENERS, by=SERVER))
def note_opening(answer: Result, offers: Offers, readings: Readings) -> None:
    if (offer := _offer_of(answer, offers, readings)) is None or answer.request is None:
        return
    if answer.request.method == "initialize":
        granted, asked = answer.result.get("protocolVersion"), _asked_revision(answer.request)
        if granted in REVISIONS:
            offer.granted.add(granted)
        if asked and asked != granted:
            offer.refused.setdefault(asked, answer)
    if type(declared := answer.result.get("capabilities")) is dict:
        listed = _list_of(offer, "capabilities", answer)
        paths = set(_capability_paths(declared))
        if all(listed.add(path, Shown({}, answer, "/result/capabilities")) for path in paths):
            listed.end(paths, answer)


@remember(on=error(*OPENERS, *LISTS, by=SERVER))
def note_refused_revision(answer: Error, offers: Offers, readings: Readings) -> None:
    request = answer.request
    if request is None or answer.code == INTERNAL_ERROR:
        return
    is_about_revision = request.method in OPENERS or answer.code == UNSUPPORTED_VERSION
    asked = _asked_revision(request) if is_about_revision else None
    if asked and (offer := _offer_of(answer, offers, readings)):
        offer.refused.setdefault(asked, answer)


@remember(on=result(*LISTS, by=SERVER))
def note_offered_page(page: Result, offers: Offers, readings: Readings) -> None:
    if (offer := _offer_of(page, offers, readings)) is None or page.request is None:
        return
    method, cursor = page.request.method, page.request.params.get("cursor")
    _, holder, key = LISTINGS[method]
    if type(page.result.get(holder)) is not list:
        return
    listed = _list_of(offer, "templates" if holder == "resourceTemplates" else holder, page)
    names = set() if cursor is None else readings.by_next_cursor.pop((method, str(cursor)), None)
    for index, item in enumerate(as_list(page.result[holder])):
        shown = Shown(item, page, f"/result/{holder}/{index}")
        if type(member(item, key)) is not str or not listed.add(item[key], shown):
            names = None  # The item could be any that seems to be gone.
        elif names is not None:
            names.add(item[key])
    if names is not None:
        following = page.result.get("nextCursor")
        # An empty cursor may lead on, but one that leads only to itself marks the last page.
        if following is None or following == cursor == "":
            listed.end(names, page)
        else:
            readings.by_next_cursor.put((method, str(following)), names)


@remember(on=notification(*LIST_CHANGES, by=SERVER))
def note_offer_change(change: Notification, readings: Readings) -> None:
    """Pages from before and after a change may together miss an item."""
    changed = change.method.split("/")[1]
    for key in [key for key in readings.by_next_cursor if key[0].startswith(changed)]:
        del readings.by_next_cursor[key]


@remember(
    on=[
        result("prompts/get", by=SERVER, having="messages"),
        result("resources/read", by=SERVER, having="contents"),
    ]
)
def note_served(answer: Result, offers: Offers, readings: Readings) -> None:
    offer, called = _offer_of(answer, offers, readings), _called_by(answer.request)
    if offer and called and len(offer.served) < _MOST_ITEMS:
        offer.served.add(called)


@remember(on=[error(*NAMED_CALLS, by=SERVER), result("tools/call", by=SERVER, having="isError")])
def note_failed_call(answer: Error | Result, offers: Offers, readings: Readings) -> None:
    if isinstance(answer, Error):
        if answer.code in (URL_ELICITATION_REQUIRED, *MODERN_ERRORS):
            return  # The handler did not run.
        is_session_over = status_of(answer) == 404 and answer.session.id is not None
        if is_session_over or not (answer.request and is_proper(answer.request)):
            return
    elif answer.result["isError"] is not True:
        return
    _add_failure(_offer_of(answer, offers, readings), answer.request, answer)


@remember(on=http_response("POST", statuses=(500,)))
def note_call_that_got_500(response: HttpResponse, offers: Offers, readings: Readings) -> None:
    if len(calls := response.exchange.calls) == 1 and is_proper(calls[0]):
        _add_failure(offers.by_server.get(readings.server), calls[0], response)


@remember(on=notification(CANCELLED, by=CLIENT))
def note_call_that_hung(notice: Notification, offers: Offers, readings: Readings) -> None:
    call = notice.session.in_flight[CLIENT].requests.get(id_key(notice.params.get("requestId")))
    if call and is_proper(call) and _SAYS_TIMEOUT.search(str(notice.params.get("reason"))):
        waited = least_seconds_between(call.event.ts, notice.event.ts)
        if waited >= _SECONDS_OF_A_HANG:
            _add_failure(offers.by_server.get(readings.server), call, notice)


@remember(on=[result("tools/call", by=SERVER, having=name) for name in ("task", "taskId")])
def note_call_as_task(handle: Result, readings: Readings) -> None:
    task_id = member(handle.result, "task", "taskId") or handle.result.get("taskId")
    if type(task_id) is str and handle.request:
        readings.call_by_task.put(task_id, handle.request)


@remember(on=result("tasks/get", "tasks/result", by=SERVER))
def note_failed_task(answer: Result, offers: Offers, readings: Readings) -> None:
    # Where tasks are an extension, the report on a task holds its result.
    outcome = as_object(answer.result.get("result")) or answer.result
    has_failed = answer.result.get("status") == "failed" or outcome.get("isError") is True
    if has_failed and answer.request:
        call = readings.call_by_task.get(str(answer.request.params.get("taskId")))
        _add_failure(_offer_of(answer, offers, readings), call, answer)


def _called_by(call: Request | None) -> Called | None:
    if call is None or call.method not in NAMED_CALLS:
        return None
    kind, key = NAMED_CALLS[call.method]
    return Called(kind, name) if type(name := call.params.get(key)) is str else None


def _add_failure(offer: Offer | None, call: Request | None, answer: Ending) -> None:
    called = _called_by(call)
    if not (offer and call and called) or call.cancelled not in (None, answer):
        return
    has_room = called in offer.failures or len(offer.failures) < _MOST_CALLED
    if has_room and not call.event.variant:
        failures = offer.failures.setdefault(called, {})
        if len(failures) < _MOST_FAILURES:
            failures[call] = answer  # A later answer, such as the body of a 500, says more.


def _offer_of(answer: Response, offers: Offers, readings: Readings) -> Offer | None:
    """None if the answer says nothing of what the server offers to a sound client."""
    request, session = answer.request, answer.session
    if request is None or request.is_deliberate or status_of(answer) in _NOT_ABOUT_THE_REQUEST:
        return None
    if isinstance(answer, Result):
        info = member(answer.result, "_meta", SERVER_INFO_KEY)
        if request.method in OPENERS:
            info = answer.result.get("serverInfo", info)
        if (name := name_in(info)) is not None:
            readings.server = name
    if readings.server not in offers.by_server and len(offers.by_server) >= _MOST_SERVERS:
        return None
    offer = offers.by_server[readings.server]
    if isinstance(answer, Result) and not (session.traits.has_handshake or session.context.exempt):
        offer.granted.update({session.revision} & {_asked_revision(request)})
    return offer


def _list_of(offer: Offer, name: str, page: Result) -> OfferedList:
    return offer.lists.setdefault((name, page.session.revision), OfferedList(page))


def _asked_revision(request: Request) -> str | None:
    is_handshake = request.method == "initialize"
    asked = request.params.get("protocolVersion") if is_handshake else request.meta.get(VERSION_KEY)
    return asked if asked in REVISIONS and is_well_formed(request) else None


def _capability_paths(declared: Any, above: str = "") -> Iterator[str]:
    """Such as `tools` and `tools.listChanged`. The settings of an extension are left out."""
    for name, value in as_object(declared).items():
        if value is not True and type(value) is not dict:
            continue
        if not above and name in ("experimental", "extensions"):
            yield from (f"{name}.{inner}" for inner in as_object(value))
        else:
            yield above + name
            yield from _capability_paths(value, f"{above}{name}.") if above.count(".") < 3 else ()
