"""Checks of what guards an authorization code: PKCE, `state` and `iss`."""

from typing import Final

from mcp_trace.checks.auth.when import check_client
from mcp_trace.checks.verdicts import OK, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.json_values import as_list
from mcp_trace.session.authorization import (
    parse_url,
)
from mcp_trace.session.state.sign_ins import (
    SignIns,
    Step,
    Timeline,
    ending,
)
from mcp_trace.session.subjects import SessionEnd

_CHALLENGE: Final = named("parameter", "code_challenge")


@check_client
def code_is_protected_by_pkce(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations, end):
        if not step.sent("code_challenge"):
            seen = "The authorization request has no `code_challenge`."
            yield Problem(seen, thing=_CHALLENGE, on=step.request)
    authorizations = {timeline.redemption(step): step for step in timeline.authorizations}
    for step in ending(timeline.token_requests, end):
        if step.sent("grant_type") == "authorization_code":
            yield _verifier(step, authorizations.get(step))


def _verifier(step: Step, authorization: Step | None) -> Verdict:
    if not step.sent("code_verifier"):
        seen = "The client redeemed a code with no `code_verifier`."
        return Problem(seen, thing=_CHALLENGE, on=step.request)
    if authorization is None or not authorization.sent("code_challenge"):
        return None
    is_hashed = authorization.sent("code_challenge_method") == "S256"
    proof = step.sent("code_verifier_s256" if is_hashed else "code_verifier")
    if proof == authorization.sent("code_challenge"):
        return OK
    return Problem(
        "The `code_verifier` does not match the `code_challenge` of the authorization request.",
        thing=named("parameter", "code_verifier"),
        on=step.request,
        see=authorization.request,
    )


@check_client
def pkce_method_is_s256(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    for step in ending(sign_ins.timeline.authorizations, end):
        method = step.sent("code_challenge_method") or "plain"
        offers = (as_list(each.get("code_challenge_methods_supported")) for each in step.metadata)
        if method == "S256":
            yield OK
        elif step.sent("code_challenge") and any("S256" in offer for offer in offers):
            yield Problem(
                f"The PKCE method is {quote(method)}, though the server offers `S256`.",
                thing=named("parameter", "code_challenge_method"),
                on=step.request,
            )


def _must_drop(step: Step, timeline: Timeline, why: str, name: str) -> Verdict:
    """The verdict on a code that the client must not redeem."""
    if redemption := timeline.redemption(step):
        seen = f"The client redeemed a code, though {why}."
        return Problem(seen, thing=named("parameter", name), on=redemption.request, see=step.answer)
    return OK if timeline.scripted else None


@check_client
def state_is_sent_and_verified(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations, end):
        if not step.sent("state"):
            seen = "The authorization request has no `state`."
            yield Problem(seen, thing=named("parameter", "state", "absent"), on=step.request)
        elif step.got("code") and step.got("state") != step.sent("state"):
            yield _must_drop(step, timeline, "its `state` was not the one that it sent", "state")


def _with_other_issuer(end: SessionEnd, timeline: Timeline, nearly: bool) -> Verdicts:
    """`nearly` picks the values of `iss` that would match if they were normalized."""
    for step in ending(timeline.authorizations, end):
        given = step.got("iss")
        is_other = given and step.issuers and given not in step.issuers
        if is_other and (parse_url(given) in map(parse_url, step.issuers)) == nearly:
            why = f"its `iss` was {quote(given)} and not {quote(min(step.issuers))}"
            yield _must_drop(step, timeline, why, "iss")


@check_client
def code_from_another_issuer_is_dropped(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    yield from _with_other_issuer(end, timeline, nearly=False)
    for step in ending(timeline.authorizations, end):
        promised = [d.get("authorization_response_iss_parameter_supported") for d in step.metadata]
        if (
            step.got("code")
            and not step.got("iss")
            and promised
            and all(p is True for p in promised)
        ):
            yield _must_drop(
                step, timeline, "it lacked the `iss` that the metadata promises", "iss"
            )


@check_client
def issuers_are_compared_exactly(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    yield from _with_other_issuer(end, sign_ins.timeline, nearly=True)
