import json

from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import NOVEMBER, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_tools import CHANGED, listing, midway, tool
from tests.clauses.cases_wire import TASK, TEXT, run_as_task
from tests.traces import META, SERVER_CAPABILITIES

SUM = {"type": "object", "properties": {"sum": {"type": "integer"}}, "required": ["sum"]}
EMBEDDED = {"type": "resource", "resource": {"uri": "file:///a", "text": "a"}}
WORDS = {"type": "text", "text": "The sum is three."}
IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


def returning(t, result, schema=SUM):
    listing(t.open(), tool(outputSchema=schema)).call("tools/call", {"name": "add"}, result)


def structured(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}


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


@silent("result_fits_output_schema", revisions=STATELESS_REVISIONS)
def unfinished_call_owes_no_structured_content(t):
    returning(t, {"resultType": "input_required", "requestState": "opaque"})


@keeps("result_fits_output_schema", revisions=STATELESS_REVISIONS)
def array_that_fits(t):
    returning(t, structured([1]), {"type": "array", "items": {"type": "integer"}})


@silent("result_fits_output_schema", revisions=HANDSHAKE_REVISIONS)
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


@breaks(
    "result_has_its_shape",
    revisions=[*HANDSHAKE_REVISIONS[2:], *STATELESS_REVISIONS],
    says="`content[0]` is the string",
)
def bare_string_as_the_copy_is_one_fault(t):
    returning(t, {"content": ['{"sum": 3}'], "structuredContent": {"sum": 3}})


@silent("structured_content_has_a_text_copy")
def tool_returns_nothing(t):
    nothing = {"content": [], "structuredContent": {"result": None}}
    t.open().call("tools/call", {"name": "add"}, nothing)


def returns(t, value, *blocks, **members):
    result = {"content": list(blocks), "structuredContent": value, **members}
    t.open().call("tools/call", {"name": "add"}, result)


@keeps("result_fits_output_schema")
def result_fits_the_schema_that_was_listed_last(t):
    for kind, value in (("integer", 3), ("string", "three")):
        schema = {"type": "object", "properties": {"sum": {"type": kind}}}
        listing(t if t.events else t.open(), tool(outputSchema=schema))
        t.call("tools/call", {"name": "add"}, structured({"sum": value}))


@silent("result_fits_output_schema", also={"tool_name_is_unique": REVISIONS[3:]})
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


@silent("result_fits_output_schema", revisions=STATELESS_REVISIONS)
def unfinished_call_with_empty_content_owes_no_structured_content(t):
    returning(t, {"resultType": "input_required", "requestState": "opaque", "content": []})


@silent("result_fits_output_schema", also=["result_has_its_shape"])
def empty_result_is_one_fault(t):
    returning(t, {})


@silent("structured_content_has_a_text_copy")
def object_of_one_member_amid_words(t):
    returns(t, {"sum": 3}, {"type": "text", "text": 'Result: {"sum": 3}'})


@silent("task_result_fits_output_schema", http=True)
@silent("structured_content_has_a_text_copy", http=True, revisions=NOVEMBER)
def task_older_than_the_recording_may_be_of_any_tool(t):
    related = {f"{META}related-task": {"taskId": "older"}}
    result = {"content": [], "structuredContent": {}, "_meta": related}
    listing(midway(t), tool(outputSchema=SUM)).call("tasks/result", {"taskId": "older"}, result)


def refused(t, words, schema=SUM):
    returning(t, {"content": [{"type": "text", "text": words}], "isError": True}, schema)


MISFIT = "Invalid structured content for tool add: sum: expected number"
NO_STRUCTURE = "Tool add has an output schema but no structured content was provided"
PYDANTIC = "Error executing tool add: 1 validation error for {}\nsum\n  Field required"

variants(
    breaks("result_fits_output_schema", says="SDK refused"),
    refused,
    (f"Output validation error: {MISFIT}",),
    (f"MCP error -32602: Output validation error: {NO_STRUCTURE}",),
    (f"MCP error -32602: {MISFIT}",),
    ("Output validation error: 'three' is not of type 'integer'",),
    ("Output validation error: 'sum' is a required property",),
    ("Output validation error: outputSchema defined but no structured output returned",),
    ("Validation failed: structuredContent does not match tool outputSchema. Validation errors:",),
    (PYDANTIC.format("addOutput"), SUM | {"title": "addOutput"}),
    (PYDANTIC.format("DictModel"), SUM | {"title": "addDictOutput"}),
)

variants(
    silent("result_fits_output_schema"),
    refused,
    ("Output validation error: Invalid structured content for tool upstream: expected number",),
    (f"The backend said: Output validation error: {MISFIT}",),
    (f"MCP error -32602: MCP error -32602: Output validation error: {MISFIT}",),
    ("Output validation error: 'city' is a required property",),
    ("Output validation error: the uploaded report has no title",),
    (PYDANTIC.format("addArguments"), SUM | {"title": "addOutput"}),
)


@breaks("result_fits_output_schema", says="SDK refused")
def sdk_refuses_the_output_with_a_protocol_error(t):
    listing(t.open(), tool(outputSchema=SUM)).request("tools/call", {"name": "add"})
    t.error(-32602, f"MCP error -32602: {NO_STRUCTURE}")


@silent("result_fits_output_schema")
def tool_without_a_schema_relays_a_refusal(t):
    relayed = {"type": "text", "text": f"Output validation error: {MISFIT}"}
    listing(t.open(), tool())
    t.call("tools/call", {"name": "add"}, {"content": [relayed], "isError": True})


@breaks("result_fits_output_schema", says="is required but missing")
def schema_is_listed_after_the_result(t):
    t.open().call("tools/call", {"name": "add"}, structured({}))
    listing(t, tool(outputSchema=SUM))


@silent("result_fits_output_schema", revisions=HANDSHAKE_REVISIONS)
def schema_changes_between_the_result_and_the_list(t):
    t.open().call("tools/call", {"name": "add"}, structured({})).server_notify(CHANGED)
    listing(t, tool(outputSchema=SUM))
