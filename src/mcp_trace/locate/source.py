"""One file as tokens with matched brackets, and the lookups that all languages share."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from mcp_trace.locate.lexer import Token, tokenize
from mcp_trace.report.model import Location

OPENERS = {"(": ")", "[": "]", "{": "}"}
_NO_TOKEN = Token("other", "", 0, 0)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_MAX_LOOK_BACK = 40


def words(name: str) -> list[str]:
    """`getHTTPStatus` and `get_http_status` both give get, http, status."""
    return [word.lower() for word in _WORD.findall(name)]


def normalized(name: str) -> str:
    """`inputSchema`, `input_schema` and `InputSchema` are one key."""
    return name.replace("_", "").replace("-", "").lower()


class Entry(NamedTuple):
    """`key: value` or `key=value`; a positional argument has no key."""

    key: int | None
    value: range


class Source:
    """A token is addressed by its index. A group is a pair of brackets with its content, and is
    addressed by the index of its opening bracket."""

    def __init__(
        self, path: str, language: str, text: str, *, is_test: bool = False, first_line: int = 1
    ) -> None:
        self.path, self.language, self.is_test = path, language, is_test
        self.content, self._first_line = text, first_line
        self.tokens = list(tokenize(text, language))
        self.parents: list[int] = []
        """For each token the group around it, or -1."""
        self.matching_bracket: dict[int, int] = {}
        """For each bracket the other one."""
        self._entries: dict[int, list[Entry]] = {}
        self._fields: dict[int, dict[str, range]] = {}
        groups = [-1]
        for at, token in enumerate(self.tokens):
            symbol = token.text if token.kind == "symbol" else ""
            if symbol in (")", "]", "}") and OPENERS.get(self.code(groups[-1])) == symbol:
                self.matching_bracket[at] = opener = groups.pop()
                self.matching_bracket[opener] = at
            self.parents.append(groups[-1])
            if symbol in OPENERS:
                groups.append(at)
        self.matching_bracket.update(dict.fromkeys(groups, len(self.tokens)))

    def __getitem__(self, at: int) -> Token:
        return self.tokens[at] if 0 <= at < len(self.tokens) else _NO_TOKEN

    def code(self, at: int) -> str:
        """The token's text, or nothing for a string, which must not be mistaken for syntax."""
        token = self[at]
        return "" if token.kind == "string" else token.text

    def parent(self, at: int) -> int:
        return self.parents[at] if 0 <= at < len(self.parents) else -1

    def find(self, kind: str, text: str) -> list[int]:
        return self._positions.get((kind, text), [])

    @cached_property
    def _positions(self) -> dict[tuple[str, str], list[int]]:
        positions: dict[tuple[str, str], list[int]] = defaultdict(list)
        for at, token in enumerate(self.tokens):
            positions[token.kind, token.text].append(at)
        return positions

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.content))]

    def line(self, at: int) -> int:
        return bisect_right(self._line_starts, self[at].offset) + self._first_line - 1

    def column(self, at: int) -> int:
        return self[at].offset - self._line_starts[self.line(at) - self._first_line]

    def location(self, at: int) -> Location:
        return Location(path=self.path, line=self.line(at))

    def starts_line(self, at: int) -> bool:
        return at == 0 or self.content.find("\n", self[at - 1].end, self[at].offset) >= 0

    def inside(self, group: int) -> range:
        return range(group + 1, self.matching_bracket[group])

    def after(self, at: int) -> int:
        """The next token, past the group if `at` opens one."""
        return max(at, self.matching_bracket.get(at, at)) + 1

    def top_level(self, span: range) -> Iterator[int]:
        at = span.start
        while at < span.stop:
            yield at
            at = self.after(at)

    def split(self, span: range, separator: str = ",") -> list[range]:
        parts, start, generics = [], span.start, 0
        for at in self.top_level(span):
            symbol = self.code(at)
            follows_word = self[at - 1].kind == "word" and self[at - 1].end == self[at].offset
            if symbol == "<" and follows_word:
                generics += 1
            elif symbol == ">" and generics:
                generics -= 1
            elif symbol == separator and not generics:
                parts.append(range(start, at))
                start = at + 1
        return [part for part in (*parts, range(start, span.stop)) if part]

    def entries(self, group: int) -> list[Entry]:
        if group not in self._entries:
            self._entries[group] = [
                Entry(part.start, part[2:])
                if self.code(part.start + 1) in (":", "=") and self[part.start].kind != "symbol"
                else Entry(None, part)
                for part in self.split(self.inside(group))
            ]
        return self._entries[group]

    def fields(self, group: int) -> dict[str, range]:
        """A group's values by `normalized` key, including JavaScript's `{a}` and `{a() {}}`."""
        if group not in self._fields:
            self._fields[group] = fields = {}
            for key, value in self.entries(group):
                if key is not None:
                    fields[normalized(self[key].text)] = value
                elif self.language == "js" and self.code(group) == "{":
                    name = value.start + (self.code(value.start) == "async")
                    fields[normalized(self.code(name))] = value
        return self._fields[group]

    def callee(self, group: int) -> list[str]:
        """The dotted name before a group, such as `mcp`, `tool`; type arguments are left out."""
        at = group - 1
        if self.code(at) == ">":
            depth = 0
            for at in range(group - 1, group - _MAX_LOOK_BACK, -1):
                depth += {">": 1, "<": -1}.get(self.code(at), 0)
                if not depth:
                    break
            at -= 1
        at -= self.code(at) == "!"
        names: list[str] = []
        while self[at].kind == "word" and len(names) < _MAX_LOOK_BACK:
            names.insert(0, self[at].text)
            if self.code(at - 1) not in (".", "::"):
                break
            at -= 2
        return names

    def label(self, group: int) -> list[str]:
        """The names that a group is given: the key or variable before it, and its type."""
        at = group - 1
        at -= self.code(at) == "new"
        if self.code(at) not in (":", "=", ":="):
            return []
        names = []
        for before in range(at - 1, at - _MAX_LOOK_BACK, -1):
            if self[before].kind in ("word", "string"):
                names.append(self[before].text)
            if self.code(at) == ":" or self.starts_line(before):
                break
            if self.code(before - 1) in (";", "{", "}", "(", ",", "const", "let", "var"):
                break
        return names

    def expression(self, start: int) -> range:
        """From `start` to the end of its statement or entry."""
        stop = self.matching_bracket[self.parent(start)]
        for at in self.top_level(range(start, stop)):
            continues = self.code(at) in (".", "|", "+") or self.code(at - 1) in (".", "|", "+")
            if self.code(at) in (",", ";") or (
                at > start and self.starts_line(at) and not continues
            ):
                return range(start, at)
        return range(start, stop)
