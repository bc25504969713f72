"""Reads the two logs that `tee` makes of a stdio session, and puts them in a plausible order."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from typing import Any, Final

from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import CANCELLED, PROGRESS
from mcp_trace.trace import errors
from mcp_trace.trace.events import (
    LACKS_EVENTS,
    LACKS_ORDER,
    STDIO,
    TO_CLIENT,
    TO_SERVER,
    Direction,
    Event,
)
from mcp_trace.trace.formats.common import (
    Numbering,
    Sent,
    objects_in,
    parse_sent,
    refuse_unfinished_end,
    request_ids,
    response_ids,
)
from mcp_trace.trace.formats.senders import Senders
from mcp_trace.trace.lines import numbered_lines, read_blocks
from mcp_trace.trace.source import STANDARD_INPUT, Source
from mcp_trace.trace.text import read_chunks

# How far each log is read ahead, to see whether a response's request is still to come.
_AHEAD_MESSAGES: Final = 1000
_AHEAD_BYTES: Final = 8 << 20


class _Log:
    """One party's log. Its next messages are read ahead, into `ahead`."""

    def __init__(self, source: Source, direction: Direction) -> None:
        self.source = source
        self.direction = direction
        self.ahead: deque[Sent] = deque()
        # The ids of its unanswered requests, with their progress tokens.
        self.unanswered: dict[Hashable, Hashable] = {}
        self.failure: errors.TraceError | None = None
        self._keys_ahead: Counter[tuple[str, Hashable]] = Counter()
        self._sizes: deque[int] = deque()
        self._bytes_ahead = 0
        self._messages = refuse_unfinished_end(self._parse(), source)
        self._fill()

    def _parse(self) -> Iterator[Sent]:
        for number, text in numbered_lines(read_blocks(read_chunks(self.source), self.source)):
            self._sizes.append(len(text))
            self._bytes_ahead += len(text)
            yield parse_sent(text, self.source, number)

    def _fill(self) -> None:
        try:
            while not self.ahead or (
                len(self.ahead) < _AHEAD_MESSAGES and self._bytes_ahead < _AHEAD_BYTES
            ):
                if (sent := next(self._messages, None)) is None:
                    return
                self.ahead.append(sent)
                self._keys_ahead.update(_keys_of(sent.payload))
        except errors.UnreadableTrace:
            raise
        except errors.TraceError as error:
            self.failure = error

    def take(self, other: "_Log") -> Event:
        sent = self.ahead.popleft()
        self._bytes_ahead -= self._sizes.popleft()
        for key in _keys_of(sent.payload):
            self._keys_ahead[key] -= 1
            if not self._keys_ahead[key]:
                del self._keys_ahead[key]
        if member(sent.payload, "method") == "initialize":
            self.unanswered.clear()  # a later run was appended to the logs
        token = id_key(member(sent.payload, "params", "_meta", "progressToken"))
        self.unanswered.update(dict.fromkeys(request_ids(sent.payload), token))
        if member(sent.payload, "method") == CANCELLED:
            self.unanswered.pop(id_key(member(sent.payload, "params", "requestId")), None)
        for answered in response_ids(sent.payload):
            other.unanswered.pop(answered, None)
        self._fill()
        event = sent.event(self.direction, STDIO)
        event.origin = self.source.path
        return event

    def waits_for(self, other: "_Log") -> bool:
        """Whether the next message refers to a request that the other party has yet to send."""
        payload = self.ahead[0].payload
        if member(payload, "method") == PROGRESS:
            token = id_key(member(payload, "params", "progressToken"))
            return ("token", token) in other._keys_ahead and token not in other.unanswered.values()
        return any(
            key not in other.unanswered and ("id", key) in other._keys_ahead
            for key in response_ids(payload)
        )


def _keys_of(payload: Any) -> list[tuple[str, Hashable]]:
    """The ids and progress tokens by which the other party can refer to a message."""
    tokens = (member(item, "params", "_meta", "progressToken") for item in objects_in(payload))
    keys = [("token", key) for key in map(id_key, tokens) if key is not None]
    return keys + [("id", key) for key in request_ids(payload)]


def read_pair(client_source: Source, server_source: Source) -> Iterator[Event]:
    if client_source.path == server_source.path:
        name = "standard input" if client_source.path == STANDARD_INPUT else "this file"
        cause, fix = f"{name} is given as both logs", "give one log of both directions as a trace"
        raise errors.UnreadableTrace(client_source.path, None, cause, fix)
    client, server = _Log(client_source, TO_SERVER), _Log(server_source, TO_CLIENT)
    _refuse_wrong_logs(client, server)
    numbering = Numbering(client_source)
    numbering.declare_lack(LACKS_ORDER)
    while client.ahead or server.ahead:
        # Answers to the unreadable part of a damaged log cannot be judged.
        if any(log.failure and not log.ahead for log in (client, server)):
            numbering.declare_lack(LACKS_EVENTS)
            last = client if client.ahead else server
            if not _next_is_awaited(last, server if last is client else client):
                break
        if _is_clients_turn(client, server):
            yield numbering.add(client.take(server))
        else:
            yield numbering.add(server.take(client))
    if failure := client.failure or server.failure:
        raise failure


def _next_is_awaited(log: _Log, other: _Log) -> bool:
    answered = response_ids(log.ahead[0].payload)
    return bool(other.unanswered) and all(key in other.unanswered for key in answered)


def _is_clients_turn(client: _Log, server: _Log) -> bool:
    if not client.ahead or not server.ahead:
        return bool(client.ahead)
    if server.waits_for(client):
        return True
    if client.waits_for(server):
        return False
    payload = client.ahead[0].payload
    # A client answers and cancels at once, but sends a new request only after an answer.
    is_immediate = bool(response_ids(payload)) or member(payload, "method") == CANCELLED
    return is_immediate or not client.unanswered


def _refuse_wrong_logs(client: _Log, server: _Log) -> None:
    for log in (client, server):
        first = log.ahead[0] if log.ahead else Sent(1, None)
        if isinstance(first.payload, dict) and {"seq", "direction"} <= first.payload.keys():
            cause = "the file is a trace of both parties, not one party's log"
            fix = "give it as a path, without --client-log or --server-log"
            raise errors.NotATrace(log.source.path, first.line, cause, fix)
    if _guess_direction(client) == TO_CLIENT and _guess_direction(server) == TO_SERVER:
        cause = "the client's log holds a server's messages, and the server's log a client's"
        raise errors.NotATrace(
            client.source.path, None, cause, "swap --client-log and --server-log"
        )


def _guess_direction(log: _Log) -> Direction | None:
    return next(filter(None, (Senders().direction_of(sent.payload) for sent in log.ahead)), None)
