"""Reads one entry of a HAR file."""

import base64
import codecs
import gzip
from typing import Any, Final

from mcp_trace.protocol.json_values import as_object, member
from mcp_trace.trace.cursor import Record
from mcp_trace.trace.formats import http_entry
from mcp_trace.trace.formats.http_entry import BadEntry, Entry, Part, amount_of, number_of

# Browsers use windows-1252, which gives other characters than Latin-1 for these bytes.
_TO_LATIN_1: Final = {
    ord(character): byte
    for byte in range(0x80, 0xA0)
    if (character := bytes([byte]).decode("cp1252", "ignore"))
}
_EMPTY_GZIP_BYTES: Final = 20


def parse_entry(record: Record, limit: int) -> Entry:
    """`limit` bounds the size of a body once it is unpacked."""
    entry = as_object(record.value)
    request, response = as_object(entry.get("request")), as_object(entry.get("response"))
    address = http_entry.address_of(request.get("url"), "request.url")
    started = http_entry.time_of(entry.get("startedDateTime"), "startedDateTime")
    verb = http_entry.text_of(request.get("method"), "request.method")
    status = http_entry.status_of(response.get("status"), "response.status")
    timings = as_object(entry.get("timings"))
    # An estimate that is too early is safe: the response still precedes the client's reaction.
    answered = amount_of(timings.get("send")) + amount_of(timings.get("wait"))
    error = response.get("_error")
    return Entry(
        verb=verb,
        address=address,
        request=_part(record, "request", "postData", verb.upper() == "POST", limit),
        status=status,
        response=_part(record, "response", "content", status == 200, limit),
        started=started,
        answered_after=answered,
        ended_after=answered + amount_of(timings.get("receive")),
        total=amount_of(entry.get("time")),
        error=error if isinstance(error, str) else "",
    )


def _part(record: Record, name: str, body_name: str, expects_body: bool, limit: int) -> Part:
    """`expects_body` says that such a request or response normally has a body."""
    saved = as_object(member(record.value, name))
    content = as_object(saved.get(body_name))
    line = record.line_of(name)
    part = Part(line, http_entry.headers_of(saved.get("headers")), line, None)
    text, size = content.get("text"), amount_of(content.get("size"))
    if not isinstance(text, str) or not text:
        if size or amount_of(saved.get("bodySize")):
            return part
        is_typed = bool(part.header("content-type")) or (text is None and not part.headers)
        return http_entry.without_body(part, expects_body and is_typed)
    part = part._replace(body_line=record.line_of(name, body_name, "text"))
    packed_size = 0.0
    if part.header("content-encoding") not in ("", "identity") and _has_packed_size(saved, content):
        packed_size, size = size, size + (number_of(content["compression"]) or 0)
    elif name == "request" and not part.header("content-encoding"):
        size = amount_of(part.header("content-length")) or size
    if content.get("encoding") == "base64":
        try:
            body = base64.b64decode("".join(text.split()), validate=True)
        except ValueError:
            raise BadEntry(f"`{body_name}.text` is not base64") from None
    else:
        body = _bytes_sent(text, part, size)
    # mitmproxy 12 keeps only the first member of gzip data, and does not say so.
    has_more = packed_size and packed_size > len(gzip.compress(body)) + _EMPTY_GZIP_BYTES
    part = part._replace(body=body, is_cut=bool(has_more) or size > len(body))
    return http_entry.unpacked(part, limit)


def _has_packed_size(saved: dict[str, Any], content: dict[str, Any]) -> bool:
    """HAR asks for a body's size once unpacked, but mitmproxy gives its size on the wire."""
    return "compression" in content and content.get("size") == saved.get("bodySize")


def _bytes_sent(text: str, part: Part, size: float) -> bytes:
    """Chrome and mitmproxy decode a stream with no charset as if each byte were a character."""
    body = text.encode(errors="surrogatepass")
    names_utf_8 = "utf-8" in part.header("content-type").lower()
    is_stream = part._replace(body=body).is_stream
    if text.isascii() or not is_stream or names_utf_8 or size == len(body):
        return body
    try:
        single_bytes = text.translate(_TO_LATIN_1).encode("latin-1")
        codecs.getincrementaldecoder("utf-8")().decode(single_bytes)
    except UnicodeError:  # This tool decoded it as UTF-8.
        return body
    return single_bytes
