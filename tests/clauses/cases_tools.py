import json

from mcp_trace.revisions import LEGACY, MODERN
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_wire import TEXT, run_as_task
from tests.traces import META, SERVER_CAPABILITIES

CHANGED = "notifications/tools/list_changed"
SUM = {"type": "object", "properties": {"sum": {"type": "integer"}}, "required": ["sum"]}
EMBEDDED = {"type": "resource", "resource": {"uri": "file:///a", "text": "a"}}


def tool(name="add", **members):
    return {"name": name, "inputSchema": {"type": "object"}, **members}


def listing(t, *tools, cursor=None, **members):
    tools = [tool(one) if isinstance(one, str) else one for one in tools]
    return t.call("tools/list", cursor and {"cursor": cursor}, {"tools": tools, **members})


def returning(t, result, schema=SUM):
    listing(t.open(), tool(outputSchema=schema)).call("tools/call", {"name": "add"}, result)


def structured(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}


@breaks("tool_name_has_a_fit_length", says="129 characters")
def long_name(t):
    listing(t.open(), "a" * 129)


@breaks("tool_name_has_a_fit_length", says="empty")
def empty_name(t):
    listing(t.open(), "")


@keeps("tool_name_has_a_fit_length")
@keeps("tool_name_has_plain_characters")
@keeps("tool_name_is_unique")
def names_with_dots_in_two_cases_and_of_full_length(t):
    listing(t.open(), "admin.tools-v2_list", "Admin.tools-v2_list", "a" * 128)


@breaks("tool_name_has_plain_characters", says='a space, "é"')
def name_with_a_space_and_an_accent(t):
    listing(t.open(), "get café")


@breaks("tool_name_is_unique")
def one_name_twice(t):
    listing(t.open(), "add", "add")


@breaks("tool_name_is_unique")
def one_name_on_two_pages(t):
    listing(listing(t.open(), "add", nextCursor="2"), "sub", "add", cursor="2")


@keeps("tool_name_is_unique")
def list_and_page_read_twice(t):
    for _ in range(2):
        listing(t.open() if not t.events else t, "add", nextCursor="2")
        listing(listing(t, "sub", cursor="2"), "sub", cursor="2")


@breaks("tool_name_is_case_sensitive", says='no "ADD"')
def call_in_another_case_is_run(t):
    listing(t.open(), "add").call("tools/call", {"name": "ADD"}, {"content": [TEXT]})


@keeps("tool_name_is_case_sensitive")
def call_in_another_case_is_refused(t):
    listing(t.open(), "add").request("tools/call", {"name": "ADD"}).error(-32602)


@silent("tool_name_is_case_sensitive")
def other_case_may_be_on_the_next_page(t):
    listing(t.open(), "add", nextCursor="2").call("tools/call", {"name": "ADD"}, {"content": []})


@breaks("tool_order_is_stable", says='"sub" now stands where "add" stood')
def order_changes(t):
    listing(listing(t.open(), "add", "sub"), "sub", "add")


@keeps("tool_order_is_stable")
def same_order_in_other_pages(t):
    listing(listing(listing(t.open(), "sub", "add"), "sub", nextCursor="2"), "add", cursor="2")


@silent("tool_order_is_stable")
def order_changes_with_the_set(t):
    listing(listing(t.open(), "add", "sub"), "sub", "mul", "add")


@breaks("declared_tools_can_be_listed")
def listing_is_not_implemented(t):
    t.open().request("tools/list").error(-32601)


@keeps("declared_tools_can_be_listed")
def empty_list(t):
    listing(t.open())


def change_tools(t, announce=False, subscribe=True):
    t.open()
    meta = {}
    if t.modern and subscribe:
        wanted, meta = {"notifications": {"toolsListChanged": True}}, {f"{META}subscriptionId": "s"}
        t.request("subscriptions/listen", wanted, id="s")
        t.server_notify("notifications/subscriptions/acknowledged", wanted | {"_meta": meta})
    listing(listing(t, "add"), "add", "sub")
    if announce:
        t.server_notify(CHANGED, meta and {"_meta": meta})
    return t


@breaks("tool_change_is_announced", says='"sub" appeared')
def change_is_never_announced(t):
    change_tools(t).close("client").close("server")


@keeps("tool_change_is_announced")
def announcement_follows_the_new_list(t):
    change_tools(t, announce=True).close("client").close("server")


