"""The pages of the manual, and their fenced blocks."""

import re
from typing import NamedTuple

from tests.action.runner import ROOT

PAGES = sorted(
    [*ROOT.glob("*.md"), *(p for p in ROOT.glob("docs/**/*.md") if p.parent.name != "clauses")]
)


class Block(NamedTuple):
    language: str
    attribute: str
    text: str


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language=None):
    found = re.findall(r"^```(\w+) ?([^\n]*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [Block(*block) for block in found if language in (None, block[0])]
