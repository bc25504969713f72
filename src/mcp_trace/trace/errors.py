"""The errors that stop a trace from being read to its end."""


class TraceError(Exception):
    """A malformed trace, or one past a limit. It prints as `path:line: cause; fix`."""

    def __init__(self, path: str, line: int | None, cause: str, fix: str) -> None:
        super().__init__(path, line, cause, fix)
        self.path = path
        self.line = line
        self.cause = cause
        self.fix = fix

    @property
    def message(self) -> str:
        """The cause and the fix, for an output that shows the place by itself."""
        return f"{self.cause}; {self.fix}"

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.message}"


class UnreadableTrace(TraceError):
    """The file is missing or cannot be opened. Its content is not at fault."""


class LineTooLong(TraceError):
    """A line, or one value of a JSON document, is past `Limits.max_line_bytes`."""


class TooManyEvents(TraceError):
    """The trace is past `Limits.max_events`."""


class TooDeep(TraceError):
    """A value is nested past `Limits.max_depth`."""


class TooLarge(TraceError):
    """A value within the limits still cannot be held: a huge number, or too little memory."""


class BadEncoding(TraceError):
    """The bytes are not text in the file's encoding, or its compression is damaged."""


class NotJson(TraceError):
    """A line breaks JSON's grammar."""


class DuplicateKey(TraceError):
    """An object gives one member two values, so parsers disagree on what it says."""


class LogPrefix(TraceError):
    """A logger put text before the JSON of each line."""


class CutShort(TraceError):
    """The file ends in the middle of an event."""


class NotATrace(TraceError):
    """The file is in none of the formats that can be read."""


class NotATraceEvent(TraceError):
    """A JSON value lacks a member of an event, or has one of the wrong type."""


class SeqNotIncreasing(TraceError):
    """An event's `seq` is not above that of the event before it."""


class NotPlainJsonLines(TraceError):
    """The file could be read, but `--strict-format` refuses its form."""
