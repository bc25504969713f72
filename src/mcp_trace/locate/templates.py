"""What a print call writes, as text with placeholders, and whether a line matches it."""

import re

from mcp_trace.locate.source import Source

NAME_LENGTH = 80
"""Where a subject's name is cut."""
PLACEHOLDER = "\0"
GENERIC_ERROR_WORD = re.compile(r"(?i)\W*(?:error|warning|warn|fatal|failed)\W*")
"""Words that start the lines of any library, and so identify no call by themselves."""
LETTERS = re.compile(rb"[A-Za-z\x80-\xff]{2,}")
_PERCENT = re.compile(r"%%|%(?:\(\w+\))?[-+#0-9.*$\[\]]*[a-zA-Z]")
_BRACES = re.compile(r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*+\})*+\}")
_DOLLAR = re.compile(r"\$\{(?:[^{}]|\{[^{}]*+\})*+\}")
_FORMATTERS = ("format", "Format", "Sprintf")
_UNFORMATTED = ("print", "Println", "Print", "Fprintln", "Fprint")
_MAX_NESTING = 4


def template(source: Source, arguments: list[range], callee: str, depth: int = 0) -> str:
    """The text of a call with these positional arguments; `PLACEHOLDER` stands for any value."""
    if not arguments:
        return ""
    first, *rest = (_expression(source, argument, depth) for argument in arguments)
    language = source.language
    if language == "rust":
        return _BRACES.sub(_placeholder, first)
    if rest and language in ("java", "csharp") and _BRACES.search(first):
        return _BRACES.sub(_placeholder, first)
    takes_format = callee not in _UNFORMATTED if rest else callee.endswith("f")
    if takes_format and _PERCENT.search(first):
        return _PERCENT.sub(_placeholder, first) + (PLACEHOLDER if language == "js" else "")
    return " ".join([first, *rest])


def _expression(source: Source, tokens: range, depth: int) -> str:
    return "".join(_term(source, term, depth) for term in source.split(tokens, "+"))


def _term(source: Source, tokens: range, depth: int) -> str:
    at, text = tokens.start, ""
    while at < tokens.stop and source[at].kind == "string":
        token = source[at]
        placeholders = _DOLLAR if source.language == "js" else _BRACES
        text += placeholders.sub(_placeholder, token.text) if token.interpolates else token.text
        at += 1
    if at == tokens.stop:
        return text
    if text and (source.code(at) == "%" or source.code(at + 1) == "formatted"):
        return _PERCENT.sub(_placeholder, text)
    if text and source.code(at + 1) == "format":
        return _BRACES.sub(_placeholder, text)
    group = source.matching_bracket.get(tokens.stop - 1, -1)
    if source.code(group) == "(" and source.code(group - 1) in _FORMATTERS and depth < _MAX_NESTING:
        return template(source, source.split(source.inside(group)), "format", depth + 1)
    return PLACEHOLDER


def _placeholder(match: re.Match[str]) -> str:
    return {"%%": "%", "%n": "\n", "{{": "{", "}}": "}"}.get(match[0], PLACEHOLDER)


def matched_text(pattern: str, line: str, is_cut: bool) -> str:
    """The fixed text of `pattern` that `line` shows; nothing if it cannot produce the line."""
    pieces = pattern.split(PLACEHOLDER)
    at, shown = 0, ""
    for number, piece in enumerate(pieces):
        is_last = number == len(pieces) - 1
        if number == 0:
            found = 0 if line.startswith(piece) else -1
        elif is_last and not is_cut:
            found = len(line) - len(piece) if line.endswith(piece, at) else -1
        else:
            found = line.find(piece, at)
        if found >= 0:
            at, shown = found + len(piece), shown + piece
        elif not is_cut:
            return ""
        elif number == 0:
            return line if piece.startswith(line) else ""
        else:  # the cut fell in this piece, or in the placeholder before it
            starts = range(max(at, len(line) - len(piece)), len(line) + 1)
            return shown + next(line[n:] for n in starts if piece.startswith(line[n:]))
    return shown if len(pieces) > 1 or at == len(line) else ""
