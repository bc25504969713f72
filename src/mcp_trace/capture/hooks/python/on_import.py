"""Patches each module of interest right after the user's code imports it."""

from __future__ import annotations

import sys
from importlib import import_module

# Importing `typing` would slow down every Python process that the tests start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# For each module, the file beside this one and the function in it that patches the module.
PATCHES = {
    "_pytest.runner": ("current_test", "patch_pytest"),
    "unittest.result": ("current_test", "patch_unittest"),
    "mcp": ("spool", "note_sdk"),
    "fastmcp": ("spool", "note_sdk"),
    "mcp.client.stdio": ("stdio_client", "patch"),
    "mcp.server.session": ("server_streams", "patch_session"),
    "mcp.server.lowlevel.server": ("server_streams", "patch_server"),
    "mcp.server.stdio": ("server_streams", "patch_stdio"),
    "mcp.server.streamable_http": ("server_streams", "patch_http"),
    "mcp.server.streamable_http_manager": ("http_server", "patch"),
    "mcp.shared.direct_dispatcher": ("direct_calls", "patch"),
    "httpx": ("http_client", "patch"),
    "httpx2": ("http_client", "patch"),
}


class Finder:
    """Lets the other finders find the module, and then adds a step to its loader."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in PATCHES:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    _patch_after_loading(spec.loader, name)
                return spec
        return None


def _patch_after_loading(loader: Any, name: str) -> None:
    load = loader.exec_module

    def exec_module(module: Any) -> None:
        load(module)
        if module.__name__ == name:
            file, function = PATCHES[name]
            try:  # noqa: SIM105
                getattr(import_module(f"{__package__}.{file}"), function)(module)
            except Exception:
                pass  # A release that we do not know goes unrecorded, and its tests still run.

    loader.exec_module = exec_module


def install() -> None:
    sys.meta_path.insert(0, Finder())
