"""Checks of what becomes of the tokens that a trace shows being issued."""

from mcp_trace.checks.auth.when import check_client, check_server
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdicts, named, quote
from mcp_trace.session.authorization import (
    fetched_url,
    parse_url,
)
from mcp_trace.session.state.sign_ins import (
    SignIns,
    ending,
    parameter,
)
from mcp_trace.session.subjects import SessionEnd


@check_client
def token_is_from_the_servers_issuer(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    """A token may outlive a change of issuer, so it counts by what was known when it was issued."""
    timeline = sign_ins.timeline
    for use in timeline.token_uses:
        step = timeline.issuing("access_token", parameter(use, "access_token"))
        if use.session is not end.session or step is None or not timeline.scripted:
            continue
        known = [each for each in timeline.resource_metadata if each.fetch.seq < step.seq]
        host = fetched_url(step.request).authority
        if not known or not host:
            continue
        if any(parse_url(issuer).authority == host for issuer in known[-1].issuers):
            yield OK
        else:
            yield Problem(
                f"The token is from {quote(host)}, which the resource metadata does not list as "
                "an authorization server.",
                thing=SESSION,
                on=use,
                see=known[-1].fetch,
            )


@check_client
def refresh_token_stays_with_the_issuer(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for use in timeline.token_uses:
        token = parameter(use, "access_token")
        if use.session is not end.session:
            continue
        if step := timeline.issuing("access_token", token):
            yield OK if step.got("refresh_token") else None
        elif step := timeline.issuing("refresh_token", token):
            seen = "The client sent its refresh token to the MCP server as a bearer token."
            yield Problem(seen, thing=SESSION, on=use, see=step.answer)


@check_server
def refresh_token_is_rotated(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    """A client with credentials is not public, and a token under DPoP is bound to its holder."""
    for step in ending(sign_ins.timeline.token_requests, end):
        has_proof = not {"authorization", "dpop"}.isdisjoint(step.request.headers or ())
        if has_proof or step.sent("client_secret") or step.sent("client_assertion"):
            continue
        if not (step.sent("refresh_token") and step.got("access_token")):
            continue
        if step.got("refresh_token") in ("", step.sent("refresh_token")):
            seen = "A public client used its refresh token, and did not get a new one."
            yield Problem(
                seen, thing=named("parameter", "refresh_token"), on=step.answer, see=step.request
            )
        else:
            yield OK
