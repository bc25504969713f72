"""Names the SDKs that the tests loaded, to explain a run that recorded nothing."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname


def sdk_versions(paths: Iterable[str]) -> list[str]:
    """Each path is the folder of a Python package, or a file or URL in a Node package."""
    return sorted({name for path in paths for name in _packages_at(path)})


def _packages_at(path: str) -> Iterator[str]:
    if "@modelcontextprotocol" not in path:
        package = Path(path)
        found = metadata.distributions(name=package.name, path=[str(package.parent)])
        yield f"{package.name} {next((one.version for one in found), '(version unknown)')} (Python)"
        return
    file = url2pathname(urlsplit(path).path) if path.startswith("file:") else path
    for folder in Path(file).parents:
        # The SDK also has nameless package.json files, which only set the kind of module.
        with suppress(OSError, ValueError, KeyError):
            manifest = json.loads((folder / "package.json").read_bytes())
            yield f"{manifest['name']} {manifest['version']} (Node)"
            return
