from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_wire import TEXT
from tests.traces import META

CHANGED = "notifications/tools/list_changed"


def tool(name="add", **members):
    return {"name": name, "inputSchema": {"type": "object"}, **members}


def midway(t):
    """The recording begins after the handshake."""
    return t.open().start_recording()


def listing(t, *tools, cursor=None, **members):
    tools = [tool(one) if isinstance(one, str) else one for one in tools]
    return t.call("tools/list", cursor and {"cursor": cursor}, {"tools": tools, **members})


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
    if t.stateless and subscribe:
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


@silent("tool_change_is_announced", revisions=STATELESS_REVISIONS)
def nobody_subscribed(t):
    change_tools(t, subscribe=False).close("client").close("server")


@silent("tool_change_is_announced", revisions=HANDSHAKE_REVISIONS)
def list_changes_where_no_announcement_was_promised(t):
    listing(listing(t.open({"tools": {}}), "add"), "sub").close("client").close("server")


@silent("tool_change_is_announced")
def list_never_changes(t):
    listing(listing(t.open(), "add"), "add").close("client").close("server")


@silent("tool_change_is_announced", http=True, revisions=HANDSHAKE_REVISIONS[1:])
def change_with_no_stream_to_announce_it_on(t):
    listing(listing(t.open(), "add"), "sub").close("server")
    del t.events[-1]["exchange"]


@silent("tool_change_is_announced")
def server_killed_before_it_could_announce(t):
    change_tools(t).close("client").close("server", "transport-abort")


@silent("tool_change_is_announced", revisions=STATELESS_REVISIONS)
def subscription_cancelled_before_the_announcement(t):
    change_tools(t).notify("notifications/cancelled", {"requestId": "s"})
    t.close("client").close("server")


@silent("tool_change_is_announced", revisions=HANDSHAKE_REVISIONS)
def first_page_alone_is_no_changed_list(t):
    listing(listing(t.open(), "add", "sub"), "add", nextCursor="2").close("client").close("server")


@breaks("tool_change_is_announced", says='"sub" appeared')
def first_of_two_silent_changes_is_named(t):
    listing(change_tools(t), "add", "sub", "mul").close("client").close("server")


@keeps("tool_name_is_unique", revisions=HANDSHAKE_REVISIONS)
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


@silent("tool_change_is_announced", revisions=HANDSHAKE_REVISIONS)
def last_page_of_a_list_whose_start_was_not_seen(t):
    listing(t.open(), "add", "sub")
    t.request("tools/list", {"cursor": "2"}, deliberate=True).result({"tools": [tool("sub")]})
    t.close("client").close("server")


@silent("tool_name_is_case_sensitive")
def other_case_may_be_on_an_earlier_page(t):
    t.open().request("tools/list", {"cursor": "2"}, deliberate=True).result({"tools": [tool()]})
    t.call("tools/call", {"name": "ADD"}, {"content": []})


@silent("tool_name_has_a_fit_length", also=["result_has_its_shape"])
@silent("tool_name_has_plain_characters", also=["result_has_its_shape"])
@silent("tool_name_is_unique", also=["result_has_its_shape"])
def names_that_are_no_strings_are_faults_of_shape(t):
    listing(t.open(), tool(1.5), tool(1.5))
