"""Reads the outputs as the programs that consume them do."""

import re

from markdown_it import MarkdownIt

_UNESCAPED = {"%0D": "\r", "%0A": "\n", "%3A": ":", "%2C": ",", "%25": "%"}


def commands(output):
    """(name, properties, message) for each line, all of which must be workflow commands."""
    found = []
    for line in output.splitlines():
        name, properties, message = re.fullmatch(r"::(\w+) ?([^:]*)::(.*)", line).groups()
        pairs = (pair.split("=", 1) for pair in properties.split(",") if pair)
        found.append(
            (
                name,
                {key: _unescape(value, "%(0D|0A|3A|2C|25)") for key, value in pairs},
                _unescape(message, "%(0D|0A|25)"),
            )
        )
    return found


def _unescape(text, pattern):
    return re.sub(pattern, lambda match: _UNESCAPED[match[0]], text)


def markdown_tokens(markdown):
    """Block and inline tokens, in one flat list."""
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    return [token for block in blocks for token in (block, *(block.children or ()))]
