"""Splits source text into words, strings and punctuation, leaving out comments.

One tolerant lexer serves every language: only names, literals and brackets matter here, and a
file in syntax newer than any parser we could ship must still be read.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

LANGUAGES = {
    **dict.fromkeys((".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"), "js"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".json", ".jsonc"), "json"),
    ".py": "python",
    ".go": "go",
    ".rs": "rust",
    ".java": "java",
    ".cs": "csharp",
}
DATA = ("json", "yaml")


class Token(NamedTuple):
    kind: Literal["word", "string", "symbol", "other"]
    text: str
    """For a string, its value."""
    offset: int
    end: int
    interpolates: bool = False


# Closing quotes are optional and repeats possessive, so that no input is scanned twice.
_DOUBLE = r'"(?:[^"\\\n]|\\.)*+"?'
_SINGLE = r"'(?:[^'\\\n]|\\.)*+'?"
_TRIPLE = r'"""(?:[^"\\]|\\.|"(?!""))*+(?:""")?'
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
_REGEX = (
    r"(?:(?<=[(,=:\[!&|?{;])|(?<=return)|(?<==>))\s*+"
    r"/(?![/*])(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,400}+/"
)
_STRINGS = {
    "python": "[rRbBfFuU]{0,2}(?:"
    + "|".join((_TRIPLE, _TRIPLE.replace('"', "'"), _DOUBLE, _SINGLE))
    + ")",
    "js": f"{_DOUBLE}|{_SINGLE}|`",
    "json": _DOUBLE,
    "go": f"{_DOUBLE}|`[^`]*+`?",
    "rust": r'b?r(?P<hashes>\#{0,9})".*?(?:"(?P=hashes)|\Z)|"(?:[^"\\]|\\.)*+"?',
    "java": f"{_TRIPLE}|{_DOUBLE}",
    "csharp": r'\${0,4}""".*?(?:"""|\Z)|(?:\$?@|@\$)"(?:[^"]|"")*+"?'
    r'|\$"(?:[^"\\{\n]|\\.|\{\{|\{[^{}\n]{0,200}\}|\{)*+"?|' + _DOUBLE,
}
_TEMPLATE_SYNTAX = re.compile(r"\\.|\$\{|[`{}]", re.S)
_OPENING = re.compile(r"([A-Za-z$@#]*)(\"\"\"|'''|[\"'`])")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


@cache
def _pattern(language: str) -> re.Pattern[str]:
    comment = r"\#[^\n]*+" if language == "python" else r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
    return re.compile(
        (f"(?P<regex>{_REGEX})|" if language == "js" else "")
        + rf"\s*+(?:(?P<comment>{comment})|(?P<string>{_STRINGS[language]})"
        rf"|(?P<word>(?:[^\W\d]|\$)[\w$]*+)|(?P<other>\d\w*+|{_CHARACTER})"
        r"|(?P<symbol>===?|!==?|=>|->|::|:=|\.\.\.|\*\*|.))",
        re.S,
    )


def tokenize(text: str, language: str) -> Iterator[Token]:
    if language == "yaml":
        yield from _yaml_tokens(text)
        return
    match_at, at = _pattern(language).match, 0
    while match := match_at(text, at):
        kind = match.lastgroup or ""
        start, at = match.span(kind)
        if kind == "word":
            yield Token("word", text[start:at], start, at)
        elif kind == "symbol":
            yield Token("symbol", text[start:at], start, at)
        elif kind == "string":
            if language == "js" and text[start] == "`":
                at = _template_end(text, at)
            yield _string(text[start:at], language, start)
        elif kind != "comment":
            yield Token("other", "", start, at)


def _template_end(text: str, start: int) -> int:
    nesting = ["`"]
    for match in _TEMPLATE_SYNTAX.finditer(text, start):
        symbol, in_text = match[0], nesting[-1] == "`"
        if symbol == ("`" if in_text else "}"):
            nesting.pop()
        elif symbol == "${" or (not in_text and symbol in "`{"):
            nesting.append(symbol)
        if not nesting:
            return match.end()
    return len(text)


def _string(literal: str, language: str, offset: int) -> Token:
    opening = _OPENING.match(literal)
    assert opening is not None
    prefix, quote = opening[1].lower(), opening[2]
    value = literal[opening.end() :].removesuffix(quote + "#" * prefix.count("#"))
    is_raw = "r" in prefix or "@" in prefix or (language, quote) in {("go", "`"), ("csharp", '"""')}
    if "\\" in value and not is_raw:
        value = _ESCAPE.sub(_unescape, value)
    interpolates = "f" in prefix or "$" in prefix or (language, quote) == ("js", "`")
    return Token("string", value, offset, offset + len(literal), interpolates and "{" in value)


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2] or match[3]
    return chr(int(code, 16)) if code else _ESCAPED.get(match[4], match[4])


def _yaml_tokens(text: str) -> list[Token]:
    """The tokens of the same data written as JSON."""
    import yaml

    tokens = []
    # For each open collection, its closing bracket and the number of nodes that it has so far.
    brackets, counts = [""], [0]
    try:
        for event in yaml.parse(text, Loader=yaml.SafeLoader):
            at = event.start_mark.index if event.start_mark else 0
            if isinstance(event, yaml.CollectionEndEvent):
                tokens.append(Token("symbol", brackets.pop(), at, at))
                counts.pop()
            elif isinstance(event, yaml.NodeEvent):
                if counts[-1]:
                    is_value = brackets[-1] == "}" and counts[-1] % 2
                    tokens.append(Token("symbol", ":" if is_value else ",", at, at))
                counts[-1] += 1
                if isinstance(event, yaml.CollectionStartEvent):
                    pair = "{}" if isinstance(event, yaml.MappingStartEvent) else "[]"
                    tokens.append(Token("symbol", pair[0], at, at))
                    brackets.append(pair[1])
                    counts.append(0)
                else:
                    tokens.append(Token("string", getattr(event, "value", ""), at, at))
            if len(brackets) > 100:
                return []
    except (yaml.YAMLError, RecursionError):
        return []
    return tokens
