"""The JSON report: the whole model, with nothing left out."""

import msgspec

from mcp_trace.render.safe_json import dumps
from mcp_trace.report.model import Report


def render(report: Report) -> str:
    return dumps(msgspec.to_builtins(report))
