"""The apps extension."""

from mcp_trace.protocol.extensions import APPS
from mcp_trace.protocol.extensions.apps import VIEW_TYPE
from tests.clauses.cases import breaks, keeps, silent

URI = "ui://garden/map"
PAGE = "<!-- Built. -->\n<!doctype html><title>Map</title>"
SERVER = {"tools": {}, "resources": {}}


def with_tool(t, ui=None, settings=None):
    t.open(SERVER, {"extensions": {APPS: settings or {"mimeTypes": [VIEW_TYPE]}}})
    meta = {"_meta": {"ui": {"resourceUri": URI} | ui}} if ui is not None else {}
    tool = {"name": "map", "inputSchema": {"type": "object"}} | meta
    return t.call("tools/list", None, {"tools": [tool]})


def listed(t, kind=VIEW_TYPE):
    view = {"uri": URI, "name": "map", "mimeType": kind}
    return t.call("resources/list", None, {"resources": [view]})


def read(t, **members):
    view = {"uri": URI, "mimeType": VIEW_TYPE, "text": PAGE} | members
    return t.call("resources/read", {"uri": URI}, {"contents": [view]})


def call(t, *texts):
    content = [{"type": "text", "text": text} for text in texts]
    return t.call("tools/call", {"name": "map"}, {"content": content})


@keeps("host_names_its_view_types")
@keeps("tool_ui_metadata_has_its_shape")
@keeps("view_metadata_has_its_shape")
@keeps("view_uri_has_the_ui_scheme")
@keeps("view_is_served_with_its_type")
@keeps("view_is_listed_with_its_type")
@keeps("view_is_an_html_document")
@keeps("named_view_exists")
@keeps("tool_with_a_view_returns_content")
def a_sound_app(t):
    listed(with_tool(t, {"visibility": ["model"]}), "text/html; profile=mcp-app")
    ui = {"csp": {"connectDomains": []}, "permissions": {"camera": {}}}
    call(read(t, _meta={"ui": ui}), "Four beds.")


@silent("tool_ui_metadata_has_its_shape")
@silent("view_metadata_has_its_shape")
@silent("view_uri_has_the_ui_scheme")
@silent("view_is_served_with_its_type")
@silent("view_is_listed_with_its_type")
@silent("view_is_an_html_document")
@silent("named_view_exists")
@silent("tool_with_a_view_returns_content")
def a_page_of_another_framework(t):
    call(read(listed(with_tool(t), "text/html"), mimeType="text/html", text="<p>Map</p>"))


@silent("host_names_its_view_types")
def only_the_server_declares_apps(t):
    t.open(SERVER | {"extensions": {APPS: {}}}, {})


@breaks("host_names_its_view_types", says="`mimeTypes` is missing")
def a_host_without_types(t):
    with_tool(t, settings={"mimeType": VIEW_TYPE})


@breaks("tool_ui_metadata_has_its_shape", says="visibility")
def visibility_as_a_word(t):
    with_tool(t, {"visibility": "app"})


@breaks("view_metadata_has_its_shape", says="connectDomains")
def one_domain_without_an_array(t):
    read(with_tool(t, {}), _meta={"ui": {"csp": {"connectDomains": "https://example.com"}}})


@breaks("view_uri_has_the_ui_scheme")
def a_view_on_the_web(t):
    with_tool(t, {"resourceUri": "https://example.com/map"})


@breaks("view_is_served_with_its_type")
def served_as_plain_html(t):
    read(with_tool(t, {}), mimeType="text/html")


@breaks("view_is_listed_with_its_type")
def listed_as_plain_html(t):
    listed(with_tool(t, {}), "text/html")


@breaks("view_is_an_html_document")
def an_address_in_place_of_the_page(t):
    read(with_tool(t, {}), text="https://example.com/map")


@breaks("named_view_exists")
def the_view_is_not_registered(t):
    with_tool(t, {}).request("resources/read", {"uri": URI}).error(-32602, "Invalid URI")


@silent("named_view_exists")
def the_tool_left_the_list_before_the_read(t):
    with_tool(t, {}).call("tools/list", None, {"tools": []})
    t.request("resources/read", {"uri": URI}).error(-32602, "Invalid URI")


@silent("named_view_exists")
def the_tools_changed_before_the_read(t):
    with_tool(t, {}).call(
        "tools/list", None, {"tools": [{"name": "map", "inputSchema": {"type": "object"}}]}
    )
    t.request("resources/read", {"uri": URI}).error(-32602, "Invalid URI")


@breaks("tool_with_a_view_returns_content")
def no_content(t):
    call(with_tool(t, {}))


@silent("tool_with_a_view_returns_content")
def no_content_for_the_view_alone(t):
    call(with_tool(t, {"visibility": ["app"]}))
