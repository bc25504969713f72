from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_envelope import edit
from tests.clauses.cases_lifecycle import send_initialize
from tests.traces import ABSENT, CLIENT_CAPABILITIES, META, SERVER_CAPABILITIES

NOVEMBER = ["2025-11-25"]
TOOL = {"name": "add", "inputSchema": {"type": "object"}}
TEXT = {"type": "text", "text": "3"}
TASK = {
    "taskId": "786512e2-9e0d-44bd-8f29-789f320fe840",
    "status": "working",
    "createdAt": "2025-11-25T10:30:00Z",
    "lastUpdatedAt": "2025-11-25T10:30:00Z",
    "ttl": 60000.0,
}


def call_add(t, result):
    t.open().call("tools/call", {"name": "add"}, result)


def run_as_task(t, result, tool=TOOL):
    t.open(SERVER_CAPABILITIES | {"tasks": {"requests": {"tools": {"call": {}}}}})
    t.call("tools/list", None, {"tools": [tool | {"execution": {"taskSupport": "optional"}}]})
    t.call("tools/call", {"name": tool["name"], "task": {"ttl": 60000}}, {"task": TASK})
    related = {"io.modelcontextprotocol/related-task": {"taskId": TASK["taskId"]}}
    t.call("tasks/result", {"taskId": TASK["taskId"]}, result | {"_meta": related})


@breaks("request_has_its_shape", says="`arguments` is an array of 2 items; it must be an object")
def arguments_by_position(t):
    t.open().request("tools/call", {"name": "add", "arguments": [1, 2]}).error(-32602)


@breaks("request_has_its_shape", revisions=HANDSHAKE_REVISIONS, says="`maxTokens` is missing")
def sampling_without_a_limit(t):
    t.open().request("tools/call", {"name": "add"})
    t.server_request("sampling/createMessage", {"messages": [{"role": "user", "content": TEXT}]})


@keeps("request_has_its_shape")
def members_that_the_schema_does_not_name(t):
    t.open().call("tools/call", {"name": "add", "trace": None}, {"content": [], "took": None})


@breaks(
    "request_has_its_shape", revisions=HANDSHAKE_REVISIONS, says="`clientInfo.version` is missing"
)
def client_has_no_version(t):
    send_initialize(t, clientInfo={"name": "example"})


def page_is_asked_for(t, issued, sent):
    t.open().call("tools/list", None, {"tools": [], "nextCursor": issued})
    t.request("tools/list", {"cursor": sent})


variants(keeps("request_has_its_shape", also=["result_has_its_shape"]), page_is_asked_for, (2, 2))
variants(
    breaks("request_has_its_shape", says="`cursor`"), page_is_asked_for, ("a", 2), ("None", None)
)


@breaks("notification_has_its_shape", says='`total` is the string "2"; it must be a number')
def total_as_text(t):
    t.open().request("tools/call", {"name": "add", "_meta": {"progressToken": "p"}})
    t.server_notify("notifications/progress", {"progressToken": "p", "progress": 1, "total": "2"})


@keeps("notification_has_its_shape")
def progress_with_a_fraction(t):
    t.open().request("tools/call", {"name": "add", "_meta": {"progressToken": "p"}})
    t.server_notify("notifications/progress", {"progressToken": "p", "progress": 0.5, "total": 2})


@silent("notification_has_its_shape", revisions=STATELESS_REVISIONS)
def notification_of_an_extension(t):
    t.open().request("tools/call", {"name": "add"}).server_notify("com.example/tick", {"level": 1})


def progress_is_reported(t, token, reported):
    t.open().request("tools/call", {"name": "add", "_meta": {"progressToken": token}})
    t.server_notify("notifications/progress", reported)


@silent(
    "notification_has_its_shape",
    revisions=STATELESS_REVISIONS,
    also=["progress_token_is_string_or_integer"],
)
def misshapen_token_is_handed_back(t):
    progress_is_reported(t, True, {"progressToken": True, "progress": 1})


@breaks("notification_has_its_shape", says="`progress`")
def token_stands_for_the_progress(t):
    progress_is_reported(t, "p", {"progressToken": "p", "progress": "p"})


@breaks("result_has_its_shape", says='In tool "add", `description` is null; leave it out')
def null_description(t):
    t.open().call("tools/list", None, {"tools": [TOOL | {"description": None}]})


@breaks("result_has_its_shape", says='`isError` is the string "yes"; it must be true or false')
def error_flag_as_text(t):
    call_add(t, {"content": [TEXT], "isError": "yes"})


@breaks("result_has_its_shape", says="`content[1].text` is 3; it must be a string")
def number_in_a_text_block(t):
    call_add(t, {"content": [TEXT, {"type": "text", "text": 3}]})


