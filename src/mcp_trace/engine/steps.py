"""Describes one event for a sequence diagram: a short label, and its content as indented lines."""

from typing import Any, Final

from mcp_trace.protocol.pointers import steps_of
from mcp_trace.report.model import Step
from mcp_trace.secrets import excerpt, is_secret_name, mask_document, mask_headers, mask_target
from mcp_trace.secrets.text import is_secret_flag
from mcp_trace.trace.events import TO_SERVER, Event

_MOST_LINES: Final = 60
_MOST_MEMBERS: Final = 20
_DEEPEST: Final = 16
_SHORT: Final = 56
_LONGEST: Final = 300
_LIFECYCLE: Final = {
    "transport-open": "opens the transport",
    "transport-close": "closes the transport",
    "transport-abort": "aborts the transport",
}


def step_of(event: Event, pointer: str | None) -> Step:
    """`pointer` is given for the event at fault, and names the member to mark."""
    path = steps_of(pointer or "")
    outline = _Outline()
    outline.add(_content(event), path or None, "", "", 0)
    return Step(
        line=event.line,
        sender="client" if event.direction == TO_SERVER else "server",
        kind=event.kind,
        label=_label(event),
        text=outline.lines,
        marked=outline.marked,
        at_fault=pointer is not None,
        deliberate=bool(event.deliberate),
    )


def _content(event: Event) -> Any:
    if event.kind == "message":
        return event.payload
    members = {
        "event": event.event,
        "method": event.method,
        "target": event.target and mask_target(event.target),
        "path": event.path and mask_target(event.path),
        "status": event.status,
        "headers": event.headers and mask_headers(event.headers),
        "oauth": mask_document(event.oauth),
        "document": mask_document(event.document),
        "exit": event.exit and {"code": event.exit.code, "signal": event.exit.signal},
        "timeout": event.timeout,
    }
    return {name: value for name, value in members.items() if value is not None}


def _label(event: Event) -> str:
    payload = event.payload
    if event.kind == "lifecycle":
        is_stream_end = event.exchange is not None and event.event != "transport-open"
        return "ends the stream" if is_stream_end else _LIFECYCLE.get(event.event or "", "event")
    if event.kind == "http":
        return f"HTTP {event.status or _word(event.method)}".strip()
    if type(payload) is not dict:
        return f"batch of {len(payload)}" if type(payload) is list else excerpt(payload, 40)
    params, error = payload.get("params"), payload.get("error")
    if "method" in payload:
        words = [
            _word(payload["method"]),
            _word(params.get("name")) if type(params) is dict else "",
        ]
    elif "error" in payload:
        words = ["error", _word(error.get("code")) if type(error) is dict else ""]
    else:
        words = ["result" if "result" in payload else "message"]
    number = _word(payload.get("id"))
    return " ".join(filter(None, (*words, number and f"#{number}")))


def _word(value: object) -> str:
    return excerpt(value, 60).strip('"') if type(value) in (str, int) else ""


class _Outline:
    """JSON as indented lines. A long value is cut, but never on the way to the marked member."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.marked: list[int] = []

    def add(self, value: Any, path: list[str] | None, head: str, tail: str, depth: int) -> None:
        """`path` leads from the value to the member at fault, and is None if that is elsewhere."""
        start, indent = len(self.lines), "  " * depth
        following = None
        if self._opens(value, path, depth):
            members = dict(enumerate(value)) if type(value) is list else value
            following = (
                next((key for key in members if str(key) == path[0]), None) if path else None
            )
            opening, closing = "[]" if type(value) is list else "{}"
            self.lines.append(f"{indent}{head}{opening}")
            self._add_members(members, following, (path or [])[1:], depth + 1)
            self.lines.append(f"{indent}{closing}{tail}")
        else:
            self.lines.append(f"{indent}{head}{excerpt(value, _LONGEST)}{tail}")
        if path is not None and following is None:
            self.marked += range(start, len(self.lines))

    def _opens(self, value: Any, path: list[str] | None, depth: int) -> bool:
        if type(value) not in (dict, list) or not value or depth > _DEEPEST:
            return False
        # Only a whole command line shows which of its words is a secret.
        if type(value) is list and any(type(v) is str and is_secret_flag(v) for v in value):
            return False
        is_long = len(excerpt(value, _SHORT + 1)) > _SHORT
        return bool(path) or not depth or (is_long and len(self.lines) < _MOST_LINES)

    def _add_members(
        self, members: dict[Any, Any], following: object, rest: list[str], depth: int
    ) -> None:
        indent, left_out = "  " * depth, 0
        for count, (key, value) in enumerate(members.items(), 1):
            is_full = count > _MOST_MEMBERS or len(self.lines) >= _MOST_LINES
            if is_full and key != following:
                left_out += 1
                continue
            self.lines += [f"{indent}… {left_out:,} more"] if left_out else []
            left_out, tail = 0, "," if count < len(members) else ""
            if type(key) is str and is_secret_name(key):
                self.marked += [len(self.lines)] if key == following else []
                member = excerpt({key: value}, _LONGEST)[1:].removesuffix("}")
                self.lines.append(f"{indent}{member}{tail}")
            else:
                head = f"{excerpt(key, 100)}: " if type(key) is str else ""
                self.add(value, rest if key == following else None, head, tail, depth)
        self.lines += [f"{indent}… {left_out:,} more"] if left_out else []
