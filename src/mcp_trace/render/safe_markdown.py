"""Puts text from a trace into GitHub-flavoured markdown, where it must stay text."""

import re
from collections.abc import Callable
from typing import Final

from mcp_trace.render.safe_text import short_line

# Escaping is not enough: GitHub finds links, mentions and emoji after it has parsed the markdown,
# everywhere but in code. So each word that is not plainly harmless goes into a code span.
_PIECE: Final = re.compile(
    r"""(\(?)
    (`[^`]+` | "(?:[^"\\]|\\.)*" | \{.*?\} | \[.*?\] | [^ ]+?)  # code, a JSON value, or a word
    ([.,;:!?)]{0,3})(?:[ ]+|$)""",
    re.VERBOSE,
)
_HARMLESS: Final = re.compile(r"""'?[^\W_]+(?:[-/.,'][^\W_]+)*'?""")
_AUTOLINKED: Final = re.compile(r"(?i)www\.|\b(?:gh|cve|ghsa)-|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b")
_SENTENCES: Final = re.compile(r"[A-Za-z](?:[A-Za-z0-9,;'/ -]|[.:](?= |$))*")
_CODE_SPANS: Final = re.compile(r"`[^`]+`(?:/`[^`]+`)*(?:'?s)?")
_LIST_MARKER: Final = re.compile(r"^(\d+)([.)])(?= |$)")
_BACKTICKS: Final = re.compile("`+")


def prose(text: str, limit: int = 600) -> str:
    """A sentence as one line of markdown, with no markup but code spans."""
    line = unsafe_words_as_code(short_line(text, limit), _is_harmless)
    return _LIST_MARKER.sub(r"\1\\\2", line) if line[:1].isdigit() else line


def unsafe_words_as_code(line: str, is_harmless: Callable[[str], bool]) -> str:
    """Puts each word or quotation that is not harmless into a code span."""
    if _SENTENCES.fullmatch(line) and not _AUTOLINKED.search(line):
        return line
    pieces = []
    for before, word, after in _PIECE.findall(line):
        if not (is_harmless(word) or _CODE_SPANS.fullmatch(word)):
            if "(" in word and after.startswith(")"):
                word, after = word + ")", after[1:]
            word = _span(word)
        pieces.append(before + word + after)
    return " ".join(pieces)


def code(text: str, limit: int = 300) -> str:
    return _span(short_line(text, limit))


def code_block(*lines: str, indent: str = "") -> str:
    """A block of code. Each line must start with text of ours, such as a line number."""
    text = f"\n{indent}".join(map(short_line, lines))
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{indent}{fence}\n{indent}{text}\n{indent}{fence}"


def row(*cells: str) -> str:
    """A table row. A pipe ends a cell even within a code span."""
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _is_harmless(word: str) -> bool:
    return bool(_HARMLESS.fullmatch(word)) and not _AUTOLINKED.search(word)


def _span(line: str) -> str:
    if "`" not in line:
        return f"`{line or ' '}`"
    fence = "`" * (_longest_run(line) + 1)
    return f"{fence} {line} {fence}"


def _longest_run(line: str) -> int:
    return max(map(len, _BACKTICKS.findall(line)), default=0)
