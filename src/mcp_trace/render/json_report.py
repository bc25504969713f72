"""The JSON report: the whole model, with nothing left out."""

import msgspec

from mcp_trace.render.safe_text import log_json
from mcp_trace.report.model import Report


def render(report: Report) -> str:
    return log_json(msgspec.to_builtins(report))
