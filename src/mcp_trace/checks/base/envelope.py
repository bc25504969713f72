"""The members that make an object a JSON-RPC request, notification or response."""

from mcp_trace.checks.members import kind_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Thing, Verdict, quote
from mcp_trace.protocol.names import REQUEST_METHODS
from mcp_trace.session.listeners import error, message, notification, request, result
from mcp_trace.session.messages import is_refusal_page
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Call,
    Error,
    Message,
    Notification,
    Request,
    Result,
)


def _member(name: str) -> Thing:
    return Thing("member", name)


@check(on=message())
def message_follows_jsonrpc(sent: Message) -> Verdict:
    payload = sent.payload
    if payload.get("jsonrpc") != "2.0":
        seen = f"is {quote(payload['jsonrpc'])}" if "jsonrpc" in payload else "is missing"
        problem = Problem(f'`jsonrpc` {seen}; it must be "2.0".', "/jsonrpc", _member("jsonrpc"))
    elif type(sent) is Request or type(sent) is Notification:
        if sent.method and payload.get("params", sent.params) is sent.params:
            return OK
        return _call_verdict(sent)
    elif "error" in payload and type(sent) is Result:
        text = "The response has `error: null` beside its result; leave `error` out."
        problem = Problem(text, "/error", _member("error"))
    else:
        return OK
    return None if is_refusal_page(sent) else problem


def _call_verdict(call: Call) -> Verdict:
    method, params = call.payload["method"], call.payload.get("params", call.params)
    if type(method) is not str:
        return Problem(f"`method` is {kind_of(method)}, not a string.", "/method", SESSION)
    if type(params) is dict or type(params) is list:
        return OK
    return Problem(
        f"`params` of {quote(method)} is {kind_of(params)}; send an object, or leave it out.",
        at="/params",
        thing=_member("params") if params is None else None,
    )


@check(on=[request(), notification(*REQUEST_METHODS)])
def request_id_is_string_or_integer(call: Request | Notification) -> Verdict:
    if type(call) is not Request:
        return Problem(f"{call.method} is a request, but was sent with no `id`.", at="/id")
    if type(call.key) is int or type(call.key) is str:
        return OK
    if call.key is None:
        return None
    seen = quote(call.payload["id"])
    return Problem(f"The request ID {seen} is neither a string nor an integer.", "/id", SESSION)


@check(on=request())
def request_id_is_not_null(asked: Request) -> Verdict:
    if asked.key is not None:
        return OK
    return Problem(
        f"{quote(asked.method)} was sent with `id: null`. "
        "Give a request a string or an integer, and a notification no `id` at all.",
        at="/id",
        thing=SESSION,
    )


@check(on=notification())
def notification_has_no_id(sent: Notification) -> Verdict:
    if "id" not in sent.payload:
        return OK
    seen = quote(sent.payload["id"])
    return Problem(f"The notification {quote(sent.method)} carries the ID {seen}.", "/id", SESSION)


@check(on=result())
def response_has_result_object(answer: Result) -> Verdict:
    payload = answer.payload
    if type(payload.get("result")) is dict:
        return OK
    if is_refusal_page(answer) or (answer.key is None and not (answer.request or answer.in_doubt)):
        return None  # With no ID it should not have been sent at all, which another check reports.
    if "result" not in payload:
        return Problem("The response has neither `result` nor `error`.", at="/result")
    seen = kind_of(payload["result"])
    return Problem(f"`result` is {seen}, not an object; an empty result is {{}}.", at="/result")


@check(on=error())
def response_has_one_outcome(answer: Error) -> Verdict:
    if is_refusal_page(answer):
        return None
    if "result" not in answer.payload:
        return OK
    return Problem("The response has both `result` and `error`.", "/result", SESSION)


@check(on=error())
def error_has_code_and_message(answer: Error) -> Verdict:
    if is_refusal_page(answer):
        return None
    body = answer.payload["error"]
    if type(body) is not dict:
        return Problem(f"`error` is {kind_of(body)}, not an object.", "/error", SESSION)
    if missing := [name for name in ("code", "message") if name not in body]:
        text = f"The error has no `{'` and no `'.join(missing)}`."
        return Problem(text, f"/error/{missing[0]}", _member(missing[0]))
    if type(body["message"]) is not str:
        text = f"The error's `message` is {kind_of(body['message'])}, not a string."
        return Problem(text, "/error/message", _member("message"))
    return OK


@check(on=error())
def error_code_is_integer(answer: Error) -> Verdict:
    if "code" not in answer.error or is_refusal_page(answer):
        return None
    if answer.code is not None:
        return OK
    seen = quote(answer.error["code"])
    return Problem(f"The error code {seen} is not an integer.", "/error/code", SESSION)


@check(on=[request(by=SERVER), notification(by=SERVER), result(by=SERVER)])
def server_sends_no_request(sent: Message) -> Verdict:
    if type(sent) is not Request:
        return OK
    return Problem(
        f"The server sent a {quote(sent.method)} request, and on this revision it may send none.",
        at="/method",
    )


@check(on=message(by=CLIENT))
def client_sends_no_response(sent: Message) -> Verdict:
    if type(sent) is Request or type(sent) is Notification:
        return OK
    return Problem(
        "The client sent a JSON-RPC response, and on this revision it may send none.", thing=SESSION
    )
