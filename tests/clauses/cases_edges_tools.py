"""Traces on either side of the guards and limits in the checks on tools."""

from mcp_trace.revisions import LEGACY, MODERN
from tests.clauses.asking import NOVEMBER, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_json_schema import DEFAULT_DIALECT, NO_DEFAULT_DIALECT, taking
from tests.clauses.cases_tools import CHANGED, SUM, change_tools, listing, structured, tool
from tests.clauses.cases_wire import TASK, run_as_task
from tests.traces import SERVER_CAPABILITIES

WORDS = {"type": "text", "text": "The sum is three."}
IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


def returns(t, value, *blocks, **members):
    result = {"content": list(blocks), "structuredContent": value, **members}
    t.open().call("tools/call", {"name": "add"}, result)


@silent("tool_change_is_announced", revisions=LEGACY)
def list_changes_where_no_announcement_was_promised(t):
    listing(listing(t.open({"tools": {}}), "add"), "sub").close("client").close("server")


@silent("tool_change_is_announced")
def list_never_changes(t):
    listing(listing(t.open(), "add"), "add").close("client").close("server")


@silent("tool_change_is_announced", http=True, revisions=LEGACY[1:])
def change_with_no_stream_to_announce_it_on(t):
    listing(listing(t.open(), "add"), "sub").close("server")
    del t.events[-1]["exchange"]


@silent("tool_change_is_announced")
def server_killed_before_it_could_announce(t):
    change_tools(t).close("client").close("server", "transport-abort")


@silent("tool_change_is_announced", revisions=[MODERN])
def subscription_cancelled_before_the_announcement(t):
    change_tools(t).notify("notifications/cancelled", {"requestId": "s"})
    t.close("client").close("server")


@silent("tool_change_is_announced", revisions=LEGACY)
def first_page_alone_is_no_changed_list(t):
    listing(listing(t.open(), "add", "sub"), "add", nextCursor="2").close("client").close("server")


@breaks("tool_change_is_announced", says='"sub" appeared')
def first_of_two_silent_changes_is_named(t):
    listing(change_tools(t), "add", "sub", "mul").close("client").close("server")


@keeps("tool_name_is_unique", revisions=LEGACY)
def tool_moves_to_the_next_page_with_a_change(t):
    t.open().request("tools/list").server_notify(CHANGED)
    t.result({"tools": [tool("add")], "nextCursor": "2"})
    listing(t, "add", cursor="2")


@keeps("tool_name_is_unique")
def cursor_that_stays_the_same_names_no_page(t):
    listing(listing(t.open(), "add", nextCursor="more"), "add", cursor="more", nextCursor="more")


@breaks("tool_name_is_unique")
def name_returns_on_the_third_page(t):
    listing(listing(t.open(), "add", nextCursor="2"), "sub", cursor="2", nextCursor="3")
    listing(t, "add", cursor="3")


@keeps("tool_name_is_case_sensitive")
def name_in_another_case_gets_a_tool_error(t):
    failed = {"content": [{"type": "text", "text": "Unknown tool"}], "isError": True}
    listing(t.open(), "add").call("tools/call", {"name": "ADD"}, failed)


@silent("tool_order_is_stable")
def one_tool_has_no_order(t):
    listing(listing(t.open(), "add"), "add")


@silent("declared_tools_can_be_listed")
def deliberately_faulty_listing_is_refused(t):
    t.open().request("tools/list", deliberate=True).error(-32601)


@keeps("result_fits_output_schema")
def result_fits_the_schema_that_was_listed_last(t):
    for kind, value in (("integer", 3), ("string", "three")):
        schema = {"type": "object", "properties": {"sum": {"type": kind}}}
        listing(t if t.events else t.open(), tool(outputSchema=schema))
        t.call("tools/call", {"name": "add"}, structured({"sum": value}))


@silent("result_fits_output_schema", also=["tool_name_is_unique"])
def either_of_two_tools_of_one_name_may_have_answered(t):
    listing(t.open(), tool(), tool(outputSchema=SUM))
    t.call("tools/call", {"name": "add"}, structured({"total": 3}))


@silent("result_fits_output_schema", revisions=NOVEMBER)
def task_handle_with_empty_content_owes_no_structured_content(t):
    t.open(SERVER_CAPABILITIES | {"tasks": {"requests": {"tools": {"call": {}}}}})
    listing(t, tool(outputSchema=SUM, execution={"taskSupport": "optional"}))
    t.call("tools/call", {"name": "add", "task": {"ttl": 60000}}, {"task": TASK, "content": []})


@breaks("structured_content_has_a_text_copy", revisions=NOVEMBER, says='"add"')
def result_of_a_task_has_no_text(t):
    run_as_task(t, {"content": [], "structuredContent": {"sum": 3}}, tool())


@silent("structured_content_has_a_text_copy")
def failure_explains_itself_in_words(t):
    returns(t, {"code": 7}, WORDS, isError=True)


@silent("structured_content_has_a_text_copy")
def copy_is_masked_in_the_text(t):
    returns(t, {"a": 1, "b": "x"}, {"type": "text", "text": '{"a": 1, "b": "[masked]"}'})


@silent("structured_content_has_a_text_copy")
def copy_is_masked_in_the_structure(t):
    returns(t, {"a": 1, "b": "[masked]"}, {"type": "text", "text": '{"a": 1, "b": "x"}'})


variants(
    breaks("structured_content_has_a_text_copy", says="no text block holds"),
    returns,
    ({"sum": 3}, WORDS, IMAGE),
    ({"sum": 3, "carry": 0}, {"type": "text", "text": "3"}),
    ({"result": ["a", "b"]}, {"type": "text", "text": "a"}),
)


@silent("embedding_server_declares_resources")
def image_is_no_embedded_resource(t):
    t.open({"tools": {}}).call("tools/call", {"name": "draw"}, {"content": [IMAGE]})


@keeps("schema_uses_the_default_dialect")
def default_dialect_is_named(t):
    taking(t, {}, **{"$schema": "https://json-schema.org/draft/2020-12/schema"})


@breaks("input_schema_is_valid", revisions=NO_DEFAULT_DIALECT, says="nor valid in another dialect")
@breaks("input_schema_is_valid", revisions=DEFAULT_DIALECT, says="when it names no dialect")
def type_that_no_dialect_has(t):
    taking(t, {"type": "text"})


def keyed(t, key):
    taking(t, {}, properties={key: {}})


variants(keeps("property_key_is_plain"), keyed, "k", "k" * 64)
variants(breaks("property_key_is_plain"), keyed, "", "k" * 65)


@breaks("property_key_is_plain", says="2 such places")
def two_odd_keys(t):
    taking(t, {}, properties={"a b": {}, "c d": {}})


@silent("tools_are_few_enough")
def more_pages_may_follow(t):
    listing(t.open(), "add", nextCursor="2")
