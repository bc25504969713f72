"""The name that a session's server gave, which tells apart two servers' tools of one name."""

from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import SERVER_INFO_KEY
from mcp_trace.session.listeners import result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.subjects import SERVER, Result


class Server(Memo):
    name = ""


@remember(on=result("initialize", "server/discover", "tools/list", by=SERVER))
def note_server_name(answer: Result, server: Server) -> None:
    info = answer.result.get("serverInfo") or member(answer.result, "_meta", SERVER_INFO_KEY)
    if not server.name and type(name := member(info, "name")) is str:
        server.name = name
