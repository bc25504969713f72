"""Reads what the MCP Inspector exports from its Network screen."""

from collections.abc import Iterator
from typing import Final

from mcp_trace.protocol.json_values import as_object
from mcp_trace.trace.cursor import Record
from mcp_trace.trace.events import Event
from mcp_trace.trace.formats import http_entry
from mcp_trace.trace.formats.http_archive import Archive
from mcp_trace.trace.formats.http_entry import Entry, Part
from mcp_trace.trace.recording import Recording

# The Inspector writes this over a member such as `password` or `code`, in any JSON body.
_REDACTED: Final = '"[REDACTED]"'


def matches(recording: Recording) -> bool:
    return recording.has_members("timestamp", "method", "url", "requestHeaders")


def read(recording: Recording) -> Iterator[Event]:
    return _Network(recording.source).events(recording.records())


class _Network(Archive):
    name = "network export"

    def parse(self, record: Record) -> Entry:
        saved = as_object(record.value)
        verb = http_entry.text_of(saved.get("method"), "method")
        status = http_entry.status_of(saved.get("responseStatus"), "responseStatus")
        return Entry(
            verb=verb,
            address=http_entry.address_of(saved.get("url"), "url"),
            request=_part(record, "request", verb == "POST"),
            status=status,
            response=_part(record, "response", status == 200),
            started=http_entry.time_of(saved.get("timestamp"), "timestamp"),
            answered_after=http_entry.amount_of(saved.get("duration")),
            is_finished=True,
        )


def _part(record: Record, name: str, expects_body: bool) -> Part:
    text = record.value.get(f"{name}Body")
    headers = http_entry.headers_of(record.value.get(f"{name}Headers"))
    part = Part(record.line_of(f"{name}Headers"), headers, record.line_of(f"{name}Body"), None)
    if not isinstance(text, str) or not text:
        return http_entry.without_body(part, expects_body and bool(part.header("content-type")))
    return part if _REDACTED in text else part._replace(body=text.encode(errors="surrogatepass"))
