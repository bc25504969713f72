"""The prompts and resources that a server has listed, and the cursors that it has given out."""

from typing import Final

from mcp_trace.protocol.json_values import objects
from mcp_trace.protocol.names import LISTS
from mcp_trace.session.listeners import notification, result
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import SERVER, Notification, Result

_LIST_CHANGED: Final = {
    "notifications/prompts/list_changed": "prompts/list",
    "notifications/resources/list_changed": "resources/list",
}
_MOST_TEMPLATES: Final = 200


class Cursors(Memo):
    def __init__(self) -> None:
        self.issued: Recent[str, frozenset[str | None]] = Recent()
        """The list methods that gave out each cursor. None stands for an unknown request."""


class ListedItems(Memo):
    """Everything that the server has listed at any time."""

    def __init__(self) -> None:
        self.prompts: Recent[str, None] = Recent()
        self.uris: Recent[str, None] = Recent()
        self.template_starts: set[str] = set()
        self.begun: set[str] = set()
        self.finished: set[str] = set()
        """The methods whose list was read from first page to last, and has not changed since."""

    def may_have_prompt(self, name: str) -> bool:
        return name in self.prompts or self.prompts.has_forgotten

    def may_have_listed(self, uri: str) -> bool:
        return uri in self.uris or self.uris.has_forgotten

    def may_fit_template(self, uri: str) -> bool:
        return any(uri.startswith(start) for start in self.template_starts)


def names_in(page: Result, member: str, key: str) -> list[str]:
    return [item[key] for item in objects(page.result.get(member), having=key)]


@remember(on=[result(*LISTS, by=SERVER), result(by=SERVER, having="nextCursor")])
def note_cursor(page: Result, cursors: Cursors) -> None:
    cursor = page.result.get("nextCursor")
    if type(cursor) is str or type(cursor) is int:
        method = page.request.method if page.request else None
        cursors.issued.put(str(cursor), cursors.issued.get(str(cursor), frozenset()) | {method})


@remember(on=result(*LISTS[1:], by=SERVER))
def note_listed_items(page: Result, listed: ListedItems) -> None:
    for name in names_in(page, "prompts", "name"):
        listed.prompts.put(name, None)
    for uri in names_in(page, "resources", "uri"):
        listed.uris.put(uri, None)
    for template in names_in(page, "resourceTemplates", "uriTemplate"):
        has_room = len(listed.template_starts) < _MOST_TEMPLATES
        listed.template_starts.add(template.partition("{")[0] if has_room else "")
    if page.request is None:
        return
    method = page.request.method
    if page.request.params.get("cursor") is None:
        listed.begun.add(method)
    if method in listed.begun and page.result.get("nextCursor") is None:
        listed.finished.add(method)


@remember(on=notification(*_LIST_CHANGED, by=SERVER))
def note_list_change(change: Notification, listed: ListedItems) -> None:
    listed.begun.discard(_LIST_CHANGED[change.method])
    listed.finished.discard(_LIST_CHANGED[change.method])
