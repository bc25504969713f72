"""Checks of how a client gets its client ID, and of where it then uses it."""

from typing import Final

from mcp_trace.checks.auth.when import check_client, check_server
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdicts, named, quote
from mcp_trace.protocol.json_values import as_list, as_object
from mcp_trace.session.authorization import (
    Url,
    parse_url,
)
from mcp_trace.session.state.sign_ins import (
    SignIns,
    Step,
    Timeline,
    ending,
)
from mcp_trace.session.subjects import SessionEnd

_METADATA_URLS: Final = "client_id_metadata_document_supported"


def _takes_metadata_urls(step: Step) -> bool:
    return any(document.get(_METADATA_URLS) is True for document in step.metadata)


def _has_url_as_id(step: Step, timeline: Timeline) -> bool:
    return parse_url(step.sent("client_id")).is_web and not timeline.registrations_of(step)


@check_client
def authorization_has_a_client_id(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations, end):
        error = as_object(step.answer.event.document).get("error") if step.answer else None
        if not step.sent("client_id"):
            seen = "The authorization request has no `client_id`."
        elif timeline.scripted and error == "invalid_client":
            seen = (
                "The client ID is neither registered, nor a metadata URL, nor one that was given."
            )
        else:
            yield OK if timeline.scripted or timeline.registrations_of(step) else None
            continue
        yield Problem(seen, thing=named("parameter", "client_id"), on=step.request)


@check_client
def metadata_url_is_used_where_offered(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    """A deployed client may have no place to host a document, so only a test is held to this."""
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations, end):
        if _takes_metadata_urls(step) and _has_url_as_id(step, timeline):
            yield OK
        elif _takes_metadata_urls(step) and timeline.scripted:
            for registration in timeline.registrations_of(step):
                yield Problem(
                    "The authorization server takes a metadata URL as a client ID, "
                    "but the client registered dynamically.",
                    thing=named("parameter", "client_id"),
                    on=registration.request,
                )


@check_client
def metadata_url_is_used_only_where_offered(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    """Elsewhere than at the scripted server, the URL may have been registered beforehand."""
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations, end):
        if not _has_url_as_id(step, timeline):
            yield OK if timeline.scripted and not _takes_metadata_urls(step) else None
        elif _takes_metadata_urls(step):
            yield OK
        elif timeline.scripted:
            yield Problem(
                f"The client ID is a URL, but the metadata does not set `{_METADATA_URLS}`.",
                thing=named("parameter", "client_id"),
                on=step.request,
            )


@check_client
def metadata_url_is_https_with_a_path(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations, end):
        if not (_has_url_as_id(step, timeline) and _takes_metadata_urls(step)):
            continue
        url = parse_url(step.sent("client_id"))
        if url.scheme == "https" and url.path:
            yield OK
        else:
            yield Problem(
                f"The client ID {quote(step.sent('client_id'))} is no HTTPS URL with a path.",
                thing=named("parameter", "client_id"),
                on=step.request,
                notice=url.is_loopback,  # A test may have nowhere else to host the document.
            )


@check_client
def registration_states_application_type(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    for step in ending(sign_ins.timeline.registrations, end):
        kind = step.sent("application_type")
        if kind in ("native", "web"):
            yield OK
        else:
            seen = f"{quote(kind)} as its" if kind else "no"
            yield Problem(
                f"The registration has {seen} `application_type`; it must be `native` or `web`.",
                thing=named("parameter", "application_type"),
                on=step.request,
            )


@check_client
def local_client_registers_as_native(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    """A native client may also claim an HTTPS URL, so only loopback tells what a client is."""
    refused = False
    for step in ending(sign_ins.timeline.registrations, end):
        kind, uris = step.sent("application_type"), step.redirect_uris
        is_local = bool(uris) and all(parse_url(uri).is_loopback for uri in uris)
        if is_local and kind == "native":
            yield OK
        elif is_local and kind == "web" and not refused:
            yield Problem(
                "The client's redirect URIs are all on localhost, but it registers as `web`.",
                thing=named("parameter", "application_type"),
                on=step.request,
            )
        refused |= not step.got("client_id")  # After a refusal, a client may try the other type.


def _unregistered_redirect(step: Step, timeline: Timeline) -> bool | None:
    """Whether the redirect URI is not among those registered; None if they are not known."""
    registrations, asked = timeline.registrations_of(step), step.sent("redirect_uri")
    if not registrations or not asked:
        return None
    registered = [uri for each in registrations for uri in each.redirect_uris]
    for each in registrations:  # The server may have changed them, and says so in its answer.
        granted = as_object(each.answer.event.document) if each.answer else {}
        registered += as_list(granted.get("redirect_uris"))
    return _comparable(asked) not in map(_comparable, registered)


def _comparable(uri: object) -> Url:
    """On loopback any port will do, and servers take its several names for one another."""
    url = parse_url(uri)
    return url._replace(authority="localhost") if url.is_loopback else url


@check_client
def redirect_uri_is_registered(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations, end):
        if (is_unregistered := _unregistered_redirect(step, timeline)) is False:
            yield OK
        elif is_unregistered:
            yield Problem(
                f"The redirect URI {quote(step.sent('redirect_uri'))} is not one that the "
                "client registered.",
                thing=named("parameter", "redirect_uri"),
                on=step.request,
                see=timeline.registrations_of(step)[0].request,
            )


@check_server
def unregistered_redirect_gets_no_code(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations, end):
        if step.answer is None or not _unregistered_redirect(step, timeline):
            continue
        if step.got("code"):
            yield Problem(
                f"The server granted a code for {quote(step.sent('redirect_uri'))}, "
                "which the client had not registered.",
                thing=named("parameter", "redirect_uri"),
                on=step.answer,
                see=step.request,
            )
        elif step.answer.event.status == 400:
            yield OK


@check_client
def requested_redirect_is_local_or_https(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    """Where the trace has the registration, the URI is judged there."""
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations, end):
        uri = step.sent("redirect_uri")
        if parse_url(uri).scheme == "https" or parse_url(uri).is_loopback:
            yield OK
        elif uri and not timeline.registrations_of(step):
            yield Problem(
                f"The redirect URI {quote(uri)} is neither on localhost nor HTTPS.",
                thing=named("parameter", "redirect_uri"),
                on=step.request,
            )


@check_client
def credentials_stay_with_their_issuer(end: SessionEnd, sign_ins: SignIns) -> Verdicts:
    timeline = sign_ins.timeline
    for step in ending(timeline.authorizations + timeline.token_requests, end):
        sources = timeline.registrations_of(step)
        if refresh := timeline.issuing("refresh_token", step.sent("refresh_token")):
            sources = [refresh]
        if sources and all(map(step.is_for_another_issuer, sources)):
            yield Problem(
                f"The client sent {quote(min(step.issuers))} the credentials that it got from "
                f"{quote(min(sources[0].issuers))}.",
                thing=SESSION,
                on=step.request,
                see=sources[0].answer,
            )
        elif sources and any(step.is_for_another_issuer(each) for each in timeline.registrations):
            yield OK
