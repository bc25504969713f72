"""Builds HTML in which every plain string stays text."""

import re
from collections.abc import Iterable
from html import escape
from typing import Final

from mcp_trace.render.safe_text import short_line

_LONGEST_TEXT: Final = 4000
_QUOTATION_OR_CODE: Final = re.compile(r"""("(?:[^"\\]|\\.)*"|`[^`]+`)""")
_VOID: Final = {"input", "meta", "link"}


class Html(str):
    """Markup that is ready for the page. Any other string is escaped."""


Content = str | None | Iterable["Content"]


def tag(name: str, /, *content: Content, **attributes: str | bool | None) -> Html:
    """`name` may carry classes, as in `p.note`. An attribute's underscores become hyphens."""
    name, *classes = name.split(".")
    given = {"class": " ".join(classes) or None, **attributes}
    written = "".join(
        f" {key.replace('_', '-')}" + ("" if value is True else f'="{_escaped(value)}"')
        for key, value in given.items()
        if value
    )
    return Html(f"<{name}{written}>" + ("" if name in _VOID else f"{join(content)}</{name}>"))


def join(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if content is None or isinstance(content, str):
        return Html(_escaped(content or ""))
    return Html("".join(map(join, content)))


def prose(sentence: str) -> Content:
    """A sentence whose backticks mark code. Those inside a quotation are the trace's, and stay."""
    pieces = _QUOTATION_OR_CODE.split(sentence[:_LONGEST_TEXT])
    return [
        tag("code", piece[1:-1]) if index % 2 and piece.startswith("`") else piece
        for index, piece in enumerate(pieces)
    ]


def section(name: str, title: str, *content: Content) -> Html:
    return tag("section", tag("h2", title), content, id=name)


def table(titles: Iterable[Content], rows: Iterable[Html], kind: str = "") -> Html:
    head = tag("thead", tag("tr", (tag("th", title, scope="col") for title in titles)))
    return tag("div.scroll", tag(f"table.{kind}" if kind else "table", head, tag("tbody", rows)))


def left_out(count: int) -> Html | None:
    return tag("p.faint", f"{count:,} more are in the JSON report.") if count > 0 else None


def _escaped(text: str) -> str:
    return escape(short_line(text, _LONGEST_TEXT))
