"""Everything that a party sends is a JSON-RPC message in UTF-8, and on stdio fills one line."""

import re
from typing import Final

from mcp_trace.checks.base.log_lines import is_log_line
from mcp_trace.checks.registry import check
from mcp_trace.checks.unanswered_calls import called_thing
from mcp_trace.checks.verdicts import (
    OK,
    SESSION,
    Formerly,
    Problem,
    Thing,
    Verdict,
    Verdicts,
    named,
    quote,
)
from mcp_trace.protocol.names import STREAM
from mcp_trace.protocol.variable_text import without_ids_and_day_names, without_uuids
from mcp_trace.secrets import MASK, mask_for_fingerprint
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import junk, message, session_end
from mcp_trace.session.messages import has_wrong_media, media_type_of, status_of, text_of
from mcp_trace.session.state.split_lines import SplitLines, parses_as_message
from mcp_trace.session.subjects import CLIENT, SERVER, Junk, Message, Subject

_BAD_BYTE: Final = re.compile(r"\\x[89a-f][0-9a-f]")
"""How a recorder writes a byte that is not UTF-8."""
_MESSAGE_START: Final = re.compile(r'\{\s*"(?:jsonrpc|result)"')
_DIGITS: Final = re.compile(r"[0-9]+")
_LOGGER: Final = Thing("stdout", part="log lines")


def _is_misencoded(sent: Junk) -> bool:
    if not sent.event.raw or type(sent.payload) is not str:
        return False
    repaired, bad_bytes = _BAD_BYTE.subn("?", sent.payload)
    return bad_bytes > 0 and parses_as_message(repaired)


def _had_to_be_a_message(sent: Junk) -> bool:
    """HTTP responses may also carry error pages, "Accepted" and SSE events of other types."""
    if sent.sender == CLIENT or sent.session.is_stdio or sent.pointer:
        return True
    exchange, sse = sent.exchange, sent.event.sse
    if sse is not None or media_type_of(sent) == STREAM:
        if sse is None and not (exchange and exchange.numbered):
            # The recording does not tell the types of event apart, and keep-alives of a type of
            # their own tend to hold text or nothing.
            if type(sent.payload) is dict:
                return bool(sent.payload)
            return type(sent.payload) is str and _MESSAGE_START.match(sent.payload) is not None
        is_blank = type(sent.payload) is str and not sent.payload.strip()
        return not is_blank and (sse is None or sse.event in (None, "", "message"))
    if has_wrong_media(exchange, sent.session):
        return False
    is_streamable = sent.session.context.transport == "http"
    return is_streamable and status_of(sent) == 200 and bool(exchange and exchange.calls)


def _describe(sent: Junk) -> str:
    payload = sent.payload
    if payload is None:
        return "`null`, as when the empty outcome of a notification is written out"
    if type(payload) is not str:
        return f"JSON that is no JSON-RPC message: {quote(payload)}"
    if not payload.strip():
        return "a blank line" if sent.session.is_stdio else "an empty body"
    if not sent.event.raw and parses_as_message(payload):
        return f"a message that was encoded as JSON twice: {quote(payload)}"
    if payload.lstrip().startswith('{"'):
        return f"JSON that is cut short or malformed: {quote(payload)}"
    return f"text that is no JSON-RPC message: {quote(payload)}"


def _not_a_message(sent: Junk, thing: Thing, formerly: Formerly | None = None) -> Problem:
    if sent.pointer:
        where = "A batch holds"
    elif not sent.session.is_stdio:
        where = f"The {sent.sender} sent"
    else:
        where = "The server's stdout has" if sent.sender == SERVER else "The client wrote to stdin"
    return Problem(f"{where} {_describe(sent)}.", thing=thing, on=sent, formerly=formerly)


def _things_for_line(line: Junk) -> tuple[Thing, Formerly | None]:
    """Groups all that a logger wrote, and otherwise the lines of one print statement."""
    text = text_of(line)[:400]
    if line.sender == CLIENT or '"jsonrpc"' in text:
        return SESSION, None
    # Mask first, because a token without its digits would not be recognized.
    # A UUID goes earlier still, since how much of it is masked depends on its digits.
    exact, steady = (
        mask_for_fingerprint(words).replace(MASK, "0")
        for words in (text.strip(), without_uuids(text.strip()))
    )
    steady = without_ids_and_day_names(steady)
    former, thing = (named("stdout", _DIGITS.sub("#", words)[:80]) for words in (exact, steady))
    thing = _LOGGER if is_log_line(line.payload) else thing
    return thing, None if thing == former else Formerly(former)


def _not_a_message_over_http(sent: Junk) -> Problem:
    calls = sent.exchange.calls if sent.exchange else []
    thing = named("method", calls[0].method) if calls else SESSION
    is_event = sent.sender == SERVER and media_type_of(sent) == STREAM and not sent.pointer
    if calls and is_event and "jsonrpc" not in text_of(sent)[:400]:
        # A keep-alive is one habit, whichever request's stream it is on.
        return _not_a_message(sent, SESSION, Formerly(thing))
    if len(calls) == 1 and sent.sender == SERVER and (called := called_thing(calls[0])):
        return _not_a_message(sent, called, Formerly(thing))
    return _not_a_message(sent, thing)


def _is_stdio_line_or_end(subject: Subject) -> bool:
    if isinstance(subject, Junk) and (subject.pointer or _is_misencoded(subject)):
        return False
    return subject.session.is_stdio


@check(on=[junk(), session_end(), message()])
def payload_is_a_message(subject: Subject, lines: SplitLines) -> Verdicts:
    if isinstance(subject, Message):
        yield OK
    elif _is_stdio_line_or_end(subject):
        stray = lines.classify(subject).stray
        for index, line in enumerate(stray):
            # Adjacent lines that were held back together come from printing one object.
            if index == 0 or line.event.line != stray[index - 1].event.line + 1:
                thing, formerly = _things_for_line(line)
            yield _not_a_message(line, thing, formerly)
    elif type(subject) is Junk and _had_to_be_a_message(subject) and not _is_misencoded(subject):
        yield _not_a_message_over_http(subject)


@check(on=[junk(), message()])
def message_is_on_one_line(subject: Junk | Message, lines: SplitLines) -> Verdict:
    if isinstance(subject, Message):
        return OK
    split = lines.classify(subject).split if _is_stdio_line_or_end(subject) else None
    if not split:
        return None
    return Problem(
        f"A message is spread over {len(split)} lines, and its receiver reads each by itself.",
        thing=SESSION,
        on=split[0],
    )


@check(on=[junk(), message()], needs=Evidence.WIRE)
def message_is_utf8(subject: Junk | Message) -> Verdict:
    if isinstance(subject, Message):
        return OK
    if not (_is_misencoded(subject) and _had_to_be_a_message(subject)):
        return None
    byte = _BAD_BYTE.findall(subject.payload)[0]
    return Problem(f"The message holds the byte 0x{byte[2:]}, which is not UTF-8.", thing=SESSION)
