"""Checks of how a client finds the authorization server.

A client may have cached what it once found, so these need the scripted server, which is new to it.
"""

from mcp_trace.checks.auth.when import check_client
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.session.authorization import (
    RESOURCE_METADATA,
    Url,
    challenge_of,
    fetched_url,
    metadata_locations,
    parse_url,
)
from mcp_trace.session.state.sign_ins import (
    Document,
    SignIns,
    Timeline,
)
from mcp_trace.session.subjects import HttpResponse, SessionEnd


def _first_refusal(end: SessionEnd, timeline: Timeline) -> HttpResponse | None:
    """The challenge that began the search, if it is this session's and the client took it up."""
    first = timeline.refusals[0] if timeline.refusals and timeline.requests else None
    return first if first and first.session is end.session else None


def foreign_metadata(timeline: Timeline) -> Document | None:
    """Resource metadata that describes another server than the scripted one."""
    for document in timeline.resource_metadata:
        resource = parse_url(document.members.get("resource"))
        if timeline.scripted and resource.is_web and not resource.covers(timeline.scripted):
            return document
    return None


@check_client
def client_reads_resource_metadata(end: SessionEnd, sign_ins: SignIns) -> Verdict:
    timeline = sign_ins.timeline
    refusal = _first_refusal(end, timeline)
    if refusal is None:
        return None
    step, foreign = next(iter(timeline.steps), None), foreign_metadata(timeline)
    if step is None:
        return OK if foreign else None
    if foreign:
        return Problem(
            f"The resource metadata describes {quote(foreign.members['resource'])}, which is "
            "another server, but the client went on to sign in with it.",
            thing=named("document", "oauth-protected-resource", "resource"),
            on=step.request,
            see=foreign.fetch,
        )
    if timeline.resource_metadata:
        return OK
    if any(RESOURCE_METADATA in request.path for request in timeline.requests):
        return None
    return Problem(
        "The client began to sign in without looking for the resource metadata.",
        thing=SESSION,
        on=step.request,
        see=refusal,
    )


@check_client
def named_resource_metadata_is_fetched(end: SessionEnd, sign_ins: SignIns) -> Verdict:
    timeline = sign_ins.timeline
    refusal = _first_refusal(end, timeline)
    url = (challenge_of(refusal) or {}).get("resource_metadata") if refusal else None
    if refusal is None or url is None:
        return None
    if timeline.first_request(parse_url(url)):
        return OK
    guesses = [each for each in timeline.requests if RESOURCE_METADATA in each.path]
    if not guesses or timeline.resource_metadata:
        return None
    return Problem(
        f"The challenge names {quote(parse_url(url).path)} as the resource metadata, "
        f"but the client looked only elsewhere, such as at {quote(guesses[0].path)}.",
        thing=named("header", "www-authenticate", "resource_metadata"),
        on=guesses[0],
        see=refusal,
    )


@check_client
def resource_metadata_is_sought_in_order(end: SessionEnd, sign_ins: SignIns) -> Verdict:
    timeline = sign_ins.timeline
    refusal, server = _first_refusal(end, timeline), timeline.scripted
    if refusal is None or server is None or "resource_metadata" in (challenge_of(refusal) or ()):
        return None
    places = [server._replace(path=RESOURCE_METADATA + path) for path in (server.path, "")]
    return _given_up(timeline, places) or _order(timeline, places)


def _order(timeline: Timeline, places: list[Url]) -> Verdict:
    asked = [timeline.first_request(place) for place in places]
    for index, request in enumerate(asked):
        for place, earlier in zip(places[:index], asked, strict=False):
            if request and (earlier is None or earlier.seq > request.seq):
                return Problem(
                    f"The client asked for {quote(fetched_url(request).path)} before it had "
                    f"tried {quote(place.path)}.",
                    thing=named("discovery", "order"),
                    on=request,
                )
    return OK if any(asked) else None


def _given_up(timeline: Timeline, places: list[Url]) -> Problem | None:
    """The client's search ended in misses, although it had places left to try."""
    tried = [place for place in places if timeline.first_request(place)]
    if not tried or tried == places or not all(map(timeline.was_missing, tried)):
        return None
    left = next(place for place in places if place not in tried)
    return Problem(
        f"After a 404 for {quote(tried[-1].path)}, the client never tried {quote(left.path)}.",
        thing=named("discovery", "fallback"),
        on=timeline.first_request(tried[-1]),
    )


def _searches(end: SessionEnd, timeline: Timeline) -> list[list[Url]]:
    """For each authorization server, the places where its metadata may be."""
    issuers = timeline.issuers() if _first_refusal(end, timeline) else []
    return [metadata_locations(parse_url(issuer)) for issuer in issuers]


@check_client
def server_metadata_is_sought_everywhere(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for places in _searches(end, timeline):
        if timeline.was_missing(places[0]) or not timeline.first_request(places[0]):
            yield _given_up(timeline, places) or (OK if timeline.was_missing(places[0]) else None)


def _issuer_order(end: SessionEnd, timeline: Timeline, has_path: bool) -> Verdicts:
    for places in _searches(end, timeline):
        if (len(places) > 2) == has_path and not _given_up(timeline, places):
            yield _order(timeline, places)


@check_client
def tenant_metadata_is_sought_in_order(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    yield from _issuer_order(end, sign_ins.timeline, has_path=True)


@check_client
def root_metadata_is_sought_in_order(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    yield from _issuer_order(end, sign_ins.timeline, has_path=False)


@check_client
def metadata_of_another_issuer_is_not_used(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    """The fault is a step that is there, so any recording can show it."""
    timeline = sign_ins.timeline
    known = [parse_url(issuer) for issuer in timeline.issuers()]
    for issuer in timeline.issuers():
        for fetch, members in timeline.metadata_of(issuer):
            claimed = parse_url(members.get("issuer"))
            if (
                fetch.session is not end.session
                or not fetched_url(fetch).authority
                or claimed in known
            ):
                continue
            uses = (
                s for s in timeline.steps if s.metadata and all(m == members for m in s.metadata)
            )
            if step := next(uses, None):
                yield Problem(
                    f"The metadata of {quote(issuer)} gives {quote(members.get('issuer'))} as its "
                    "`issuer`, but the client used it.",
                    thing=named("document", "oauth-authorization-server", "issuer"),
                    on=step.request,
                    see=fetch,
                )
            elif timeline.scripted:
                yield OK
