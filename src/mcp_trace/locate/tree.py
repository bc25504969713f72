"""Searches a repository within fixed limits of time and size."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from mcp_trace.locate.files import File, is_written_by_hand, walk
from mcp_trace.locate.git import Repository
from mcp_trace.locate.queries import Query, Relevance
from mcp_trace.locate.source import Source

MAX_PARSED_BYTES = 3 << 20
MAX_PARSED_FILES = 300
"""The limits of one search. A name that so much code could define is ambiguous anyway."""
MAX_SECONDS = 20.0

_RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{$.*?(?:^\}|\Z)", re.M | re.S)

T = TypeVar("T")


class SearchLimitReached(Exception):
    """The search was cut short, so whatever it found may not be the only match."""


class Tree:
    def __init__(self, root: Path, repository: Repository) -> None:
        self._root = str(root)
        self._repository = repository
        self._deadline = time.monotonic() + MAX_SECONDS
        self._memo: dict[tuple[Any, ...], Any] = {}

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise SearchLimitReached

    def cached(self, function: Callable[..., T], *arguments: object) -> T:
        """`function(*arguments)`, computed once for this tree."""
        key = (function, *arguments)
        if key not in self._memo:
            self.check_time()
            self._memo[key] = function(*arguments)
        result: T = self._memo[key]
        return result

    @cached_property
    def files(self) -> list[File]:
        files = []
        for file in walk(self._root, self._repository):
            self.check_time()
            files.append(file)
        return files

    @cached_property
    def by_module(self) -> dict[str, list[File]]:
        """The files under their own name without its extension, and under their folder's."""
        modules = defaultdict(list)
        for file in self.files:
            folder, _, name = file.path.rpartition("/")
            for module in {folder.rpartition("/")[2], name.rpartition(".")[0]}:
                modules[module].append(file)
        return modules

    def search(self, query: Query) -> dict[File, set[Relevance]]:
        return self.cached(self.search_among, query)

    def search_among(
        self, query: Query, files: Iterable[File] | None = None
    ) -> dict[File, set[Relevance]]:
        """Those of `files`, or of all files, in which the query has a relevant match."""
        hits: dict[File, set[Relevance]] = {}
        for file in self.files if files is None else files:
            self.check_time()
            for start, end in chain.from_iterable(map(file.matches, query.terms(file))):
                if relevance := query.relevance(file, start, end):
                    hits.setdefault(file, set()).add(relevance)
                    if relevance is True:
                        break
        return hits

    def parse(self, files: Iterable[File]) -> Iterator[Source]:
        """Those of `files` that are not ignored, generated or minified, as tokens."""
        size = count = 0
        for file in files:
            if source := self.cached(self._parse, file):
                size, count = size + len(source.content), count + 1
                if size > MAX_PARSED_BYTES or count > MAX_PARSED_FILES:
                    raise SearchLimitReached
                yield source

    def _parse(self, file: File) -> Source | None:
        # This is checked late because the ignore rules cost more per file than a search does.
        if not is_written_by_hand(file, self._repository):
            return None
        text = file.data.decode().replace("\r\n", "\n")
        if file.language == "rust":
            text = _RUST_TESTS.sub(lambda tests: "\n" * tests[0].count("\n"), text)
        return Source(file.path, file.language, text, is_test=file.is_test)
