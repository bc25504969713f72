"""Builds the traces of small servers, and compares two of them."""

import mcp_trace
from tests import traces
from tests.traces import Trace

TEXT = {"type": "string"}
DONE = {"content": [{"type": "text", "text": "Done."}]}
FAILED = {"content": [{"type": "text", "text": "It broke."}], "isError": True}


def tool(name, *required, description=None, **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"name": name, "description": description or f"Does {name}.", "inputSchema": schema}


def serving(*tools, revision="2025-11-25", capabilities=None, http=False):
    """A session that lists these tools, if any are given."""
    session = Trace(revision, http=http).open(
        server=capabilities or {"tools": {"listChanged": True}}
    )
    return listing(session, *tools) if tools else session


def listing(session, *tools, cursor=None, then=None):
    page = {"tools": list(tools)} | ({"nextCursor": then} if then else {})
    return session.call("tools/list", {"cursor": cursor} if cursor else None, page)


def calling(session, name, result=DONE, **arguments):
    return session.call("tools/call", {"name": name, "arguments": arguments}, result)


def named(name, session):
    """Gives the session's server another name."""
    info = traces.INFO | {"name": name}
    for event in session.events:
        result = event.get("payload", {}).get("result", {})
        if "serverInfo" in result:
            result["serverInfo"] = info
        if "_meta" in result:
            result["_meta"] = {f"{traces.META}serverInfo": info}
    return session


def saved(folder, sessions):
    folder.mkdir()
    for number, session in enumerate(sessions if isinstance(sessions, list) else [sessions]):
        session.write(folder / f"{number}.jsonl")
    return folder.name


def compared(folder, before, after, **options):
    """The report on `after`, against a contract that is written from `before`."""
    mcp_trace.validate(saved(folder / "before", before), write_contract="contract.json")
    return mcp_trace.validate(saved(folder / "after", after), contract="contract.json", **options)


def classes(report):
    """The worst class of each subject."""
    return {change["subject"]: change["class"] for change in reversed(report.changes)}
