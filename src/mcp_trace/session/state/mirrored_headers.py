"""Compares a request's headers with the parts of its body that they repeat."""

import base64
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Final, NamedTuple

from mcp_trace.protocol.header_annotations import Annotation, Steps, annotations_of
from mcp_trace.protocol.headers import METHOD_HEADER, NAME_HEADER, PARAM_PREFIX
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.names import NAMED_CALLS, VERSION_HEADER, VERSION_KEY
from mcp_trace.secrets import MASK
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import request
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.state.tools import ToolList
from mcp_trace.session.subjects import CLIENT, Request

SAFE_INTEGER: Final = 2**53 - 1
ABSENT: Final = object()

_BASE64_PREFIX: Final = "=?base64?"
_BASE64_SUFFIX: Final = "?="
_BLANKS: Final = " \t"
_HEADER_TEXT: Final = re.compile(r"[\t\x20-\x7e]*")
_SURROGATE: Final = re.compile("[\ud800-\udfff]")
_WITH_FRACTION: Final = re.compile(r"(-?[0-9]+)\.0+")


class Source(Enum):
    """The part of the body that a header repeats."""

    VERSION = auto()
    METHOD = auto()
    NAME = auto()
    PARAM = auto()


class State(Enum):
    """How a header compares with the body."""

    PLAIN = auto()
    ENCODED = auto()
    DECIMAL = auto()
    """The header has the right integer, written like `42.0`."""
    OMITTED_NULL = auto()
    OMITTED_ABSENT = auto()
    UNKNOWN = auto()
    MISSING = auto()
    DIFFERS = auto()
    UNENCODED = auto()
    MISCASED = auto()
    """The Base64 markers are not in lower case."""
    LOOKALIKE = auto()
    """A value that looks encoded was sent as it is."""
    SENT_FOR_NULL = auto()
    SENT_FOR_ABSENT = auto()


CORRECT: Final = (
    State.PLAIN,
    State.ENCODED,
    State.DECIMAL,
    State.OMITTED_NULL,
    State.OMITTED_ABSENT,
)
MISMATCHED: Final = (State.DIFFERS, State.MISCASED, State.LOOKALIKE)


class MirroredHeader(NamedTuple):
    """One header that a request must send, or must leave out, and what it really sent."""

    source: Source
    header: str
    state: State
    sent: str | None
    value: object


class MirroredHeaders(Memo):
    """The comparison for each request, which the checks of client and server share."""

    def __init__(self) -> None:
        self._by_request: Recent[int, list[MirroredHeader]] = Recent(1000)
        self._by_tool: Recent[str, tuple[Json, list[Annotation]]] = Recent(1000)
        """Each tool's annotations, so that its schema is searched once and not on every call."""

    def of(self, call: Request) -> list[MirroredHeader]:
        """Compares the headers of a request that the client is sending now."""
        if call.seq not in self._by_request:
            self._by_request.put(call.seq, list(self._compare(call)))
        return self._by_request[call.seq]

    def when_sent(self, call: Request | None) -> list[MirroredHeader]:
        """The comparison as of when the request was sent, since the tools may have changed."""
        return self._by_request.get(call.seq, []) if call else []

    def annotations(self, call: Request) -> list[Annotation] | None:
        """The annotations of the called tool, or None if its definition is unknown."""
        name = call.params.get("name") if call.method == "tools/call" else None
        if type(name) is not str or (tool := call.session.memos[ToolList].get(name)) is None:
            return None
        if name not in self._by_tool or self._by_tool[name][0] is not tool:
            self._by_tool.put(name, (tool, annotations_of(tool.get("inputSchema"))))
        return self._by_tool[name][1]

    def _compare(self, call: Request) -> Iterator[MirroredHeader]:
        post = call.exchange.request if call.exchange else None
        if post is None or post.headers is None or post.exchange.message is not call:
            return
        headers = post.headers
        if post.verb not in ("POST", None) or _is_of_older_revision(call, headers):
            return
        expected = [
            (Source.VERSION, VERSION_HEADER, call.meta.get(VERSION_KEY)),
            (Source.METHOD, METHOD_HEADER, call.payload["method"]),
        ]
        if call.method in NAMED_CALLS:
            _, member = NAMED_CALLS[call.method]
            expected.append((Source.NAME, NAME_HEADER, call.params.get(member)))
        annotations = self.annotations(call) or []
        if not any(found.flaw for found in annotations):
            expected += [
                (Source.PARAM, f"{PARAM_PREFIX}{found.name}".lower(), value_at(call, found.path))
                for found in annotations
            ]
        for source, header, value in expected:
            sent = headers.get(header)
            if sent is None and not call.session.has(Evidence.HEADERS):
                yield MirroredHeader(source, header, State.UNKNOWN, sent, value)
            else:
                yield MirroredHeader(source, header, header_state(source, sent, value), sent, value)


