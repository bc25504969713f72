"""When the checks of a sign-in run: at the end of a session, once all its steps are known."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import session_end
from mcp_trace.session.subjects import CLIENT, SERVER

check_client: Final = check(on=session_end(of=CLIENT), needs=Evidence.COMPLETE)
check_server: Final = check(on=session_end(of=SERVER), needs=Evidence.COMPLETE)
