"""A member of the wrong type is the wire shapes' to report: no other check does, or crashes."""

from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks
from tests.clauses.cases_content import NOTE, PNG
from tests.clauses.cases_progress import report, work
from tests.clauses.cases_prompts import REVIEW, SERVED, complete, get
from tests.clauses.cases_subscriptions import acknowledge, deliver, listen
from tests.clauses.cases_tool_results import SUM
from tests.clauses.cases_tools import listing, tool

REQUEST, RESULT = "request_has_its_shape", "result_has_its_shape"
NOTIFICATION = "notification_has_its_shape"
ODD = ["a"]
"""No string, and no key of a dictionary either."""


def lists_are_read(t):
    listing(t.open(), tool(outputSchema=SUM)).call("prompts/list", result={"prompts": [REVIEW]})
    return t.call("resources/list", result={"resources": []})


def called(t, method, params, result):
    lists_are_read(t).call(method, params, result).close("client").close("server")


def refused(t, method, params):
    lists_are_read(t).request(method, params).error(-32603, "Resource not found")


variants(
    breaks(REQUEST),
    called,
    ("tools/call", {"name": ODD}, {"content": [], "structuredContent": {}}),
    ("tools/list", {"cursor": ODD}, {"tools": []}),
    ("resources/read", {"uri": ODD}, {"contents": []}),
)
variants(breaks(REQUEST), refused, ("prompts/get", {"name": ODD}), ("resources/read", {"uri": ODD}))
variants(
    breaks(RESULT),
    called,
    ("tools/list", None, {"tools": None}),
    ("tools/list", None, {"tools": [tool(), tool(ODD), tool(ODD)]}),
    ("tools/list", None, {"tools": ["add"]}),
    ("tools/call", {"name": "add"}, {"content": 7, "structuredContent": {"sum": 3}}),
    (
        "tools/call",
        {"name": "add"},
        {"content": [{"type": "text"}], "structuredContent": {"sum": 3}},
    ),
    ("tools/call", {"name": "read"}, {"content": [{"type": "resource", "resource": {"text": ""}}]}),
    ("tools/list", None, {"tools": [], "nextCursor": ODD}),
    ("tools/call", {"name": "draw"}, {"content": [PNG | {"data": None}]}),
    ("tools/list", None, {"tools": [tool(ODD)]}),
    ("prompts/list", None, {"prompts": None}),
    ("prompts/list", None, {"prompts": [{"name": ODD}]}),
    ("resources/templates/list", None, {"resourceTemplates": [{"name": "n", "uriTemplate": 7}]}),
    ("resources/read", {"uri": NOTE["uri"]}, {"contents": [7]}),
    ("resources/read", {"uri": NOTE["uri"]}, {"contents": None}),
)


@breaks(RESULT)
def required_argument_has_no_name(t):
    nameless = {"name": "review", "arguments": [{"required": True}]}
    get(t.open().call("prompts/list", result={"prompts": [nameless]})).result(SERVED)


@breaks(RESULT)
def completion_has_no_values(t):
    complete(t.open()).result({"completion": {}})


@breaks(RESULT, revisions=STATELESS_REVISIONS)
def second_page_has_a_made_up_scope(t):
    listing(listing(t.open(), nextCursor="2"), cursor="2", cacheScope="shared")


@breaks(NOTIFICATION)
def progress_is_text(t):
    report(report(work(t.open()), 1), "2")


@breaks(NOTIFICATION, revisions=HANDSHAKE_REVISIONS)
def cancelled_id_is_a_list(t):
    t.open().notify("notifications/cancelled", {"requestId": ODD})


def updated(t, subscribed, uri):
    wanted = {"resourceSubscriptions": subscribed}
    deliver(acknowledge(listen(t.open(), wanted), {}), "resources/updated", uri=uri)


variants(breaks(NOTIFICATION, revisions=STATELESS_REVISIONS), updated, (["note://a"], 7))
variants(
    breaks(REQUEST, revisions=STATELESS_REVISIONS),
    updated,
    ("note://a", "note://a"),
    ([7], "note://a"),
)


@breaks(RESULT)
def misshapen_tool_on_the_first_of_two_pages(t):
    listing(t.open(), "add", "sub").call("tools/list", result={"tools": ["add"], "nextCursor": "2"})
    listing(t, "sub", cursor="2").close("client").close("server")
