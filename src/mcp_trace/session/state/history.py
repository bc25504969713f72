"""What each party has sent that can explain an unexpected response from its peer."""

from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.session.listeners import batch, http_request, junk, notification, unpaired
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.messages import is_mixed, is_well_formed, text_of
from mcp_trace.session.subjects import (
    CLIENT,
    PEER,
    SERVER,
    Batch,
    Error,
    HttpRequest,
    Junk,
    Notification,
    Party,
)


class History(Memo):
    def __init__(self) -> None:
        self.has_sent_malformed: set[Party] = set()
        """The parties that have sent a malformed message, from which no ID could be read."""
        self.errors_owed = {CLIENT: 0, SERVER: 0}
        """How many of each party's malformed messages may still get an error."""
        self.refused_at = {CLIENT: -1, SERVER: -1}
        """The `seq` of the latest error that answered a malformed message of each party."""
        self.has_batched: set[Party] = set()
        self.latest_batch: dict[Party, Batch] = {}
        self.latest_notification: dict[Party, Notification] = {}
        self.has_listened = False
        """The client has opened a stream with GET."""
        self.has_resumed = False
        """The client has asked for events again, so the server may repeat a message."""
        self.has_deleted = False
        """The client has sent DELETE, whether or not the server accepted it."""

    def note_malformed(self, party: Party, parts: int = 1) -> None:
        self.has_sent_malformed.add(party)
        self.errors_owed[party] += parts


@remember(on=junk())
def note_junk(sent: Junk, history: History) -> None:
    # Each item of an array, and each of several objects run together, may get an error.
    parts = len(sent.payload) if type(sent.payload) is list else text_of(sent).count("{")
    history.note_malformed(sent.sender, max(1, parts))


@remember(on=unpaired(Error))
def note_error_for_malformed(answer: Error, history: History) -> None:
    peer = PEER[answer.sender]
    if history.errors_owed[peer]:
        history.errors_owed[peer] -= 1
        history.refused_at[peer] = answer.seq


@remember(on=batch())
def note_batch(sent: Batch, history: History) -> None:
    history.has_batched.add(sent.sender)
    history.latest_batch[sent.sender] = sent
    if is_mixed(sent):
        history.note_malformed(sent.sender)


@remember(on=notification())
def note_notification(sent: Notification, history: History) -> None:
    if is_well_formed(sent):
        history.latest_notification[sent.sender] = sent
    else:
        history.note_malformed(sent.sender)


@remember(on=http_request("GET"))
def note_get_stream(get: HttpRequest, history: History) -> None:
    history.has_listened = True
    history.has_resumed |= get.exchange.header(RESUME_HEADER) is not None


@remember(on=http_request("DELETE"))
def note_deletion(delete: HttpRequest, history: History) -> None:
    history.has_deleted = True
