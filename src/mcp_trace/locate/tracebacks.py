"""Finds the line of the user's code at which a server crashed."""

import re
from contextlib import suppress
from itertools import pairwise
from typing import Final

from mcp_trace.locate.tree import SearchLimitReached, Tree
from mcp_trace.report.model import Location

_PYTHON_FRAME: Final = re.compile(r'[\s|]*File "(.+)", line (\d{1,9})(?:, in .*)?')
_NODE_FRAME: Final = re.compile(r"(\S.*\.[cm]?[jt]s):(\d{1,9})")
_INSTALLED: Final = re.compile(r"/(?:site-packages|dist-packages|node_modules)/")


def find_failing_line(tree: Tree, stderr: list[str]) -> Location | None:
    """The last frame whose quoted code stands on that line of a file in the tree.

    The server may have run in another folder, so only the end of its path has to match.
    """
    with suppress(SearchLimitReached):
        for frame, code in reversed(list(pairwise(stderr))):
            found = _PYTHON_FRAME.fullmatch(frame) or _NODE_FRAME.fullmatch(frame)
            if found and (quoted := code.lstrip(" |").strip()):
                path, line = "/" + found[1].replace("\\", "/"), int(found[2])
                if not _INSTALLED.search(path) and (place := _quoted_at(tree, path, line, quoted)):
                    return place
    return None


def _quoted_at(tree: Tree, path: str, line: int, code: str) -> Location | None:
    files = (file for file in tree.files if path.endswith(f"/{file.path}"))
    for file in sorted(files, key=lambda file: -len(file.path)):
        if [text.strip() for text in file.data.decode().split("\n")[line - 1 : line]] == [code]:
            return Location(path=file.path, line=line)
    return None
