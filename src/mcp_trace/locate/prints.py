"""Finds the one call that printed a stray line on standard output."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from mcp_trace.locate.imports import is_client
from mcp_trace.locate.queries import PrintQuery
from mcp_trace.locate.source import Source, words
from mcp_trace.locate.templates import (
    GENERIC_ERROR_WORD,
    LETTERS,
    NAME_LENGTH,
    PLACEHOLDER,
    matched_text,
    template,
)
from mcp_trace.locate.tree import Tree
from mcp_trace.report.model import Location

_PRINTS = {
    "python": re.compile(
        r"(?:rich\.|console\.)?print|(?:sys\.)?stdout\.write|(?:click|typer)\.s?echo"
    ),
    "js": re.compile(r"console\.(?:log|info|debug)|(?:process\.)?stdout\.write"),
    "go": re.compile(r"fmt\.(?:Print|Fprint)(?:ln|f)?|os\.Stdout\.WriteString"),
    "rust": re.compile(r"(?:std\.)?print(?:ln)?"),
    "java": re.compile(r"(?:System\.)?out\.(?:print(?:ln|f)?|format)|IO\.print(?:ln)?"),
    "csharp": re.compile(r"(?:System\.)?Console\.(?:Out\.)?Write(?:Line)?(?:Async)?"),
}
_ENDS_LINE = re.compile(r"(?:ln|Line|LineAsync|echo|^log|^info|^debug)$")
_LEVEL = re.compile(
    r"(?i)(?:log)?(?:trace|debug|info|information|warn|warning|error|exception|critical|fatal"
    r"|severe|print|log)(?:f|ln|w)?"
)
_LOGGERS = {"log", "logger", "logging", "slog", "tracing", "logrus"}
_DIGITS = re.compile(r"\d+")
_STDERR = r"[^\n]*(?:[Ss]tderr|System\.err|console\.error|destination\(2\))"
_STDOUT_TERMS = ("stdout", "os.Stdout", "structlog", "RichHandler")
_NOT_STDOUT = re.compile(r"(?i)err|warn|log")


class _Print(NamedTuple):
    at: int
    lines: list[str]
    is_logger: bool


class _Match(NamedTuple):
    evidence: int
    is_print: bool
    location: Location


def find_print(tree: Tree, name: str, excerpt: str) -> Location | None:
    line, is_cut = _line(name, excerpt)
    files = tree.search(PrintQuery(line.encode(errors="replace")))
    for in_tests in (False, True):
        parsed = tree.parse(file for file in files if file.is_test == in_tests)
        sources = [source for source in parsed if not tree.cached(is_client, source)]
        matches = [
            _Match(evidence, not call.is_logger, source.location(call.at))
            for source in sources
            for call in tree.cached(_calls, tree, source)
            if (evidence := _evidence(call, line, is_cut))
            and not (call.is_logger and _logs_elsewhere(tree, source, call, line))
        ]
        matches.sort(key=lambda match: (match.evidence, match.is_print), reverse=True)
        is_exact = bool(matches) and matches[0].evidence == len(line)
        if not is_exact and any(_holds_line(source, line) for source in sources):
            return None
        if matches:
            best, *others = matches
            # A call that holds the whole line wins over one such as `print(f"Loaded {x}")`.
            is_clear_winner = (
                best.evidence >= 2 * other.evidence or (best.is_print and not other.is_print)
                for other in others
            )
            return best.location if all(is_clear_winner) else None
    return None


def _holds_line(source: Source, line: str) -> bool:
    """Whether the line is a constant, or goes to a function of the project that may print it."""
    for at in source.find("string", line):
        callee = ".".join(source.callee(source.parent(at)))
        if not (_PRINTS[source.language].fullmatch(callee) or _NOT_STDOUT.search(callee)):
            return True
    return False


def _logs_elsewhere(tree: Tree, source: Source, call: _Print, line: str) -> bool:
    """Python's and Go's loggers write to standard error until they are told otherwise."""
    if source.language not in ("python", "go") or tree.cached(_names_stdout, tree, source.language):
        return False
    return any(line.startswith(text.split(PLACEHOLDER)[1]) for text in call.lines)


def _line(name: str, excerpt: str) -> tuple[str, bool]:
    """The printed line, and whether it was cut. Only the excerpt still has the line's digits."""
    with suppress(ValueError, RecursionError):
        text = json.loads(excerpt)
        if isinstance(text, str) and _DIGITS.sub("#", text).strip() == name.strip():
            return text.strip(), len(name) >= NAME_LENGTH
    return name.strip(), len(name) >= NAME_LENGTH


def _calls(tree: Tree, source: Source) -> list[_Print]:
    calls = []
    for group in source.find("symbol", "("):
        callee = source.callee(group)
        is_print = bool(_PRINTS[source.language].fullmatch(".".join(callee)))
        if not (is_print or _is_logger(source, callee)):
            continue
        if tree.cached(_is_redirected, source, *callee):
            continue
        tree.check_time()
        method, options = callee[-1], source.fields(group)
        arguments = [
            value if key is None else range(key, value.stop)
            for key, value in source.entries(group)
            if key is None or source.language == "js"
        ]
        stream = (
            arguments.pop(0) if method.startswith("Fprint") and arguments else options.get("file")
        )
        if "err" in options or (stream and source.code(stream.stop - 1).lower() != "stdout"):
            continue
        text = template(source, arguments, method)
        ends_line = _ENDS_LINE.search(method) or (source.language, method) == ("python", "print")
        if "sep" in options or method == "Print":
            text = text.replace(f" {PLACEHOLDER}", PLACEHOLDER).replace(
                f"{PLACEHOLDER} ", PLACEHOLDER
            )
        if "end" in options or not (ends_line or text.endswith("\n")):
            text += PLACEHOLDER
        lines = [line.strip() for line in text.split("\n")]
        at = group - 1 - (source.code(group - 1) == "!")
        if not is_print:  # A logger may add text before and after the message.
            lines = [PLACEHOLDER + line + PLACEHOLDER for line in lines]
        calls.append(_Print(at, lines, is_logger=not is_print))
    return calls


def _is_redirected(source: Source, *callee: str) -> bool:
    """Whether the call writes to standard error, as after `console.log = console.error`."""
    names = "|".join(map(re.escape, {callee[0], ".".join(callee)}))
    return re.search(rf"\b(?:{names})(?:: \w+)? ?:?= ?{_STDERR}", source.content) is not None


def _is_logger(source: Source, callee: list[str]) -> bool:
    if not callee or not _LEVEL.fullmatch(callee[-1]):
        return False
    if len(callee) == 1:
        return source.language == "rust"
    return not _LOGGERS.isdisjoint(words(callee[-2]))


def _names_stdout(tree: Tree, language: str) -> bool:
    files = (file for file in tree.files if file.language == language)
    return any(file.holds(term) for file in files for term in _STDOUT_TERMS)


def _evidence(call: _Print, line: str, is_cut: bool) -> int:
    """How many characters of the line are literal text in the call; 0 if too few to trust."""
    best, has_digits = 0, _DIGITS.search(line)
    for pattern in call.lines:
        shown = matched_text(pattern if has_digits else _DIGITS.sub("#", pattern), line, is_cut)
        needed = 0 if shown == line else 10 if pattern.startswith(PLACEHOLDER) else 4
        if shown != line and GENERIC_ERROR_WORD.fullmatch(shown):
            continue
        if len(b"".join(LETTERS.findall(shown.encode(errors="replace")))) >= needed:
            best = max(best, len(shown))
    return best
