"""One event of a trace, as it is written on a line of the file."""

from typing import Annotated, Any, Final, Literal, Protocol

import msgspec

from mcp_trace.protocol.sse import Sse as Sse

Direction = Literal["client-to-server", "server-to-client"]
Transport = Literal["stdio", "streamable-http"]
Kind = Literal["message", "http", "lifecycle"]
Lifecycle = Literal["transport-open", "transport-close", "transport-abort"]

TO_SERVER: Final = "client-to-server"
TO_CLIENT: Final = "server-to-client"
STDIO: Final = "stdio"
HTTP: Final = "streamable-http"

# The values of `Event.lacks`. All but `payload` apply from their event to the end of the trace.
LACKS_ORDER: Final = "order"  # each party's events are in order; their interleaving is a guess
LACKS_HEADERS: Final = "headers"  # only some headers were kept, so a missing one shows nothing
LACKS_EVENTS: Final = "events"  # some events were dropped
LACKS_START: Final = "start"  # the recording began in the middle of a session
LACKS_CERTAINTY: Final = "certainty"  # nothing is known to be lost, but the source cannot tell
LACKS_SESSIONS: Final = "sessions"  # the events of several sessions may be mixed
LACKS_PAYLOAD: Final = "payload"  # this message's payload is a placeholder for one that was dropped
LACKS_CREDENTIALS: Final = "credentials"  # this request may have had a token that was removed
LACKS_TRANSPORT: Final = "transport"  # the messages were seen inside a process, and not as bytes

CUT_SHORT: Final = "[message not recorded: the stream broke in the middle of it]"
"""The placeholder for a message that never arrived, and so was not lost by the recorder."""

Effect = Literal["limit", "partial", "error"]


class RecorderNote(msgspec.Struct, omit_defaults=True, frozen=True):
    """What the maker of a trace left out, or could not do."""

    text: str
    # "limit": the verdict's line names it. "partial": the run is incomplete unless the user allows
    # that. "error": the run could not judge. Any other value makes a plain note.
    effect: str | None = None
    remedy: str | None = None
    # The revision for traffic that shows none.
    revision: str | None = None


class Exit(msgspec.Struct, omit_defaults=True, gc=False):
    """How a stdio server's process ended."""

    code: int | None = None
    signal: str | int | None = None
    by: str | None = None
    # The last lines of its standard error, if it crashed.
    stderr_tail: list[str] | None = None


class Event(msgspec.Struct, omit_defaults=True, gc=False):
    """One thing that crossed the transport."""

    seq: Annotated[int, msgspec.Meta(ge=0)]
    direction: Direction
    transport: Transport
    kind: Kind
    ts: str | None = None
    # The default is not None, because a party can send `null`.
    payload: Any = msgspec.UNSET
    method: str | None = None
    status: int | None = None
    headers: dict[str, str] | None = None
    event: Lifecycle | None = None
    path: str | None = None
    document: Any = None
    exchange: int | None = None
    target: str | None = None
    raw: bool | None = None
    sse: Sse | None = None
    sse_before: list[Sse] | None = None
    deliberate: bool | None = None
    # A legal but unusual form of an earlier request, which says little about the tool itself.
    variant: bool | None = None
    exit: Exit | None = None
    lacks: list[str] | None = None
    # On a client's `transport-abort`: it gave up on an answer after this many seconds.
    timeout: float | None = None
    recorder_notes: list[RecorderNote] | None = None
    # The test that was running.
    test: str | None = None
    # The OAuth parameters of a request or response, with a label in the place of each secret.
    oauth: dict[str, Any] | None = None
    # On a scripted server's challenge: the URL of that server. Its authorization server is new to
    # the client, and all traffic with it is in the trace.
    protects: str | None = None

    # The reader sets these two. Their names on disk are odd so that no trace sets them by chance.
    line: int = msgspec.field(default=0, name="mcp-trace:line")
    # The file that `line` refers to, when one trace is read from two files.
    origin: str | None = msgspec.field(default=None, name="mcp-trace:origin")

    @property
    def target_path(self) -> str | None:
        """`target` without its query."""
        return self.target and self.target.partition("?")[0]


class Sink(Protocol):
    """Whatever takes the events of a recording, such as a `TraceWriter`."""

    def write(self, *events: Event) -> None: ...
