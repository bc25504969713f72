"""Checks of the scopes that a client asks for.

Only with the scripted server is it known which challenge a request answers.
"""

from collections import Counter
from typing import Final

from mcp_trace.checks.auth.when import check_client
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.json_values import as_list
from mcp_trace.session.exchanges import only_request
from mcp_trace.session.state.sign_ins import (
    SignIns,
    Step,
    Timeline,
    ending,
    scopes_of,
)
from mcp_trace.session.subjects import HttpResponse, SessionEnd, Subject

_SCOPE: Final = named("parameter", "scope")
_OF_THE_AUTHORIZATION_SERVER: Final = frozenset({"offline_access", "openid", "profile", "email"})
_MOST_ATTEMPTS: Final = 6
"""The specification says "a few", so we allow twice the three that clients commonly make."""


def _first_authorization(end: SessionEnd, timeline: Timeline) -> tuple[Step, HttpResponse] | None:
    step = next(ending(timeline.authorizations[:1], end), None)
    if step is None or step not in timeline.challenged or not timeline.resource_metadata:
        return None
    return step, timeline.challenged[step]


def _listed(timeline: Timeline) -> set[str]:
    listed = as_list(timeline.resource_metadata[0].members.get("scopes_supported"))
    return {scope for scope in listed if type(scope) is str}


def _includes(step: Step, wanted: set[str], which: str, see: Subject) -> Verdict:
    if missing := wanted - step.scopes:
        seen = f"The authorization request leaves out {quote(sorted(missing))}, which {which}."
        return Problem(seen, thing=_SCOPE, on=step.request, see=see)
    return OK if wanted else None


@check_client
def challenged_scopes_are_requested(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    challenged = sign_ins.timeline.challenged
    for step in ending(challenged, end):
        refusal = challenged[step]
        yield _includes(step, scopes_of(refusal), "the challenge demands", refusal)


@check_client
def listed_scopes_are_the_fallback(end: SessionEnd, sign_ins: SignIns) -> Verdict:
    timeline = sign_ins.timeline
    first = _first_authorization(end, timeline)
    if first is None or scopes_of(first[1]):
        return None
    listing = timeline.resource_metadata[0].fetch
    return _includes(first[0], _listed(timeline), "`scopes_supported` lists", listing)


@check_client
def no_further_scopes_are_requested(end: SessionEnd, sign_ins: SignIns) -> Verdict:
    timeline = sign_ins.timeline
    first = _first_authorization(end, timeline)
    if first is None:
        return None
    step, refusal = first
    needed = scopes_of(refusal) or _listed(timeline)
    if not needed <= step.scopes:
        return None
    offered = [scope for each in step.metadata for scope in as_list(each.get("scopes_supported"))]
    allowed = {scope for scope in _OF_THE_AUTHORIZATION_SERVER if scope in offered}
    if further := step.scopes - needed - allowed:
        seen = f"The client asks for {quote(sorted(further))}, which the server did not call for."
        return Problem(seen, thing=_SCOPE, on=step.request, see=refusal)
    return OK


@check_client
def earlier_scopes_are_kept(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for step in ending(timeline.challenged, end):
        first = timeline.authorizations[0]
        if timeline.challenged[step].status == 403:
            earlier = (
                first.scopes - _OF_THE_AUTHORIZATION_SERVER - scopes_of(timeline.challenged[step])
            )
            yield _includes(step, earlier, "the client had asked for before", first.request)


def _scope_refusals(end: SessionEnd, timeline: Timeline) -> list[HttpResponse]:
    return [
        each for each in timeline.refusals if each.status == 403 and each.session is end.session
    ]


@check_client
def scope_error_leads_to_step_up(end: SessionEnd, sign_ins: SignIns) -> Verdict:
    timeline = sign_ins.timeline
    refusal = next(iter(_scope_refusals(end, timeline)), None)
    # A client that has never sent a browser anywhere acts for itself, and may just stop.
    if refusal is None or not timeline.authorizations:
        return None
    if timeline.authorizations[-1].seq > refusal.seq:
        return OK
    if any(
        each.status == 403 and each.seq < timeline.authorizations[-1].seq
        for each in timeline.refusals
    ):
        return None  # It has tried before.
    return Problem(
        "After a 403 with `insufficient_scope`, the client did not ask for a broader token.",
        thing=SESSION,
        on=refusal.exchange.request,
        see=refusal,
    )


@check_client
def step_up_is_limited(end: SessionEnd, sign_ins: SignIns) -> Verdict:
    timeline = sign_ins.timeline
    refusals = _scope_refusals(end, timeline)
    calls = [call for each in refusals if (call := only_request(each.exchange))]
    attempts = Counter(repr((call.method, call.params.get("name"))) for call in calls)
    most = max(attempts.values(), default=0)
    if most <= _MOST_ATTEMPTS:
        return OK if most > 1 else None
    return Problem(
        f"The client sent one request {most} times, though each got 403 for want of scope.",
        thing=SESSION,
        on=refusals[-1].exchange.request,
        see=refusals[0],
    )