@remember(on=request(by=CLIENT))
def note_mirrors(call: Request, mirrors: MirroredHeaders, tools: ToolList) -> None:
    """It takes `tools` so that the tool list, which the comparison reads, is filled."""
    mirrors.of(call)


def value_at(call: Request, path: Steps) -> object:
    value = call.params.get("arguments")
    for step in path:
        value = as_object(value).get(str(step), ABSENT)
    return value


def has_invalid_characters(sent: str) -> bool:
    return not _HEADER_TEXT.fullmatch(sent) or sent != sent.strip(_BLANKS)


def _is_of_older_revision(call: Request, headers: dict[str, str]) -> bool:
    """An older client need not send these headers, and a server may serve it without them."""
    if VERSION_KEY in call.meta or METHOD_HEADER in headers:
        return False
    return call.method == "initialize" or headers.get(VERSION_HEADER) != call.session.revision


def header_state(source: Source, sent: str | None, value: object) -> State:
    if source is Source.PARAM:
        if value is None:
            return State.OMITTED_NULL if sent is None else State.SENT_FOR_NULL
        if value is ABSENT:
            return State.OMITTED_ABSENT if sent is None else State.SENT_FOR_ABSENT
        text = _as_text(value)
    else:
        text = value if type(value) is str else None
    if sent is None:
        return State.MISSING if text is not None or source is Source.VERSION else State.UNKNOWN
    if text is None or MASK in text or MASK in sent or _SURROGATE.search(text):
        return State.UNKNOWN
    if source in (Source.VERSION, Source.METHOD):
        if has_invalid_characters(text):  # These two headers have no Base64 form.
            return State.UNKNOWN
        return State.PLAIN if sent.strip(_BLANKS) == text else State.DIFFERS
    return _state_of_encodable(sent.strip(_BLANKS), text, type(value) in (int, float))


def _state_of_encodable(sent: str, text: str, is_integer: bool) -> State:
    if _looks_encoded(sent):
        if sent == text:
            return State.LOOKALIKE
        expected = base64.b64encode(text.encode()).decode()
        given = sent[len(_BASE64_PREFIX) : -len(_BASE64_SUFFIX)]
        if given == expected:
            return State.ENCODED
        return State.UNKNOWN if given == expected.rstrip("=") else State.DIFFERS
    if sent != text and _looks_encoded(sent.lower()):
        return State.MISCASED
    if has_invalid_characters(text):
        return State.UNENCODED
    if sent == text:
        return State.PLAIN
    whole = _WITH_FRACTION.fullmatch(sent) if is_integer else None
    return State.DECIMAL if whole and whole[1] == text else State.DIFFERS


def _looks_encoded(text: str) -> bool:
    return text.startswith(_BASE64_PREFIX) and text[len(_BASE64_PREFIX) :].endswith(_BASE64_SUFFIX)


def _as_text(value: object) -> str | None:
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) is str:
        return value
    number = id_key(value) if type(value) in (int, float) else None
    return str(number) if type(number) is int and abs(number) <= SAFE_INTEGER else None