@silent("tool_change_is_announced")
def recording_stops_before_the_announcement(t):
    change_tools(t)


@silent("tool_change_is_announced", revisions=[MODERN])
def nobody_subscribed(t):
    change_tools(t, subscribe=False).close("client").close("server")


@breaks("embedding_server_declares_resources")
def embeds_without_the_capability(t):
    t.open({"tools": {}}).call("tools/call", {"name": "add"}, {"content": [EMBEDDED]})


@keeps("embedding_server_declares_resources")
def embeds_with_the_capability(t):
    t.open(SERVER_CAPABILITIES).call("tools/call", {"name": "add"}, {"content": [EMBEDDED]})


@breaks("structured_content_has_a_text_copy")
def structured_content_alone(t):
    returning(t, {"content": [], "structuredContent": {"sum": 3}})


@keeps("structured_content_has_a_text_copy")
@keeps("result_fits_output_schema")
def copy_in_a_later_block_and_an_integer_with_a_point(t):
    copy = {"type": "text", "text": '{\n  "sum": 3\n}'}
    returning(t, {"content": [TEXT, copy], "structuredContent": {"sum": 3.0}})


@breaks("structured_content_has_a_text_copy", says="same data")
def summary_in_place_of_a_copy(t):
    returning(t, {"content": [{"type": "text", "text": "Added"}], "structuredContent": {"sum": 3}})


@silent("structured_content_has_a_text_copy")
def bare_values_and_json_amid_words(t):
    t.open()
    for value, *texts in (
        ({"result": 3}, "3"),
        ({"result": "3"}, "3"),
        ({"result": ["a", {"b": 1}]}, "a", '{"b": 1}'),
        ({"a": 1, "b": 2}, 'Found: {"b": 2, "a": 1}.'),
    ):
        blocks = [{"type": "text", "text": text} for text in texts]
        t.call("tools/call", {"name": "add"}, {"content": blocks, "structuredContent": value})


@breaks("result_fits_output_schema", says='`structuredContent.sum` is "3", not an integer')
def member_of_another_type(t):
    returning(t, structured({"sum": "3"}))


@breaks("result_fits_output_schema", says="`structuredContent.sum` is required but missing")
def member_is_missing(t):
    returning(t, structured({}))


@breaks("result_fits_output_schema", says="without `structuredContent`")
def text_alone(t):
    returning(t, {"content": [TEXT]})


@breaks("result_fits_output_schema", says="is null, not an object")
def null_is_reported_once(t):
    returning(t, structured(None))


@silent("result_fits_output_schema")
def failure_owes_no_structured_content(t):
    returning(t, {"content": [TEXT], "isError": True})


@silent("result_fits_output_schema", revisions=[MODERN])
def unfinished_call_owes_no_structured_content(t):
    returning(t, {"resultType": "input_required", "requestState": "opaque"})


@keeps("result_fits_output_schema", revisions=[MODERN])
def array_that_fits(t):
    returning(t, structured([1]), {"type": "array", "items": {"type": "integer"}})


@silent("result_fits_output_schema", revisions=LEGACY)
def schema_changes_during_the_call(t):
    t.open().request("tools/call", {"name": "add"}, id="call").server_notify(CHANGED)
    listing(t, tool(outputSchema=SUM)).result({"content": [TEXT]}, id="call")


@silent("result_fits_output_schema")
def schema_that_is_held_elsewhere(t):
    returning(t, structured({}), SUM | {"$ref": "https://schemas.example/sum.json"})


@breaks("task_result_fits_output_schema", says="is required but missing")
def task_result_that_does_not_fit(t):
    run_as_task(t, structured({}), tool(outputSchema=SUM))


@keeps("task_result_fits_output_schema")
@silent("result_fits_output_schema", revisions=["2025-11-25"])
def task_handle_owes_no_structured_content(t):
    run_as_task(t, structured({"sum": 3}), tool(outputSchema=SUM))


@breaks("result_has_its_shape", revisions=[*LEGACY[2:], MODERN], says="`content[0]` is the string")
def bare_string_as_the_copy_is_one_fault(t):
    returning(t, {"content": ['{"sum": 3}'], "structuredContent": {"sum": 3}})


@silent("structured_content_has_a_text_copy")
def tool_returns_nothing(t):
    nothing = {"content": [], "structuredContent": {"result": None}}
    t.open().call("tools/call", {"name": "add"}, nothing)