@breaks(
    "result_has_its_shape",
    revisions=HANDSHAKE_REVISIONS[:2],
    says='"resource_link"; it must be "text", ',
)
def block_of_a_later_revision(t):
    call_add(t, {"content": [{"type": "resource_link", "uri": "file:///a", "name": "a"}]})


@breaks(
    "result_has_its_shape",
    revisions=HANDSHAKE_REVISIONS[2:],
    says="`structuredContent` is an array",
)
@keeps("result_has_its_shape", revisions=STATELESS_REVISIONS)
def array_as_structured_content(t):
    call_add(t, {"content": [{"type": "text", "text": "[3]"}], "structuredContent": [3]})


@keeps("result_has_its_shape")
def size_with_a_decimal_point_and_text_with_half_a_character(t):
    resource = {"uri": "file:///a", "name": "a\ud83d", "size": 60000.0}
    t.open().call("resources/list", None, {"resources": [resource]})


@keeps("result_has_its_shape", revisions=STATELESS_REVISIONS)
def input_required_owes_no_content(t):
    asked = {"where": {"method": "roots/list"}}
    call_add(t, {"resultType": "input_required", "inputRequests": asked})


@keeps("result_has_its_shape", revisions=STATELESS_REVISIONS)
def result_type_of_an_extension(t):
    extensions = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
    t.open(SERVER_CAPABILITIES | extensions, CLIENT_CAPABILITIES | extensions)
    t.call("tools/call", {"name": "add"}, {"resultType": "task", **TASK, "ttlMs": 60000})


@keeps("result_has_its_shape", revisions=NOVEMBER)
@keeps("task_result_has_its_shape")
def task_handle_owes_no_content(t):
    run_as_task(t, {"content": [TEXT]})


@breaks("result_has_its_shape", says="`tools[0]` is")
def names_for_tools(t):
    t.open().call("tools/list", None, {"tools": ["add"]})


@breaks("result_has_its_shape", says="`tools` is")
def tools_by_name(t):
    t.open().call("tools/list", None, {"tools": {"add": TOOL}})


@breaks("result_has_its_shape", revisions=STATELESS_REVISIONS, says="`requestState` is 7")
def state_as_a_number(t):
    call_add(t, {"resultType": "input_required", "requestState": 7})


def untyped_result_asks_for_input(t, members):
    call_add(t, {"resultType": ABSENT} | members)


variants(
    keeps("result_has_its_shape", revisions=STATELESS_REVISIONS, also=["result_has_a_type"]),
    untyped_result_asks_for_input,
    {"requestState": "a"},
    {"inputRequests": {"where": {"method": "roots/list"}}},
)


@breaks("task_result_has_its_shape", says='for tool "add", `content` is missing')
def task_result_without_content(t):
    run_as_task(t, {"sum": 3})


@keeps("task_result_has_its_shape", also=["response_has_result_object"])
def null_for_a_tasks_result_is_one_fault(t):
    run_as_task(t, {"content": [TEXT]})
    edit(t.request("tasks/result", {"taskId": TASK["taskId"]}).result(), result=None)


@silent("task_result_has_its_shape")
def task_that_predates_the_recording_may_be_of_any_method(t):
    t.open(SERVER_CAPABILITIES | {"tasks": {"requests": {"tools": {"call": {}}}}})
    related = {f"{META}related-task": {"taskId": TASK["taskId"]}}
    t.call("tasks/result", {"taskId": TASK["taskId"]}, {"_meta": related})


DIRECTION = "method_is_the_senders_to_send"


@breaks(DIRECTION, says="only a client")
def server_echoes_a_request(t):
    t.open().request("tools/list").server_request("tools/list", id=t.last_id).result({"tools": []})


@breaks(DIRECTION, says="notifications/initialized")
def server_confirms_the_handshake(t):
    t.open().server_notify("notifications/initialized")


@breaks(DIRECTION, says="only a server")
def client_announces_changed_tools(t):
    t.open().notify("notifications/tools/list_changed")


@keeps(DIRECTION)
def ping_and_methods_of_its_own_go_either_way(t):
    t.open().server_request("ping").client_result().server_notify("example/event")


@silent("request_has_its_shape", revisions=STATELESS_REVISIONS)
@silent("result_has_its_shape", revisions=STATELESS_REVISIONS)
def method_of_an_extension_has_no_known_shape(t):
    t.call("com.example/count", {"name": 7}, {"content": 7})


@silent(DIRECTION, http=True, revisions=HANDSHAKE_REVISIONS[2:])
def either_party_may_send_a_method_of_an_extension(t):
    t.open().start_recording()
    t.request("com.example/count").server_request("com.example/count")
