"""What each party has sent that can explain an odd response from its peer."""

from mcp_trace.checks.base.common import is_well_formed
from mcp_trace.checks.listeners import batch, http_request, junk, notification
from mcp_trace.checks.registry import Memo, remember
from mcp_trace.session.subjects import Batch, HttpRequest, Junk, Notification, Party


class History(Memo):
    def __init__(self) -> None:
        self.has_garbled: set[Party] = set()
        """The parties that have sent something from which no ID could be read."""
        self.has_batched: set[Party] = set()
        self.latest_batch: dict[Party, Batch] = {}
        self.latest_notification: dict[Party, Notification] = {}
        self.has_listened = False
        """The client has opened a stream with GET."""
        self.has_resumed = False
        """The client has asked for events again, so the server may repeat a message."""


@remember(on=junk())
def note_junk(sent: Junk, history: History) -> None:
    history.has_garbled.add(sent.sender)


@remember(on=batch())
def note_batch(sent: Batch, history: History) -> None:
    history.has_batched.add(sent.sender)
    history.latest_batch[sent.sender] = sent


@remember(on=notification())
def note_notification(sent: Notification, history: History) -> None:
    if is_well_formed(sent):
        history.latest_notification[sent.sender] = sent
    else:
        history.has_garbled.add(sent.sender)


@remember(on=http_request("GET"))
def note_listening(get: HttpRequest, history: History) -> None:
    history.has_listened = True
    history.has_resumed |= get.exchange.header("last-event-id") is not None
