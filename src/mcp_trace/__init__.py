"""Judges recorded Model Context Protocol sessions against the specification."""

import importlib
from typing import TYPE_CHECKING, Any

from mcp_trace.version import VERSION as __version__

if TYPE_CHECKING:
    from mcp_trace.api import merge, validate
    from mcp_trace.errors import UsageError
    from mcp_trace.report.model import Finding, Report

__all__ = ["Finding", "Report", "UsageError", "__version__", "merge", "validate"]

# Each name is imported on first use, so that `record` starts without loading the checks.
_MODULES = {
    "validate": "api",
    "merge": "api",
    "UsageError": "errors",
    "Finding": "report.model",
    "Report": "report.model",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
