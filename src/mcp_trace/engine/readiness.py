"""Notes what a server on an older revision uses that the newest one removes or changes."""

from dataclasses import replace
from typing import Final

from mcp_trace.catalog.readiness import TARGET, differences
from mcp_trace.protocol.json_values import member, objects
from mcp_trace.protocol.names import (
    LIST_CHANGES,
    LISTS,
    NAMED_CALLS,
    RESOURCE_NOT_FOUND,
    SERVER_INFO_KEY,
    STREAM,
    URL_ELICITATION_REQUIRED,
)
from mcp_trace.report.readiness import Line, Readiness, ReadinessItem, Use
from mcp_trace.session.listeners import (
    batch,
    error,
    http_response,
    message,
    notification,
    request,
    result,
    side_fetch,
)
from mcp_trace.session.memos import ReportMemo, remember
from mcp_trace.session.state.server_name import Server, name_in, note_server_name
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Batch,
    Call,
    Error,
    HttpResponse,
    Message,
    Notification,
    Response,
    Result,
    SideFetch,
    Subject,
)

_MOST_USES: Final = 2000
_LONGEST_NAME: Final = 200
_SENT: Final = {
    "ping": "ping",
    "roots/list": "roots",
    "sampling/createMessage": "sampling",
    "elicitation/create": "elicitation",
    "notifications/elicitation/complete": "elicitation-ids",
    "notifications/message": "log-messages",
    "notifications/resources/updated": "resource-updates",
    **dict.fromkeys(LIST_CHANGES, "list-changes"),
}
_CACHEABLE: Final = (*LISTS, "resources/read")
_SERVED: Final = {"logging/setLevel": "set-level", "resources/subscribe": "subscribe"}
_REMOVED_CODES: Final = {
    RESOURCE_NOT_FOUND: "not-found-code",
    URL_ELICITATION_REQUIRED: "url-required-code",
}


class Uses(ReportMemo):
    advice = TARGET

    def __init__(self) -> None:
        self._uses: dict[tuple[str, str, str, str], Use] = {}
        self.speakers: set[str] = set()
        self.has_older_traffic = False

    def note(self, id: str, at: Subject, server: Server, tool: str = "", detail: str = "") -> None:
        if not _is_older(at):
            return
        name, tool = server.name[:_LONGEST_NAME], tool[:_LONGEST_NAME]
        key = (id, name, tool, detail)
        if known := self._uses.get(key):
            self._uses[key] = replace(known, count=known.count + 1)
        elif len(self._uses) < _MOST_USES:
            seen = Line(path=at.event.origin or "", line=at.event.line)
            self._uses[key] = Use(server=name, tool=tool, detail=detail, seen=seen)

    def readiness(self, path: str) -> Readiness:
        """It has an item for each use. `combine_readiness` groups them."""
        items = [
            _item(id, replace(use, seen=replace(use.seen, path=use.seen.path or path)))
            for (id, *_), use in self._uses.items()
        ]
        examined = [path] if self.has_older_traffic else []
        return Readiness(
            revision=TARGET, items=items, speakers=sorted(self.speakers), examined=examined
        )


def _item(id: str, use: Use) -> ReadinessItem:
    row = differences()[id]
    return ReadinessItem(
        id=id,
        kind=row.kind,
        summary=row.summary,
        advice=row.advice,
        url=row.url,
        is_basic=row.is_basic,
        uses=[use],
    )


def _is_older(subject: Subject) -> bool:
    return subject.session.traits.has_handshake


def _running_tool(subject: Subject) -> str:
    """The tool that the subject belongs to, if only one can be meant."""
    if isinstance(subject, Response):
        calls = [subject.request] if subject.request else []
    elif subject.exchange and subject.exchange.calls:
        calls = subject.exchange.calls
    else:
        calls = [c for c in subject.session.in_flight[CLIENT].requests.values() if not c.cancelled]
    names = [call.params.get("name") if call.method == "tools/call" else None for call in calls]
    is_one = bool(names) and names.count(names[0]) == len(names)
    return names[0] if is_one and type(names[0]) is str else ""


