"""Checks of the headers in which a client repeats parts of a request's body."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdicts, named, quote
from mcp_trace.protocol.names import NAMED_CALLS
from mcp_trace.secrets import is_secret_name
from mcp_trace.session.listeners import request
from mcp_trace.session.state.mirrored_headers import MirroredHeader, MirroredHeaders, Source, State
from mcp_trace.session.subjects import CLIENT, Request

_ANY: Final = request(by=CLIENT)
_NAMED: Final = request(*NAMED_CALLS, by=CLIENT)
_CALL: Final = request("tools/call", by=CLIENT)

_VERSION: Final = (Source.VERSION,)
_ROUTING: Final = (Source.METHOD, Source.NAME)
_NAME: Final = (Source.NAME,)
_PARAM: Final = (Source.PARAM,)
_RIGHT: Final = (State.PLAIN, State.ENCODED, State.DECIMAL)
_WRONG: Final = (State.MISSING, State.DIFFERS)

_SEEN: Final = {
    State.MISSING: "is missing",
    State.DIFFERS: "says {sent}, but the body says {value}",
    State.UNENCODED: "lacks the Base64 encoding that {value} needs",
    State.MISCASED: "has its Base64 marker in the wrong case; write `=?base64?`",
    State.LOOKALIKE: "carries {value} as it is, which a server will take for Base64",
    State.SENT_FOR_NULL: "was sent although its argument is null",
    State.SENT_FOR_ABSENT: "was sent although its argument is absent",
}


@check(on=_ANY)
def version_header_is_sent(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _VERSION, (State.PLAIN, State.DIFFERS), (State.MISSING,))


@check(on=_ANY)
def version_header_matches_body(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _VERSION, _RIGHT, (State.DIFFERS,))


@check(on=_ANY)
def routing_headers_mirror_body(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _ROUTING, _RIGHT, _WRONG)


@check(on=_CALL)
def parameters_are_mirrored(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _PARAM, _RIGHT, _WRONG)


@check(on=_CALL)
def null_parameter_has_no_header(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _PARAM, (State.OMITTED_NULL,), (State.SENT_FOR_NULL,))


@check(on=_CALL)
def absent_parameter_has_no_header(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _PARAM, (State.OMITTED_ABSENT,), (State.SENT_FOR_ABSENT,))


@check(on=_NAMED)
def unsafe_name_is_encoded(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _NAME, _RIGHT, (State.UNENCODED,))


@check(on=_CALL)
def unsafe_parameter_is_encoded(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _PARAM, _RIGHT, (State.UNENCODED,))


@check(on=_NAMED)
def base64_marker_is_lower_case(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _NAME + _PARAM, (State.ENCODED,), (State.MISCASED,))


@check(on=_NAMED)
def base64_lookalike_is_encoded(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    return _judge(call, mirrors, _NAME + _PARAM, (State.ENCODED,), (State.LOOKALIKE,))


def describe(mirror: MirroredHeader) -> str:
    """Says what is wrong with a header, as the end of a sentence."""
    if is_secret_name(mirror.header):
        sent, value = "one thing", "another"
    else:
        sent, value = quote(mirror.sent), quote(mirror.value)
    return f"{title(mirror)} header " + _SEEN[mirror.state].format(sent=sent, value=value)


def title(mirror: MirroredHeader) -> str:
    return "MCP-Protocol-Version" if mirror.source is Source.VERSION else mirror.header.title()


def _judge(
    call: Request,
    mirrors: MirroredHeaders,
    sources: tuple[Source, ...],
    right: tuple[State, ...],
    wrong: tuple[State, ...],
) -> Verdicts:
    for mirror in mirrors.of(call):
        if mirror.source not in sources:
            continue
        if mirror.state in right:
            yield OK
        elif mirror.state in wrong and call.exchange:
            yield Problem(
                f"On a {quote(call.method)} request, the {describe(mirror)}.",
                thing=named("header", mirror.header, mirror.state.name.lower()),
                on=call.exchange.request,
            )
