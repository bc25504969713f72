"""Checks of the `resource` parameter, which says what server a token is for."""

from typing import Final

from mcp_trace.checks.auth.client_discovery import foreign_metadata
from mcp_trace.checks.auth.when import check_client
from mcp_trace.checks.verdicts import OK, Problem, Verdicts, named, quote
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

_GRANTS: Final = ("authorization_code", "refresh_token", "client_credentials")
_RESOURCE: Final = named("parameter", "resource")


def _published(timeline: Timeline) -> list[str]:
    resources = (document.members.get("resource") for document in timeline.resource_metadata)
    return [each for each in resources if type(each) is str and parse_url(each).is_web]


def _requests(end: SessionEnd, timeline: Timeline) -> list[Step]:
    """A server that publishes no resource has not told the client what its canonical URI is."""
    if not _published(timeline):
        return []
    grants = [step for step in timeline.token_requests if step.sent("grant_type") in _GRANTS]
    return list(ending(timeline.authorizations + grants, end))


@check_client
def resource_is_sent(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    for step in _requests(end, sign_ins.timeline):
        if step.sent("resource"):
            yield OK
        else:
            grant = step.sent("grant_type")
            what = (
                f"token request for the grant {quote(grant)}" if grant else "authorization request"
            )
            yield Problem(f"The {what} has no `resource`.", thing=_RESOURCE, on=step.request)


@check_client
def resource_identifies_the_server(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for step in _requests(end, timeline):
        given = step.sent("resource")
        url = parse_url(given)
        if not given or foreign_metadata(timeline):
            continue
        if given in _published(timeline):
            yield OK
        elif not url.is_web or "#" in given:
            seen = f"The `resource` {quote(given)} is no absolute URL without a fragment."
            yield Problem(seen, thing=_RESOURCE, on=step.request)
        elif timeline.scripted and url.covers(timeline.scripted):
            yield OK
        elif timeline.scripted:
            seen = f"The `resource` {quote(given)} is not the server that asked for a token."
            yield Problem(seen, thing=_RESOURCE, on=step.request)


@check_client
def resource_is_specific(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    published = [parse_url(resource) for resource in _published(timeline)]
    for step in _requests(end, timeline):
        url = parse_url(step.sent("resource"))
        if any(each.covers(url) for each in published):
            yield OK
        elif narrower := next((each for each in published if url.covers(each)), None):
            yield Problem(
                f"The `resource` is {quote(step.sent('resource'))}, though the server's metadata "
                f"gives the path {quote(narrower.path)}.",
                thing=_RESOURCE,
                on=step.request,
            )


@check_client
def resource_gains_no_slash(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    published = _published(sign_ins.timeline)
    for step in _requests(end, sign_ins.timeline):
        given = step.sent("resource")
        if given and not given.endswith("/"):
            yield OK
        elif given not in published and given[:-1] in published:
            yield Problem(
                f"The `resource` {quote(given)} ends in a slash that the server's metadata lacks.",
                thing=_RESOURCE,
                on=step.request,
            )
