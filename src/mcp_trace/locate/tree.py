"""The files that people wrote under a root, searched within fixed limits."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from mcp_trace.locate.git import Repository
from mcp_trace.locate.lexer import LANGUAGES
from mcp_trace.locate.reading import read_regular
from mcp_trace.locate.source import Source

MAX_FILE_BYTES = 1 << 20
MAX_TREE_BYTES = 1 << 29
MAX_PARSED_BYTES = 6 << 20
"""For one search. A name that so much code could define is in doubt anyway."""
MAX_SECONDS = 20.0
MAX_MEAN_LINE = 500

_NOT_OURS = frozenset(
    {"node_modules", "bower_components", "vendor", "vendored", "_vendor", "third_party"}
    | {"third-party", "site-packages", "__pycache__", "generated", "__generated__"}
)
_BUILD_OUTPUT = frozenset({"dist", "build", "target", "obj"})
_GENERATED_NAME = re.compile(
    r"[.-](?:min|bundle|generated|gen|g|pb|designer|d|lock)\.\w+$|_(?:pb2|generated)\.\w+$", re.I
)
_GENERATED_HEAD = re.compile(
    rb"^\W*?(?:#|//|\*|\"\"\").{0,120}?"
    rb"(?:@generated|<auto-?generated|generated\b.{0,200}do not (?:edit|modify)"
    rb"|file (?:is|was) (?:auto-?|automatically )generated)",
    re.I | re.M,
)
_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|__tests__|__mocks__|mocks?|specs?|e2e|testdata|(?:__)?fixtures(?:__)?"
    r"|__snapshots__|__toolsnaps__|[^/]*[._-][Tt]ests?|Tests?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$|(?:[._](?:test|spec)|[a-z]Tests?)\.\w+$"
)

T = TypeVar("T")


class TooMuchWork(Exception):
    """The search was cut short, so whatever it found may not be the only match."""


@dataclass(slots=True, eq=False)
class File:
    path: str
    language: str
    data: bytes

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def is_test(self) -> bool:
        return _TEST_PATH.search(self.path) is not None


class Tree:
    def __init__(self, root: Path, repository: Repository) -> None:
        self._root = root
        self._repository = repository
        self._deadline = time.monotonic() + MAX_SECONDS
        self._memo: dict[tuple[Any, ...], Any] = {}

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TooMuchWork

    def once(self, function: Callable[..., T], *arguments: object) -> T:
        """`function(*arguments)`, computed once for this tree."""
        key = (function, *arguments)
        if key not in self._memo:
            self.check_time()
            self._memo[key] = function(*arguments)
        result: T = self._memo[key]
        return result

    def files(self) -> list[File]:
        if self._files is None:
            raise TooMuchWork
        self.check_time()
        return self._files

    def parse(self, files: Iterable[File]) -> list[Source]:
        """Those of `files` that are not ignored, generated or minified, as tokens."""
        # Matching every file against the ignore rules would cost more than reading it.
        kept = [file for file in files if self.once(self._is_written_by_hand, file)]
        if sum(len(file.data) for file in kept) > MAX_PARSED_BYTES:
            raise TooMuchWork
        return [self.once(_parse, file) for file in kept]

    def _is_written_by_hand(self, file: File) -> bool:
        data = file.data
        return not (
            len(data) > MAX_MEAN_LINE * (data.count(b"\n") + 4)
            or _GENERATED_NAME.search(file.path)
            or _GENERATED_HEAD.search(data[:600])
            or b"\n//# sourceMappingURL=" in data[-300:]
            or self._repository.ignores(file.path)
            or self._repository.marks_generated(file.path)
        )

    @cached_property
    def _files(self) -> list[File] | None:
        files, size = [], 0
        for path, language in self._walk():
            data = read_regular(f"{self._root}/{path}", MAX_FILE_BYTES)
            if data.startswith((b"\xff\xfe", b"\xfe\xff")):
                data = data.decode("utf-16", "replace").encode()
            size += len(data)
            if size > MAX_TREE_BYTES or time.monotonic() > self._deadline:
                return None
            files.append(File(path, language, data))
        return files

    def _walk(self) -> Iterator[tuple[str, str]]:
        """No link is followed: what one names is either outside the root or found anyway."""
        folders = [""]
        while folders:
            self.check_time()
            folder = folders.pop()
            try:
                with os.scandir(self._root / folder) as listing:
                    entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
            except OSError:
                continue
            if folder and not entries.keys().isdisjoint((".git", "pyvenv.cfg", "conda-meta")):
                continue
            for name, is_folder in entries.items():
                if not name.isprintable():  # no report could name it
                    continue
                if is_folder and self._holds_source(folder, name):
                    folders.append(f"{folder}{name}/")
                elif not is_folder and (language := LANGUAGES.get(os.path.splitext(name)[1])):
                    yield folder + name, language

    def _holds_source(self, parent: str, name: str) -> bool:
        if name.startswith(".") or name in _NOT_OURS:
            return False
        if name in _BUILD_OUTPUT and "/src/" not in f"/{parent}":
            return False
        return not self._repository.ignores(f"{parent}{name}/")


def _parse(file: File) -> Source:
    text = file.data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return Source(file.path, file.language, text, is_test=file.is_test)


def positions(data: bytes, needle: bytes) -> Iterator[int]:
    at = data.find(needle)
    while at >= 0:
        yield at
        at = data.find(needle, at + len(needle))
