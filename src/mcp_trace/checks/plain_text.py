"""The commonest result, about which the checks on media and `_meta` have nothing to say."""

from typing import Final

from mcp_trace.session.subjects import Result, Subject

_ITEMS_OF: Final = {"tools/call": "content", "resources/read": "contents"}
_TEXT_MEMBERS: Final = frozenset({"type", "text", "uri", "mimeType", "annotations"})


def is_plain_text(sent: Subject) -> bool:
    if type(sent) is not Result or sent.request is None or "_meta" in sent.result:
        return False
    member = _ITEMS_OF.get(sent.request.method)
    if member is None or type(items := sent.result.get(member)) is not list:
        return False
    for item in items:
        if type(item) is not dict or not _TEXT_MEMBERS.issuperset(item):
            return False
        if member == "content" and item.get("type") != "text":
            return False
    return True
