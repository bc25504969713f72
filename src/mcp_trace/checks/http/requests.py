"""What a client's HTTP requests must look like."""

from mcp_trace.checks.listeners import http_request
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.session.subjects import Call, HttpRequest


@check(on=http_request())
def message_rides_post(request: HttpRequest) -> Verdict:
    body = request.exchange.message
    if body is None or request.verb is None:
        return None
    if request.verb == "POST":
        return OK
    what = f"The {quote(body.method)} message" if isinstance(body, Call) else "A message"
    return Problem(
        f"{what} was sent by HTTP {quote(request.verb)}; send messages by POST.",
        thing=named("verb", request.verb),
    )
