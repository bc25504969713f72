from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_progress import STREAMABLE, work

IGNORED = "invalid_cancellation_is_ignored"
ANSWERED = ["notification_gets_no_response"]


def cancel(t, id=99):
    return t.notify("notifications/cancelled", {"requestId": id}, deliberate=True)


def refusal(code, message):
    return {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}


def gets(t, code, message):
    cancel(t.open()).server(refusal(code, message))


variants(breaks(IGNORED, also=ANSWERED), gets, (-32602, "Refused"), (-32603, "Cannot cancel 99"))
variants(silent(IGNORED, also=ANSWERED), gets, (-32601, "No method notifications/cancelled"))


def is_refused_with(t, status):
    cancel(t.open()).events.pop()
    t.http_response(status).server(refusal(-32602, "Unknown request"))


variants(breaks(IGNORED, http=True, revisions=STREAMABLE), is_refused_with, 400)
variants(silent(IGNORED, http=True, revisions=STREAMABLE), is_refused_with, 429)


@keeps(IGNORED)
def server_goes_on(t):
    cancel(t.open()).call("tools/list", result={"tools": []})


@silent(IGNORED)
def nothing_shows_that_the_server_read_it(t):
    cancel(t.open()).request("tools/list")


@silent(IGNORED)
def cancelled_request_was_running(t):
    cancel(work(t.open(), id="a"), "a").call("tools/list", result={"tools": []})
