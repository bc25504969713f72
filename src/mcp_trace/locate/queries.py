"""Queries that pick the files worth parsing, since parsing all of them would be slow.

Each gives the `terms` to look for in a file, and the `relevance` of a match by the bytes around it.
"""

import json
import re
import string
from dataclasses import dataclass
from functools import cached_property, lru_cache

from mcp_trace.locate.files import File
from mcp_trace.locate.lexer import DATA
from mcp_trace.locate.source import normalized
from mcp_trace.locate.templates import GENERIC_ERROR_WORD, LETTERS, NAME_LENGTH

Relevance = bool | str
"""Whether a match makes its file worth parsing. A string is the name of a constant or function:
the file is then worth parsing only if some definition uses that name."""

_QUOTES = (b'"', b"'", b"`")
_COPIES = re.compile(
    r"(?i)(?:^|/)(?:docs?/|(?:manifest|package|server|smithery)\.\w+$)"
    r"|snapshot|expected|golden|baseline|\.snap\b"
)
"""Paths of data files that only repeat the server's definitions, for docs, registries or tests."""
_PRECEDES_NAME = re.compile(
    rb"(?i)(?:(?<![=!])=|(?:name|uri|template)[\"']?\s*[:(]|(?-i:[A-Z_]):|url\(|(?:borrowed|from)\("
    rb"|(?:tool|prompt|resource)[\w.:<>]*+\s*+(?:\.\w++)?\((?:[^(),]*+,)?)\s*+[rf@]?\Z"
)
_CALL_END = re.compile(rb"(?i)(?:tool|prompt|resource)[\w.]*+(?:\([^\n]*\))?\(\s*+\Z")
_NAME_KEYS = (b"name=", b"uri=", b'name": ', b'uri": ')
_STARTS_OBJECT = re.compile(rb":\s*\{")
_YAML_NAME = re.compile(rb"(?i)(?:name|uri|template)[\"']?:[ \t]*[\"']?\Z")
_CONSTANT = re.compile(rb"\b(\w++)(?: ?:[^=\n(,]{1,40}=|(?: +string)? *+:?=|:)\s*+[rf@]?\Z")
_DECORATOR = re.compile(rb"(?:@|#\[)([\w.:]++)")
_DECLARES = re.compile(rb"(?:def|fn|func|function|class|struct|record|interface|type|enum|\)) $")
_ASSIGNS = re.compile(rb"[ \t]*(?::[^=\n(]{0,80})?=(?!=)")

_PHRASE = re.compile(rb"[A-Za-z :,.]{0,80}")
_REST_OF_LINE = re.compile(rb"""(?:\{[^{}\s]*+\}|[^"'`\\\n{]){0,200}""")
_PLAIN_WORD = re.compile(rb"(?<= )[A-Za-z]{2,}(?= |\Z)")
_PHRASE_BYTES = (string.ascii_letters + " ").encode()
_OPENS_PRINT = re.compile(
    rb"""(?i)(?:print|log|write|echo|out\.|console|!)[\w.]*+\s*+\([^"'`]*+["'`]"""
)
_DISTINCTIVE = re.compile(
    rb"(?<![\w\x80-\xff])(?=([A-Za-z\x80-\xff]{10,}|[A-Za-z]+\W{1,2}[A-Za-z]+))"
)
"""Long words, and pairs of words."""
_MAX_PHRASES = 4


