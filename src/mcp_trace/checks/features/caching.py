"""Checks of the caching hints on a result."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, pointer, quote
from mcp_trace.protocol.names import LISTS
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import result
from mcp_trace.session.memos import Memo, Recent
from mcp_trace.session.messages import is_final
from mcp_trace.session.subjects import SERVER, Result

_CACHEABLE: Final = ("server/discover", *LISTS, "resources/read")
_HINTS: Final = ("ttlMs", "cacheScope")


class PageScopes(Memo):
    def __init__(self) -> None:
        self.before: Recent[tuple[str, str], dict[str, int]] = Recent()
        """For each method and cursor, the scope and line of the pages that gave the cursor."""


@check(on=result(*_CACHEABLE, by=SERVER))
def result_has_caching_hints(answer: Result) -> Verdict | Verdicts:
    members = answer.result
    if members.get("ttlMs") is not None and members.get("cacheScope") is not None:
        return OK
    if not is_final(answer) or answer.request is None:
        return None
    if "inputRequests" in members or "requestState" in members:
        return None
    missing = [hint for hint in _HINTS if members.get(hint) is None]
    text = f"The {answer.request.method} result has no `{'` and no `'.join(missing)}`."
    return (Problem(text, pointer("result", hint), SESSION) for hint in missing)


@check(on=result(*_CACHEABLE, by=SERVER, having="ttlMs"))
def ttl_is_not_negative(answer: Result) -> Verdict:
    ttl = answer.result["ttlMs"]
    if ttl is None:
        return None
    if type(ttl) is not int and type(ttl) is not float:
        return Problem(f"`ttlMs` is {quote(ttl)}, not a number of milliseconds.", "/result/ttlMs")
    return Problem(f"`ttlMs` is {quote(ttl)}, below zero.", "/result/ttlMs") if ttl < 0 else OK


@check(on=result(*LISTS, by=SERVER, having="cacheScope"), needs=Evidence.COMPLETE)
def pages_share_a_cache_scope(page: Result, scopes: PageScopes) -> Verdict:
    scope, asked = page.result["cacheScope"], page.request
    if asked is None or scope not in ("public", "private"):
        return None
    cursor, following = asked.params.get("cursor"), page.result.get("nextCursor")
    earlier = dict(scopes.before.get((asked.method, cursor), {})) if type(cursor) is str else {}
    if type(following) is str:
        key = (asked.method, following)
        scopes.before.put(key, scopes.before.get(key, {}) | {scope: page.event.line})
    if not earlier:
        return None
    if scope in earlier:
        return OK
    other, line = earlier.popitem()
    text = f'This page of {asked.method} has `cacheScope` "{scope}"; the one before had "{other}".'
    return Problem(text, "/result/cacheScope", see=line)
