"""Lists the source files under a root, and recognizes generated and vendored ones."""

import os
import re
from collections.abc import Iterator
from functools import cached_property

from mcp_trace.locate.git import Repository
from mcp_trace.locate.lexer import LANGUAGES
from mcp_trace.locate.reading import read_regular, to_text

MAX_FILE_BYTES = 1 << 20
MAX_MEAN_LINE = 500

_THIRD_PARTY_OR_GENERATED = frozenset(
    {"node_modules", "bower_components", "vendor", "vendored", "_vendor", "third_party"}
    | {"third-party", "site-packages", "__pycache__", "generated", "__generated__", "gen"}
)
_BUILD_OUTPUT = frozenset({"dist", "build", "target", "obj"})
_GENERATED_NAME = re.compile(
    r"[.-](?:min|bundle|generated|gen|g|pb|designer|d|lock)\.\w+$|_(?:pb2|generated)\.\w+$", re.I
)
_GENERATED_HEAD = re.compile(
    rb"^\W*?(?:#|//|\*|\"\"\")"
    rb"(?:\W*+(?:auto-?|automatically )generated(?: (?:by|from|file|code)\b|\W*$)|.{0,120}?"
    rb"(?:@generated|<auto-?generated|generated\b(?s:.){0,200}do not (?:edit|modify)"
    rb"|file (?:is|was) (?:auto-?|automatically )generated))",
    re.I | re.M,
)
_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|__tests__|__mocks__|mocks?|specs?|e2e|testdata|(?:__)?fixtures(?:__)?"
    r"|__snapshots__|__toolsnaps__|[^/]*[._-][Tt]ests?|Tests?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$|(?:[._](?:test|spec)|[a-z]Tests?)\.\w+$"
)
_NOUNS = ("tool", "prompt", "resource")
# A file has a topic if it holds one of these terms. "wire" marks recorded JSON-RPC traffic,
# and the contracts and reports that we make of it.
_TOPICS = {
    "tool": (
        *(prefix + "tool" for prefix in " \t\n._-@[({:/\"'"),  # but not functools
        *("Tool", "TOOL", "tools:", "nputSchema", "input_schema"),
    ),
    "prompt": ("prompt", "Prompt", "PROMPT"),
    "resource": ("resource", "Resource", "RESOURCE", "riTemplate", "imeType"),
    "annotations": ("@Tool", "@McpTool", "@Prompt", "@McpPrompt", "McpServerT", "McpServerP"),
    "wire": ('"jsonrpc"', '"whole": ['),
}


class File:
    def __init__(self, root: str, path: str, language: str) -> None:
        self.path, self.language = path, language
        self.data = to_text(read_regular(f"{root}/{path}", MAX_FILE_BYTES)).encode()
        # C# derives a name from its method's, so searches ignore case there.
        self._searched = self.data.lower() if language == "csharp" else self.data

    def matches(self, term: str) -> Iterator[tuple[int, int]]:
        """The start and the end of each occurrence of `term` in `data`."""
        encoded, start = self._encode(term), -1
        while encoded and (start := self._searched.find(encoded, start + 1)) >= 0:
            yield start, start + len(encoded)

    def holds(self, term: str) -> bool:
        return self._encode(term) in self._searched

    def _encode(self, term: str) -> bytes:
        encoded = term.encode(errors="replace")
        return encoded.lower() if self.language == "csharp" else encoded

    @cached_property
    def topics(self) -> set[str]:
        in_text = {topic for topic, terms in _TOPICS.items() if any(map(self.holds, terms))}
        return in_text | {noun for noun in _NOUNS if noun in self.path.lower()}

    @property
    def is_test(self) -> bool:
        return _TEST_PATH.search(self.path) is not None


def walk(root: str, repository: Repository) -> Iterator[File]:
    """Follows no link, since its target is either outside the root or listed anyway."""
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(f"{root}/{folder}") as listing:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError:
            continue
        if folder and not entries.keys().isdisjoint((".git", "pyvenv.cfg", "conda-meta")):
            continue
        for name, is_folder in entries.items():
            if not name.isprintable():  # no report could name it
                continue
            if is_folder and _holds_source(folder, name, repository):
                folders.append(f"{folder}{name}/")
            elif not is_folder and (language := LANGUAGES.get(name[name.rfind(".") :].lower())):
                yield File(root, folder + name, language)


def _holds_source(parent: str, name: str, repository: Repository) -> bool:
    if name.startswith(".") or name in _THIRD_PARTY_OR_GENERATED:
        return False
    if name in _BUILD_OUTPUT and "/src/" not in f"/{parent}":
        return False
    return not repository.ignores(f"{parent}{name}/")


def is_written_by_hand(file: File, repository: Repository) -> bool:
    data = file.data
    return not (
        len(data) > MAX_MEAN_LINE * (data.count(b"\n") + 4)
        or _GENERATED_NAME.search(file.path)
        or _GENERATED_HEAD.search(data[:600])
        or b"\n//# sourceMappingURL=" in data[-300:]
        or repository.ignores(file.path)
        or repository.marks_generated(file.path)
    )