@dataclass(frozen=True)
class NameQuery:
    """The files that may give this name to a `noun`: a tool, a prompt or a resource."""

    noun: str
    name: str

    def terms(self, file: File) -> list[str]:
        name, language = self.name, file.language
        if language not in ("json", "csharp") and not file.holds(name):  # They may respell it.
            return []
        if language == "yaml":
            return [name]
        others = {
            "python": [f"def {name}(", f"def {name}["],
            "rust": [f"fn {name}(", f"fn {name}<"],
            "js": [f" {name}(", f"{name}:"],
            "java": [f" {name}("],
            "json": [json.dumps(name)],
            "csharp": [
                f" {stem}{end}" for stem in (name, normalized(name)) for end in ("(", "async(", "<")
            ],
        }
        return [f"{quote}{name}{quote}" for quote in "\"'`"] + others.get(language, [])

    def relevance(self, file: File, start: int, end: int) -> Relevance:
        data, has_topic = file.data, self.noun in file.topics
        before, last = data[max(start - 120, 0) : start], data[end - 1 : end]
        if file.language in DATA:
            is_name = b":" in data[end : end + 2] or _YAML_NAME.search(before)
            is_copy = "wire" in file.topics or _COPIES.search(file.path)
            return bool(has_topic and is_name and not is_copy)
        if last == b":":
            return has_topic and bool(_STARTS_OBJECT.match(data, end - 1))
        if last not in _QUOTES:
            if file.language not in ("python", "rust"):
                return has_topic and "annotations" in file.topics
            return (has_topic and self._is_decorated_or_listed(file, start)) or self.name
        if has_topic and _STARTS_OBJECT.match(data, end):
            return True
        constant = _CONSTANT.search(before)
        if constant and not constant[1].lower().endswith((b"name", b"uri", b"template")):
            return constant[1].decode()
        if has_topic:
            return bool(_PRECEDES_NAME.search(before))
        return constant[1].decode() if constant and constant[1].lower() != b"name" else False

    def _is_decorated_or_listed(self, file: File, function: int) -> bool:
        """Whether the file has a decorator for the noun, or may list the function."""
        head = file.data[max(function - 300, 0) : function].split(b"\n")[:-1]
        decorators = b""
        while head and head[-1].lstrip().startswith((b"@", b"#")):
            decorators += head.pop().lower()
        if file.language == "rust" or (head and b")" in head[-1]):  # one may span several lines
            decorators += _decorators(file.data)
        if self.noun.encode() in decorators:
            return True
        return self.name.encode(errors="replace") in _listed_words(file.data, self.noun)


@lru_cache(maxsize=1)
def _decorators(data: bytes) -> bytes:
    return b" ".join(_DECORATOR.findall(data)).lower()


@lru_cache(maxsize=1)
def _listed_words(data: bytes, noun: str) -> set[bytes]:
    """The words in lists such as `TOOLS = [...]`."""
    nouns = f"{noun}|{noun.upper()}".encode()
    lists = re.findall(rb"(?:%b)\w*+(?::[^=\n]*+)? ?= ?[\[(]([^\[\]()]*+)" % nouns, data)
    return set(re.findall(rb"\w+", b" ".join(lists)))


@dataclass(frozen=True)
class UseQuery:
    """The files that may pass a constant or function to the definition of a `noun`."""

    noun: str
    name: str
    language: str

    def terms(self, file: File) -> list[str]:
        if not (file.language == self.language and file.holds(self.name)):
            return []
        if self.language == "python" and self.name.islower():  # Such a word is too common alone.
            prefixes = ("(", ".", "name=", "uri=", '": ', "    ")
            return [
                prefix + self.name + following for prefix in prefixes for following in ",)\r\n}"
            ]
        return [self.name + following for following in ",).\r\n }"]

    def relevance(self, file: File, start: int, end: int) -> Relevance:
        data, start = file.data, end - 1 - len(self.name.encode())
        if self.noun not in file.topics or _in_word(data, start - 1):
            return False
        while data[start - 1 : start] == b"." or _in_word(data, start - 1):
            start -= 1
            if end - start > 200:
                return False
        before = data[max(start - 120, 0) : start]
        if file.language == "python" and data[start:end].islower():
            if before.rstrip().endswith(b"("):
                return self.noun.encode() in before.lower() and bool(_CALL_END.search(before))
            return before.endswith(_NAME_KEYS) and self.name not in ("name", "uri")
        return before.endswith((b"::", b")(")) or bool(_PRECEDES_NAME.search(before))