@remember(on=message(by=SERVER), after=note_server_name)
def note_era_and_event_ids(sent: Message, uses: Uses, server: Server) -> None:
    if _is_older(sent):
        uses.has_older_traffic |= isinstance(sent, Result)
    elif isinstance(sent, Result) and "resultType" in sent.result and len(uses.speakers) < 100:
        name = name_in(member(sent.result, "_meta", SERVER_INFO_KEY))
        uses.speakers.add((name or server.name)[:_LONGEST_NAME])
    if any(sse and sse.id for sse in (sent.event.sse, *(sent.event.sse_before or ()))):
        uses.note("resumable-streams", sent, server)


@remember(on=result("initialize", by=SERVER), after=note_server_name)
def note_handshake_use(answer: Result, uses: Uses, server: Server) -> None:
    session = answer.session
    used = {
        "handshake": True,
        "result-type": "resultType" not in answer.result,
        "routing-headers": session.context.transport == "http",
        "http-sse": session.context.transport == "http+sse",
        "sessions": session.context.transport == "http" and session.id is not None,
    }
    for id in filter(used.get, used):
        uses.note(id, answer, server)


@remember(on=[request(*_SENT, by=SERVER), notification(*_SENT, by=SERVER)])
def note_sent_use(call: Call, uses: Uses, server: Server) -> None:
    id = _SENT[call.method]
    # A notification on the GET stream belongs to no request, whichever is running.
    is_apart = type(call) is Notification and call.exchange and call.exchange.verb == "GET"
    tool = "" if id == "ping" or is_apart else _running_tool(call)
    uses.note(id, call, server, tool, call.method if id == "list-changes" else "")
    if id == "sampling" and call.params.get("includeContext") in ("thisServer", "allServers"):
        uses.note("include-context", call, server, tool)
    if id == "elicitation" and "elicitationId" in call.params:
        uses.note("elicitation-ids", call, server, tool)


@remember(on=result(*_SERVED, *_CACHEABLE, by=SERVER), after=note_server_name)
def note_served_use(answer: Result, uses: Uses, server: Server) -> None:
    method = answer.request.method if answer.request else ""
    if method in _SERVED:
        uses.note(_SERVED[method], answer, server)
    elif not {"ttlMs", "cacheScope"} <= answer.result.keys():
        uses.note("caching-hints", answer, server, detail=method)
    for tool in objects(answer.result.get("tools"), "name") if method == "tools/list" else ():
        if member(tool, "execution", "taskSupport") in ("optional", "required"):
            uses.note("tasks", answer, server, str(tool["name"]))


@remember(on=result("tools/call", by=SERVER, having="task"))
def note_task_use(answer: Result, uses: Uses, server: Server) -> None:
    if member(answer.result, "task", "taskId") is not None:
        uses.note("tasks", answer, server, _running_tool(answer))


@remember(on=error(by=SERVER))
def note_error_code_use(answer: Error, uses: Uses, server: Server) -> None:
    code = answer.code
    if code is None or answer.request is None or answer.request.method not in NAMED_CALLS:
        return  # The error may be the transport's, and not the server's own.
    # The legacy range is also how SDKs refuse a request before any handler has seen it.
    was_refused = answer.exchange is not None and answer.exchange.refusal is not None
    if code in _REMOVED_CODES:
        uses.note(_REMOVED_CODES[code], answer, server, _running_tool(answer))
    elif -32099 <= code <= -32000 and not (was_refused or answer.request.is_deliberate):
        id = "reserved-codes" if code <= -32020 else "legacy-codes"
        uses.note(id, answer, server, _running_tool(answer), str(code))


@remember(on=http_response("GET", statuses=(200,)))
def note_get_stream_use(response: HttpResponse, uses: Uses, server: Server) -> None:
    if response.session.context.transport == "http" and response.media_type == STREAM:
        uses.note("get-stream", response, server)


@remember(on=batch(by=SERVER))
def note_batch_use(sent: Batch, uses: Uses, server: Server) -> None:
    # A batch of responses is only what the client asked for.
    if any(isinstance(item, Call) for item in sent.items):
        uses.note("batches", sent, server)


@remember(on=side_fetch(by=SERVER))
def note_registration_use(fetch: SideFetch, uses: Uses, server: Server) -> None:
    document = fetch.event.document
    has_successor = member(document, "client_id_metadata_document_supported") is True
    if member(document, "registration_endpoint") and not has_successor:
        uses.note("dynamic-registration", fetch, server)
