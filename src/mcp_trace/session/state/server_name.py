"""The name that a session's server gave, which tells apart two servers' tools of one name."""

import re
from typing import Final

from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import OPENERS, SERVER_INFO_KEY
from mcp_trace.session.listeners import result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.subjects import SERVER, Result

_MADE_UP: Final = re.compile(r"(FastMCP.*)-[0-9a-f]{4}")
"""FastMCP gives a server with no name a new one at each start."""


class Server(Memo):
    name = ""


def name_in(info: object) -> str | None:
    """The name in a `serverInfo`, without the part that differs from process to process."""
    if type(name := member(info, "name")) is not str:
        return None
    return made_up[1] if (made_up := _MADE_UP.fullmatch(name)) else name


@remember(on=result(*OPENERS, "tools/list", by=SERVER))
def note_server_name(answer: Result, server: Server) -> None:
    info = answer.result.get("serverInfo") or member(answer.result, "_meta", SERVER_INFO_KEY)
    server.name = server.name or name_in(info) or ""
