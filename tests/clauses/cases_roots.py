from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import CALL, DONE, ask, reply, variants
from tests.clauses.cases import breaks, keeps, silent

CHANGED = "notifications/roots/list_changed"


def list_roots(t, *uris, id="s1"):
    return reply(ask(t, "roots/list", id=id), {"roots": [{"uri": uri} for uri in uris]}, id=id)


def listing(t, uri):
    list_roots(t.open(), uri)


variants(keeps("root_is_a_file_uri"), listing, "file:///C:/work", "FILE://host/share")
variants(breaks("root_is_a_file_uri"), listing, "/home/me", "https://example.com/repo")


@breaks("root_is_a_file_uri", revisions=STATELESS_REVISIONS)
def roots_answer_a_question_from_before_the_recording(t):
    t.call("tools/call", CALL | {"inputResponses": {"where": {"roots": [{"uri": "/a"}]}}}, DONE)


variants(keeps("roots_support_is_declared"), listing, "file:///a")


@breaks("roots_support_is_declared", also=["roots_capability_declared"])
def served_undeclared(t):
    list_roots(t.open(client={}))


def refused(t, code):
    ask(t.open(client={}), "roots/list").client_error(code)


for expect, code in ((keeps, -32601), (breaks, -32600)):
    variants(
        expect("unsupported_roots_are_not_found", also=["roots_capability_declared"]), refused, code
    )

variants(
    silent(
        "unsupported_roots_are_not_found",
        also=["roots_capability_declared", "error_code_is_integer"],
    ),
    refused,
    "unsupported",
)


@breaks("changed_roots_are_announced")
def changed_in_silence(t):
    return list_roots(list_roots(t.open(), "file:///a"), "file:///b", id="s2")


@keeps("changed_roots_are_announced")
def announced_first(t):
    list_roots(list_roots(t.open(), "file:///a").notify(CHANGED), "file:///b", id="s2")


@keeps("changed_roots_are_announced")
def announcement_trails_the_list(t):
    changed_in_silence(t).notify(CHANGED)


@silent("changed_roots_are_announced")
def only_the_order_changed(t):
    list_roots(list_roots(t.open(), "file:///a", "file:///b"), "file:///b", "file:///a", id="s2")


@silent("changed_roots_are_announced")
def recording_stops_at_the_new_list(t):
    ask(list_roots(t.open(), "file:///a"), "roots/list", id="s2").client_result(
        {"roots": []}, id="s2"
    )


@silent("changed_roots_are_announced")
def client_promised_no_announcements(t):
    t.open(client={"roots": {}})
    list_roots(list_roots(t, "file:///a"), "file:///b", id="s2")


@silent("changed_roots_are_announced", http=True)
def recording_stops_at_the_receipt_for_the_new_list(t):
    recording_stops_at_the_new_list(t)


variants(breaks("changed_roots_are_announced", http=True), changed_in_silence, ())


@breaks("changed_roots_are_announced")
def only_the_first_of_two_changes_is_announced(t):
    list_roots(list_roots(t.open(), "file:///a").notify(CHANGED), "file:///b", id="s2")
    list_roots(t, "file:///c", id="s3")


@breaks("changed_roots_are_announced")
def recording_stops_at_a_second_silent_change(t):
    ask(changed_in_silence(t), "roots/list", id="s3").client_result({"roots": []}, id="s3")


@keeps("changed_roots_are_announced")
@keeps("changed_roots_are_announced", http=True)
def list_from_before_the_announcement_arrives_last(t):
    ask(t.open(), "roots/list", id="old").notify(CHANGED).server_request("roots/list", id="new")
    t.client_result({"roots": [{"uri": "file:///b"}]}, id="new")
    reply(t, {"roots": [{"uri": "file:///a"}]}, id="old")


def then_lists(t, roots):
    reply(ask(list_roots(t.open(), "file:///a"), "roots/list", id="s2"), {"roots": roots}, id="s2")


variants(
    silent("changed_roots_are_announced", also=["result_has_its_shape"]),
    then_lists,
    "file:///a",
    ["file:///a"],
    [{"uri": ["file:///a"]}],
)


@silent("root_is_a_file_uri")
def client_has_no_roots_to_list(t):
    list_roots(t.open())


@silent("roots_support_is_declared", http=True, revisions=HANDSHAKE_REVISIONS[2:])
def roots_were_declared_before_the_recording(t):
    t.open().start_recording()
    list_roots(t, "file:///a")
