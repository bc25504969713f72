"""The counts of one tool's calls, and the row of the report that they become."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Final

from mcp_trace.report.model import Occurrence, Tool
from mcp_trace.secrets import mask
from mcp_trace.session.subjects import Subject

_MOST_ERRORS: Final = 10
_LONGEST_TEXT: Final = 300
_KEPT_OF_A_TEXT: Final = 1000
"""It is more than is shown, so that a secret at the end of the shown part is still recognised."""


@dataclass(slots=True)
class ToolRecord:
    seen: tuple[str | None, int, int]
    """The file, line and `seq` of its first failure, or else of its first mention."""
    listed: bool = False
    has_output_schema: bool = False
    calls: int = 0
    succeeded: int = 0
    failed: int = 0
    awaiting_input: int = 0
    errors: dict[str, int] = field(default_factory=dict)
    servers: dict[str, bool] = field(default_factory=dict)
    """Whether it has succeeded, on each server where a call of it has ended."""

    def succeed(self, server: str) -> None:
        self.succeeded += 1
        self.servers[server] = True

    def fail(self, server: str, text: str, subject: Subject) -> None:
        if not self.failed:
            self.seen = position_of(subject)
        self.failed += 1
        self.servers.setdefault(server, False)
        text = text[:_KEPT_OF_A_TEXT]
        if text not in self.errors and len(self.errors) >= _MOST_ERRORS:
            del self.errors[min(self.errors, key=self.errors.__getitem__)]
        self.errors[text] = self.errors.get(text, 0) + 1

    def forget_error(self, text: str) -> None:
        """Takes back a failure, when a later message says more about it."""
        count = self.errors.pop(text, 0)
        if count:
            self.failed -= 1
        if count > 1:
            self.errors[text] = count - 1


@dataclass(slots=True)
class TaskCall:
    """A call that runs as a task. Its status decides, unless its result comes too."""

    record: ToolRecord
    server: str
    ending: tuple[str, str] | None = None
    """Its terminal status, and the message that came with it."""
    seen: Subject | None = None

    def settle(self) -> None:
        status, text = self.ending or ("", "")
        if status == "completed":
            self.record.succeed(self.server)
        elif status == "failed" and self.seen:
            self.record.fail(self.server, text or "the task failed", self.seen)


def position_of(subject: Subject) -> tuple[str | None, int, int]:
    return subject.event.origin, subject.event.line, subject.seq


def _shown(text: str) -> str:
    masked = mask(text[:_KEPT_OF_A_TEXT])
    return masked if len(masked) <= _LONGEST_TEXT else masked[: _LONGEST_TEXT - 1] + "…"


def tool_row(name: str, record: ToolRecord, path: str, unchecked: int) -> Tool:
    errors: dict[str, int] = defaultdict(int)
    for text, count in record.errors.items():
        errors[_shown(" ".join(text.split()))] += count
    origin, line, seq = record.seen
    return Tool(
        # The report is masked as a whole, after `--require-tool` has looked for the real name.
        name=name[:_KEPT_OF_A_TEXT],
        listed=record.listed,
        has_output_schema=record.has_output_schema,
        # A recording may hold the end of a call and not its start.
        calls=max(record.calls, record.succeeded + record.failed),
        succeeded=record.succeeded,
        failed=record.failed,
        unchecked=unchecked,
        errors=dict(errors),
        servers={_shown(server): worked for server, worked in record.servers.items() if server},
        seen=Occurrence(trace=origin or path, line=line, seq=seq),
    )
