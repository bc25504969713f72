"""What git would say is tracked, ignored or generated, learnt without running git."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from mcp_trace.locate.git_index import indexed_paths
from mcp_trace.locate.reading import read_regular, to_text

_LINGUIST = re.compile(r"\s(-?)linguist-(?:generated|vendored)(?:=(true|false))?(?:\s|$)")


class Repository:
    """The repository that holds `root`. Paths are relative to `root`, with forward slashes."""

    def __init__(self, root: Path) -> None:
        candidates = (
            folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")
        )
        self._top = next(candidates, root)
        self._prefix = "".join(f"{part}/" for part in root.relative_to(self._top).parts)
        self._specs: dict[tuple[str, str], GitIgnoreSpec | None] = {}
        if self._prefix and self.ignores(""):
            # A folder that the repository around it ignores is a tree of its own.
            self._top, self._prefix, self._specs = root, "", {}

    def tracks(self, path: str) -> bool:
        return os.fsencode(self._prefix + path) in self._index

    def ignores(self, path: str) -> bool:
        """A folder's path ends with a slash. As in git, nothing tracked is ignored."""
        if not self._matches(path, ".gitignore"):
            return False
        return os.fsencode(self._prefix + path) not in (
            self._tracked_folders if path.endswith("/") or not path else self._index
        )

    def marks_generated(self, path: str) -> bool:
        return self._matches(path, ".gitattributes")

    def _matches(self, path: str, rules: str) -> bool:
        """Whether the files named `rules` match the path. The nearest one with a match decides."""
        full = self._prefix + path
        folder = full.rstrip("/")
        while folder:
            folder = folder.rpartition("/")[0]
            if (folder, rules) not in self._specs:
                self._specs[folder, rules] = self._spec(folder, rules)
            if (spec := self._specs[folder, rules]) is not None:
                is_match = spec.check_file(full[len(folder) :].lstrip("/")).include
                if is_match is not None:
                    return is_match
        return False

    def _spec(self, folder: str, rules: str) -> GitIgnoreSpec | None:
        lines = _lines(self._top / folder / rules)
        if rules == ".gitattributes":
            lines = [
                ("!" if mark[1] or mark[2] == "false" else "") + line.split()[0]
                for line in lines
                if (mark := _LINGUIST.search(line))
            ]
        elif not folder:
            lines = _lines(self._common_dir / "info/exclude") + lines
        patterns: list[Any] = []
        for line in lines:
            with suppress(ValueError, re.error):  # git skips a malformed pattern too.
                patterns += GitIgnoreSpec.from_lines([line]).patterns
        return GitIgnoreSpec(patterns) if patterns else None

    @cached_property
    def _git_dir(self) -> Path:
        """In a worktree or submodule, `.git` is a file that names the real folder."""
        named = _lines(self._top / ".git")
        return self._top / (named[0].removeprefix("gitdir:").strip() if named else ".git")

    @cached_property
    def _common_dir(self) -> Path:
        named = _lines(self._git_dir / "commondir")
        return self._git_dir / (named[0] if named else "")

    @cached_property
    def _index(self) -> frozenset[bytes]:
        return indexed_paths(self._git_dir, self._common_dir)

    @cached_property
    def _tracked_folders(self) -> set[bytes]:
        folders: set[bytes] = set()
        for path in self._index:
            while (path := path.rpartition(b"/")[0]) and path + b"/" not in folders:
                folders.add(path + b"/")
        return folders


def _lines(file: Path) -> list[str]:
    return to_text(read_regular(file, 1 << 20)).splitlines()
