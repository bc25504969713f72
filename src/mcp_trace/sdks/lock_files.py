"""Reads the versions of the SDKs' packages from the text of a lock file."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import Final

from mcp_trace.sdks.knowledge import sdks
from mcp_trace.sdks.recognize import Locked

_VERSION: Final = r"(?P<version>[0-9]+\.[0-9][0-9A-Za-z.-]{0,30})"
# In each pattern, NAME stands for a package. Searching is much faster than parsing these files.
_FORMATS: Final = (
    (
        "pypi",
        ("uv.lock", "poetry.lock", "pdm.lock", "pylock*.toml"),
        rf'^name = "NAME"\s+version = "{_VERSION}"',
    ),
    (
        "pypi",
        ("*requirements*.txt", "requirements*.lock", "constraints*.txt"),
        rf"^[ \t]*NAME *(?:\[[^\]\n]*\])? *===? *{_VERSION}(?<!\.)(?![\w.*])",
    ),
    ("pypi", ("Pipfile.lock",), rf'"NAME": \{{[^{{}}]*"version": "=={_VERSION}"'),
    (
        "npm",
        ("package-lock.json", "npm-shrinkwrap.json"),
        rf'["/]NAME":\s*\{{[^{{}}]*?"version":\s*"{_VERSION}"',
    ),
    ("npm", ("pnpm-lock.yaml",), rf"""^  ['"]?/?NAME[@/]{_VERSION}"""),
    ("npm", ("yarn.lock",), rf'^"?NAME@[^\n]*\n\s+version:? "?{_VERSION}'),
    ("npm", ("bun.lock",), rf'\["NAME@{_VERSION}"'),
    ("npm", ("deno.lock",), rf'^\s+"NAME@{_VERSION}[^"\n]*": \{{'),
)


def is_lock_file(name: str) -> bool:
    return any(fnmatch(name, glob) for _, globs, _ in _FORMATS for glob in globs)


def locked_sdks(path: str, text: str) -> Iterator[Locked]:
    for registry, globs, pattern in _FORMATS:
        if any(fnmatch(path.rpartition("/")[2], glob) for glob in globs):
            for package in _packages(registry):
                search = pattern.replace("NAME", re.escape(package))
                for match in re.finditer(search, text, re.MULTILINE | re.IGNORECASE):
                    yield Locked(registry, package, match["version"], path)


def _packages(registry: str) -> set[str]:
    listed = (sdk.packages.values() for sdk in sdks().values() if sdk.registry == registry)
    return {name for by_party in listed for names in by_party for name in names}