@dataclass(frozen=True)
class DeclarationQuery:
    """The files that may declare a function, type or constant."""

    name: str
    language: str

    def terms(self, file: File) -> list[str]:
        return [self.name] if file.language == self.language else []

    def relevance(self, file: File, start: int, end: int) -> Relevance:
        data = file.data
        return not (_in_word(data, start - 1) or _in_word(data, end)) and bool(
            _DECLARES.search(data, max(start - 10, 0), start) or _ASSIGNS.match(data, end)
        )


def _in_word(data: bytes, at: int) -> bool:
    return data[at : at + 1].isalnum() or data[at : at + 1] == b"_"


@dataclass(frozen=True)
class PrintQuery:
    """The files that may print the line. Any of its words may have come from a variable."""

    line: bytes

    def terms(self, file: File) -> list[str]:
        if file.language in DATA:
            return []
        first = LETTERS.search(self.line)
        word, prefix = (first[0], self.line[: first.start()][-4:]) if first else (self.line, b"")
        if not file.holds(word.decode(errors="ignore")):
            return self._phrases
        after_placeholder = (b"} ", b"}", b"%s ", b"%d ", b'" ')
        prefixes = (*_QUOTES, b"\\n", b"\\t", b'"""\n', *after_placeholder, prefix or b'"')
        return [(prefix + word).decode(errors="ignore") for prefix in prefixes] + self._phrases

    @cached_property
    def _phrases(self) -> list[str]:
        """One short word from the middle of a line would be no evidence, so these are longer."""
        phrases = sorted(set(_DISTINCTIVE.findall(self.line)), key=lambda each: (-len(each), each))
        return [phrase.decode(errors="ignore") for phrase in phrases[:_MAX_PHRASES]]

    def relevance(self, file: File, start: int, end: int) -> Relevance:
        """Whether the string is the whole line, or is in a print call and has some of its words."""
        quote = file.data[start : start + 1]
        if quote in _QUOTES and file.data.startswith(self.line + quote, start + 1):
            return True
        phrase, later_words = _printed_phrase(file.data, end - 1)
        is_whole = len(self.line) < NAME_LENGTH
        if is_whole and not all(word in self.line for word in later_words):
            return False
        if not phrase or (
            GENERIC_ERROR_WORD.fullmatch(phrase.decode()) and phrase.strip() != self.line
        ):
            return False
        # The first letter may belong to an escape or a placeholder, as in \n and %s.
        return _shows(self.line, phrase[1:].strip())


Query = NameQuery | UseQuery | DeclarationQuery | PrintQuery


def _printed_phrase(data: bytes, at: int) -> tuple[bytes, list[bytes]]:
    """The plain words around a position, and those later in the string, if it seems printed."""
    tail, rest = _PHRASE.match(data, at), _REST_OF_LINE.match(data, at)
    if tail is None or rest is None or not _is_in_print(data, at):
        return b"", []
    before = data[max(at - 100, 0) : at]
    phrase = before[len(before.rstrip(_PHRASE_BYTES)) :] + tail[0] or b" "
    return phrase, _PLAIN_WORD.findall(rest[0])


def _is_in_print(data: bytes, at: int) -> bool:
    start = data.rfind(b"\n", max(at - 200, 0), at)
    on_line = data[start + 1 if start >= 0 else max(at - 200, 0) : at]
    if not any(quote in on_line for quote in _QUOTES):  # the inside of a text block, or code
        return any(quote in data[max(at - 600, 0) : at] for quote in (b'("""', b'(f"""', b"log(`"))
    continues = on_line.lstrip().lstrip(b"+f$ ")[:1] in _QUOTES
    return _OPENS_PRINT.search(data[max(at - 600, 0) : at] if continues else on_line) is not None


def _shows(line: bytes, phrase: bytes) -> bool:
    """Whether the line holds the phrase, or is cut inside it."""
    start = line.rfind(phrase[:8])
    return phrase in line or (start >= 0 and phrase.startswith(line[start:]))
