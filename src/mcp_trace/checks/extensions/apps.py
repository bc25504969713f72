"""Checks of the apps extension, as far as it shows between a host and a server."""

import re
from collections.abc import Iterator
from typing import Final

from mcp_trace.checks.extensions.common import bytes_of, judge_shape
from mcp_trace.checks.refusals import is_refused_otherwise
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, pointer, quote
from mcp_trace.protocol.extensions import APPS, apps, named_in
from mcp_trace.protocol.extensions.apps import SCHEME, VIEW_TYPE, is_view_type, view_of
from mcp_trace.protocol.json_values import Json, as_list, as_object, member
from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    RESOURCE_NOT_FOUND,
)
from mcp_trace.protocol.wire.shapes import Path
from mcp_trace.session.listeners import request, response, result
from mcp_trace.session.messages import is_final, says
from mcp_trace.session.state.views import Views
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response, Result

_TOOLS: Final = result("tools/list", by=SERVER)
_RESOURCES: Final = result("resources/list", by=SERVER)
_READS: Final = result("resources/read", by=SERVER)
_DOCTYPE: Final = re.compile(r"(?>\s+|<!--.*?-->)*+<!doctype\s+html\b", re.IGNORECASE | re.DOTALL)
_NOT_THERE: Final = (RESOURCE_NOT_FOUND, INVALID_PARAMS, METHOD_NOT_FOUND)
_SAYS_NOT_THERE: Final = r"not found|unknown resource|no such|does not exist|\benoent\b"


def _items(answer: Result, holder: str, key: str) -> Iterator[tuple[Path, Json]]:
    for index, item in enumerate(as_list(answer.result.get(holder))):
        if type(member(item, key)) is str:
            yield ("result", holder, index), item


def _resources(answer: Result) -> Iterator[tuple[Path, Json]]:
    return _items(answer, "contents" if "contents" in answer.result else "resources", "uri")


def _views(answer: Result, views: Views) -> Iterator[tuple[Path, Json]]:
    for path, item in _resources(answer):
        if is_view_type(item.get("mimeType")) or views.is_view(item["uri"], answer.session):
            yield path, item


@check(on=[request("initialize", by=CLIENT), request(by=CLIENT, having="_meta")])
def host_names_its_view_types(call: Request) -> Verdicts:
    has_handshake = call.session.traits.has_handshake
    steps = ("capabilities",) if has_handshake else ("_meta", CAPABILITIES_KEY)
    settings = named_in(member(call.params, *steps)).get(APPS)
    if type(settings) is dict:
        path, where = ("params", *steps, "extensions", APPS), f"the settings of {APPS}"
        yield from judge_shape(apps.CLIENT_SETTINGS, settings, path, where, SESSION)


@check(on=_TOOLS)
def tool_ui_metadata_has_its_shape(page: Result) -> Verdicts:
    for path, tool in _items(page, "tools", "name"):
        if (ui := member(tool, "_meta", "ui")) is not None:
            where, owner = (
                f"the metadata of tool {quote(tool['name'])}",
                named("tool", tool["name"]),
            )
            yield from judge_shape(apps.TOOL_META, ui, (*path, "_meta", "ui"), where, owner)


@check(on=[_RESOURCES, _READS])
def view_metadata_has_its_shape(answer: Result, views: Views) -> Verdicts:
    for path, view in _views(answer, views):
        if (ui := member(view, "_meta", "ui")) is not None:
            where, owner = f"the metadata of {quote(view['uri'])}", named("resource", view["uri"])
            yield from judge_shape(apps.VIEW_META, ui, (*path, "_meta", "ui"), where, owner)


@check(on=[_TOOLS, _RESOURCES, _READS])
def view_uri_has_the_ui_scheme(answer: Result) -> Verdicts:
    found = [((*path, "_meta"), view_of(tool)) for path, tool in _items(answer, "tools", "name")]
    for path, item in _resources(answer):
        if is_view_type(item.get("mimeType")):
            found.append(((*path, "uri"), item["uri"]))
    for path, uri in found:
        if uri is not None and uri.startswith(SCHEME):
            yield OK
        elif uri is not None:
            text = f"The URI of the view {quote(uri)} does not start with {SCHEME}."
            yield Problem(text, pointer(*path), named("resource", uri))


def _judge_types(answer: Result, views: Views, verb: str) -> Verdicts:
    declared = answer.request.client_capabilities if answer.request else None
    accepted = as_list(member(named_in(declared), APPS, "mimeTypes"))
    for path, view in _views(answer, views):
        given = view.get("mimeType")
        if is_view_type(given):
            yield OK
        elif given not in accepted:  # The host may know a later version of the extension.
            seen = "no `mimeType`" if given is None else f"the type {quote(given)}"
            text = f"The view {quote(view['uri'])} is {verb} with {seen}, not {VIEW_TYPE}."
            yield Problem(text, pointer(*path, "mimeType"), named("resource", view["uri"]))


@check(on=_READS)
def view_is_served_with_its_type(answer: Result, views: Views) -> Verdicts:
    return _judge_types(answer, views, "served")


@check(on=_RESOURCES)
def view_is_listed_with_its_type(page: Result, views: Views) -> Verdicts:
    return _judge_types(page, views, "listed")


@check(on=_READS)
def view_is_an_html_document(answer: Result) -> Verdicts:
    for path, view in _resources(answer):
        data = bytes_of(view) if is_view_type(view.get("mimeType")) else None
        if data is None:
            continue
        if _DOCTYPE.match(data.decode("utf-8-sig", "replace")):
            yield OK
        else:
            text = f"The view {quote(view['uri'])} does not begin with `<!DOCTYPE html>`."
            at = pointer(*path, "text" if "text" in view else "blob")
            yield Problem(text, at, named("resource", view["uri"]))


@check(on=response("resources/read", by=SERVER))
def named_view_exists(answer: Response, views: Views) -> Verdict:
    uri = answer.request_param("uri")
    tool = views.tool_of(uri)
    if tool is None or is_refused_otherwise(answer):
        return None
    if isinstance(answer, Error):
        if answer.code not in _NOT_THERE and not says(answer, _SAYS_NOT_THERE):
            return None
        got, at = f"error {quote(answer.code)}", "/error"
    elif isinstance(answer, Result) and answer.result.get("contents") == []:
        got, at = "no content", "/result/contents"
    else:
        return OK if is_final(answer) else None
    text = f"The tool {quote(tool)} names the view {quote(uri)}, but reading it gave {got}."
    return Problem(text, at, named("resource", uri), see=answer.request)


def _is_blank(block: object) -> bool:
    text = member(block, "text")
    return as_object(block).get("type") == "text" and type(text) is str and not text.strip()


@check(on=result("tools/call", by=SERVER, having="content"))
def tool_with_a_view_returns_content(answer: Result, views: Views) -> Verdict:
    """A tool that only its view calls has no reader who lacks the view."""
    name = answer.request_param("name")
    content = answer.result["content"]
    if type(name) is not str or name not in views.by_tool or views.app_only.get(name, True):
        return None
    if type(content) is not list or not is_final(answer) or "task" in answer.result:
        return None
    if not all(map(_is_blank, content)):
        return OK
    text = f"The tool {quote(name)} has a view, and returned nothing in `content`."
    return Problem(text, "/result/content", named("tool", name))
