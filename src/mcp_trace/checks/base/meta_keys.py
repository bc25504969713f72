"""The names of `_meta` keys and of extensions."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, Verdicts, named, pointer, quote
from mcp_trace.protocol.json_values import Json, as_list, as_object
from mcp_trace.protocol.names import CAPABILITIES_KEY, LISTINGS, LISTS, OPENERS, ROOTS
from mcp_trace.session.listeners import notification, request, result
from mcp_trace.session.subjects import CLIENT, SERVER, Call, Request, Result

_LABEL: Final = re.compile(r"[A-Za-z][A-Za-z0-9-]*(?<!-)")
_NAME: Final = re.compile(r"(?:[A-Za-z0-9][A-Za-z0-9._-]*(?<![._-]))?")
_ITEMS_MEMBER: Final = {
    "tools/call": "content",
    "resources/read": "contents",
    "prompts/get": "messages",
    **{method: LISTINGS[method].member for method in LISTS},
    ROOTS: "roots",
}
"""The list in each result whose items may have a `_meta`. Any other `_meta` is the user's data."""
_WITH_META: Final = (request(having="_meta"), notification(having="_meta"), result(having="_meta"))
_TOP_LEVEL_DOMAINS: Final = frozenset({"com", "org", "net", "io", "dev", "ai", "app", "edu", "gov"})

FaultFinder = Callable[[str], str | None]


@lru_cache(maxsize=1024)
def _prefix_fault(key: str) -> str | None:
    prefix, slash, _ = key.rpartition("/")
    if "/" in prefix:
        return "has more than one slash"
    for label in prefix.split(".") if slash else ():
        if not _LABEL.fullmatch(label):
            return (
                f"has the label {quote(label)} in its prefix; a label starts with a letter, "
                "ends with a letter or digit, and may have hyphens between"
            )
    return None


@lru_cache(maxsize=1024)
def _name_fault(key: str) -> str | None:
    if _NAME.fullmatch(key.rpartition("/")[2]):
        return None
    return (
        "has a malformed name; a name starts and ends with a letter or digit, "
        "and may have `-`, `_` and `.` between"
    )


@lru_cache(maxsize=1024)
def _order_fault(key: str) -> str | None:
    labels = key.rpartition("/")[0].split(".")
    first, last = labels[0].lower(), labels[-1].lower()
    # Nearly any word is some top-level domain, so only the obvious cases count.
    ends_like_host = last in (_TOP_LEVEL_DOMAINS if len(labels) == 2 else ("com", "org"))
    if not ends_like_host or first in _TOP_LEVEL_DOMAINS or len(first) <= 2 or _prefix_fault(key):
        return None
    return f"has a host name for its prefix; reverse it to {quote('.'.join(labels[::-1]) + '/')}"


def _judge_keys(
    sent: Call | Result, fault_of: FaultFinder, only_prefixed: bool
) -> Verdicts | Verdict:
    """Walks the whole message only if it has nested `_meta` objects or a faulty key."""
    if isinstance(sent, Result):
        member = _ITEMS_MEMBER.get(sent.request.method) if sent.request else None
        for item in as_list(sent.result.get(member)) if member else ():
            if type(item) is dict and ("_meta" in item or "resource" in item or "role" in item):
                return _judge_every_key(sent, fault_of, only_prefixed)
        meta = sent.result.get("_meta")
    else:
        meta = sent.meta
    if type(meta) is not dict or not meta:
        return None
    if any(map(fault_of, meta)):
        return _judge_every_key(sent, fault_of, only_prefixed)
    return OK if not only_prefixed or "/" in "".join(meta) else None


def _objects_with_meta(sent: Call | Result) -> Iterator[tuple[Json, str]]:
    if isinstance(sent, Call):
        yield sent.params, "/params"
        return
    yield sent.result, "/result"
    member = _ITEMS_MEMBER.get(sent.request.method, "") if sent.request else ""
    items = sent.result.get(member) if member else None
    for index, item in enumerate(as_list(items)):
        holder, at = as_object(item), f"/result/{member}/{index}"
        if member == "messages":
            holder, at = as_object(holder.get("content")), f"{at}/content"
        yield holder, at
        if holder.get("type") == "resource":
            yield as_object(holder.get("resource")), f"{at}/resource"


def _judge_every_key(sent: Call | Result, fault_of: FaultFinder, only_prefixed: bool) -> Verdicts:
    examined = False
    for holder, at in _objects_with_meta(sent):
        for key in as_object(holder.get("_meta")):
            if fault := fault_of(key):
                text = f"The `_meta` key {quote(key)} {fault}."
                yield Problem(text, at + pointer("_meta", key), named("meta-key", key))
            elif not only_prefixed or "/" in key:
                examined = True
    if examined:
        yield OK


@check(on=[*_WITH_META, result(*_ITEMS_MEMBER)])
def meta_key_prefix_is_valid(sent: Call | Result) -> Verdicts | Verdict:
    return _judge_keys(sent, _prefix_fault, only_prefixed=True)


@check(on=[*_WITH_META, result(*_ITEMS_MEMBER)])
def meta_key_name_is_valid(sent: Call | Result) -> Verdicts | Verdict:
    return _judge_keys(sent, _name_fault, only_prefixed=False)


@check(on=[*_WITH_META, result(*(method for method in _ITEMS_MEMBER if method.endswith("/list")))])
def meta_key_prefix_is_reverse_dns(sent: Call | Result) -> Verdicts | Verdict:
    return _judge_keys(sent, _order_fault, only_prefixed=True)


def _extension_verdict(name: str, at: str) -> Verdict:
    fault = _prefix_fault(name) or _name_fault(name)
    if "/" not in name:
        fault = "has no prefix, such as `com.example/`"
    if fault is None:
        return OK
    text = f"The extension identifier {quote(name)} {fault}."
    return Problem(text, at + pointer("extensions", name), named("extension", name))


@check(on=[request(by=CLIENT, having="_meta"), result(*OPENERS, by=SERVER)])
def extension_identifier_is_valid(sent: Request | Result) -> Verdicts:
    if isinstance(sent, Request):
        declared, path = sent.meta.get(CAPABILITIES_KEY), ["params", "_meta", CAPABILITIES_KEY]
    else:
        declared, path = sent.result.get("capabilities"), ["result", "capabilities"]
    for name in as_object(as_object(declared).get("extensions")):
        yield _extension_verdict(name, pointer(*path))
