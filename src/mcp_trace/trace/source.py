"""The file being read, the limits on it, and the errors for going past them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from mcp_trace.trace import errors
from mcp_trace.trace.limits import Limits

STANDARD_INPUT: Final = "-"


@dataclass(frozen=True)
class Source:
    path: str
    limits: Limits
    strict: bool = False
    """Whether to refuse all but plain JSON Lines in our own format."""
    on_read: Callable[[int], None] | None = None
    """Called with the number of bytes read from the disk since the last call."""

    def refuse_if_strict(self, line: int | None, cause: str, fix: str) -> None:
        if self.strict:
            raise errors.NotPlainJsonLines(self.path, line, cause, fix)

    def too_long(self, line: int, what: str = "line") -> errors.LineTooLong:
        cause = f"the {what} is longer than {self.limits.max_line_bytes} bytes"
        return errors.LineTooLong(self.path, line, cause, "raise --max-line-bytes to read it")

    def too_many_events(self, line: int) -> errors.TooManyEvents:
        cause = f"the trace has more than {self.limits.max_events} events"
        return errors.TooManyEvents(self.path, line, cause, "raise --max-events to read it")

    def too_many_lines(self, line: int) -> errors.TooManyEvents:
        cause = f"the file has more than {self.limits.max_lines} lines"
        return errors.TooManyEvents(self.path, line, cause, "raise --max-events to read it")

    def too_deep(self, line: int) -> errors.TooDeep:
        cause = f"the JSON is nested more than {self.limits.max_depth} levels deep"
        return errors.TooDeep(self.path, line, cause, "raise --max-depth to read it")

    def cut_short(self, line: int | None) -> errors.CutShort:
        cause = "the file is cut short in the middle of an event, as a killed recorder leaves it"
        fix = "all before it was read, so delete the unfinished part or record again"
        return errors.CutShort(self.path, line, cause, fix)
