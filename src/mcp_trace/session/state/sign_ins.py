"""The OAuth steps of a trace, put together: discovery, registration, authorization and tokens.

The steps of one sign-in are spread over sessions, which need not reach the checks in the order of
the trace. So they are collected first, and judged when their session ends.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Final, NamedTuple

from mcp_trace.protocol.json_values import Json, as_list
from mcp_trace.session.authorization import (
    Url,
    challenge_of,
    is_get,
    metadata_locations,
    parse_url,
    server_metadata,
    went_to,
)
from mcp_trace.session.listeners import http_request, http_response, side_fetch
from mcp_trace.session.memos import TraceMemo, remember
from mcp_trace.session.state.oauth import OAuthEvidence
from mcp_trace.session.subjects import (
    CLIENT,
    HttpRequest,
    HttpResponse,
    SessionEnd,
    SideFetch,
    Subject,
)

_MOST_KEPT: Final = 500


def parameter(subject: Subject | None, name: str) -> str:
    """An OAuth parameter, or the label of a secret one. It is empty if it was not sent."""
    value = (subject.event.oauth or {}).get(name) if subject else None
    return value if type(value) is str else ""


class Document(NamedTuple):
    fetch: SideFetch
    members: Json

    @property
    def issuers(self) -> list[str]:
        """The authorization servers that resource metadata lists."""
        listed = as_list(self.members.get("authorization_servers"))
        return [issuer for issuer in listed if parse_url(issuer).is_web]


@dataclass(eq=False)
class Step:
    """A request of the client to an endpoint of the authorization server."""

    request: SideFetch
    answer: SideFetch | None
    metadata: list[Json]
    """Each metadata document that has named the endpoint."""

    def sent(self, name: str) -> str:
        return parameter(self.request, name)

    def got(self, name: str) -> str:
        return parameter(self.answer, name)

    @property
    def seq(self) -> int:
        return self.request.seq

    @property
    def scopes(self) -> set[str]:
        return set(self.sent("scope").split())

    @property
    def issuers(self) -> set[str]:
        return {each["issuer"] for each in self.metadata if type(each.get("issuer")) is str}

    @property
    def redirect_uris(self) -> list[str]:
        listed = as_list((self.request.event.oauth or {}).get("redirect_uris"))
        return [uri for uri in listed if type(uri) is str]

    def is_for_another_issuer(self, other: "Step") -> bool:
        return bool(self.issuers and other.issuers) and self.issuers.isdisjoint(other.issuers)


class Timeline:
    """What the collected subjects show. Each list is in the order of the trace."""

    def __init__(self, subjects: Iterable[Subject], oauth: OAuthEvidence, is_whole: bool) -> None:
        ordered = sorted(subjects, key=lambda subject: subject.seq)
        fetches = [each for each in ordered if isinstance(each, SideFetch)]
        responses = [each for each in fetches if each.sender != CLIENT]
        self.requests = [each for each in fetches if each.sender == CLIENT]
        self.answers = {each.request: each for each in responses}
        self.resource_metadata = [
            Document(each, found) for each in responses if (found := oauth.resource_metadata(each))
        ]
        self.server_metadata = [
            Document(each, found) for each in responses if (found := server_metadata(each))
        ]
        self.token_uses = [each for each in ordered if isinstance(each, HttpRequest)]
        """The first MCP request with each token."""
        refusals = [each for each in ordered if isinstance(each, HttpResponse)]
        is_paired = all(each.event.exchange is not None for each in ordered)
        self.refusals = refusals if is_whole and is_paired else []
        """The challenges of the scripted server. Its authorization server is new to the client and
        is recorded in full, so only where there are some does a missing step prove anything."""
        self.scripted = parse_url(self.refusals[0].event.protects) if self.refusals else None
        """The URL of the scripted server."""

    @cached_property
    def registrations(self) -> list[Step]:
        return list(self._steps("registration_endpoint", "redirect_uris"))

    @cached_property
    def token_requests(self) -> list[Step]:
        return list(self._steps("token_endpoint", "grant_type"))

    @cached_property
    def authorizations(self) -> list[Step]:
        """A login page may send the browser back with the same request, which counts once.

        The parameters of a pushed or signed request are not in its query, so it is left out.
        """
        first: dict[object, Step] = {}
        for step in self._steps("authorization_endpoint", "response_type"):
            if is_get(step.request) and not (step.sent("request") or step.sent("request_uri")):
                first.setdefault(step.sent("code_challenge") or step.sent("state") or step, step)
        return list(first.values())

    @cached_property
    def steps(self) -> list[Step]:
        steps = self.registrations + self.authorizations + self.token_requests
        return sorted(steps, key=lambda step: step.seq)

    @cached_property
    def challenged(self) -> dict[Step, HttpResponse]:
        """The challenge that each authorization answers: an open one, that fits if any does."""
        answered: dict[Step, HttpResponse] = {}
        waiting = list(self.refusals)
        for step in self.authorizations:
            if earlier := [each for each in reversed(waiting) if each.seq < step.seq]:
                fitting = (each for each in earlier if scopes_of(each) <= step.scopes)
                answered[step] = next(fitting, earlier[0])
                waiting.remove(answered[step])
        return answered

    def _steps(self, endpoint: str, sign: str) -> Iterator[Step]:
        """Requests to other endpoints may be a server's, on its way to an identity provider."""
        named = [(parse_url(each.members.get(endpoint)), each) for each in self.server_metadata]
        for request in self.requests:
            if sign in (request.event.oauth or ()):
                metadata = [
                    document.members
                    for url, document in named
                    if url.is_web and document.fetch.seq < request.seq and went_to(request, url)
                ]
                if metadata or self.scripted:
                    yield Step(request, self.answers.get(request), metadata)

    def first_request(self, url: Url) -> SideFetch | None:
        return next((each for each in self.requests if went_to(each, url)), None)

    def was_missing(self, url: Url) -> bool:
        """Whether the URL was fetched, and always in vain."""
        answers = [self.answers.get(each) for each in self.requests if went_to(each, url)]
        return bool(answers) and all(each and each.event.status == 404 for each in answers)

    def issuers(self) -> list[str]:
        return list(dict.fromkeys(i for each in self.resource_metadata for i in each.issuers))

    def metadata_of(self, issuer: str) -> list[Document]:
        places = metadata_locations(parse_url(issuer))
        return [d for d in self.server_metadata if any(went_to(d.fetch, url) for url in places)]

    def registrations_of(self, step: Step) -> list[Step]:
        """The registrations that gave out the client ID of this step."""
        client_id = step.sent("client_id")
        return [
            each for each in self.registrations if client_id and each.got("client_id") == client_id
        ]

    def redemption(self, authorization: Step) -> Step | None:
        """The token request that carried the code of this authorization.

        A mock server may give out one code every time, and then only PKCE ties the two together.
        """
        code, challenge = authorization.got("code"), authorization.sent("code_challenge")
        carriers = [s for s in self.token_requests if code and s.sent("code") == code]
        if carriers and sum(each.got("code") == code for each in self.authorizations) > 1:
            carriers = [s for s in carriers if s.sent("code_verifier_s256") == challenge != ""]
        return next(iter(carriers), None)

    def issuing(self, kind: str, label: str) -> Step | None:
        """The token request that was answered with this `access_token` or `refresh_token`."""
        return next((s for s in self.token_requests if label and s.got(kind) == label), None)


def scopes_of(refusal: HttpResponse) -> set[str]:
    return set((challenge_of(refusal) or {}).get("scope", "").split())


def ending(steps: Iterable[Step], end: SessionEnd) -> Iterator[Step]:
    """The steps that belong to the session that ends."""
    return (step for step in steps if step.request.session is end.session)


class SignIns(TraceMemo):
    def __init__(self) -> None:
        self.oauth = OAuthEvidence()
        self._subjects: dict[object, Subject] = {}
        self.revisions: set[str] = set()
        self._timeline: Timeline | None = None

    def add(self, key: object, subject: Subject) -> None:
        if len(self._subjects) < _MOST_KEPT and key not in self._subjects:
            self._subjects[key] = subject
            self._timeline = None

    @property
    def timeline(self) -> Timeline:
        if self._timeline is None:
            is_whole = len(self._subjects) < _MOST_KEPT
            self._timeline = Timeline(self._subjects.values(), self.oauth, is_whole)
            # Nothing ties a step to its client, so it could be held to another's revision.
            if len(self.revisions) > 1 and not self._timeline.scripted:
                self._timeline = Timeline((), self.oauth, is_whole)
        return self._timeline


@remember(
    on=(side_fetch(), http_response(statuses=(401, 403)), http_request(having="authorization"))
)
def note_oauth_step(subject: Subject, sign_ins: SignIns, oauth: OAuthEvidence) -> None:
    sign_ins.oauth = oauth
    sign_ins.revisions.add(subject.session.revision)
    if isinstance(subject, SideFetch) or subject.event.protects:
        sign_ins.add(subject, subject)
    elif isinstance(subject, HttpRequest) and (token := parameter(subject, "access_token")):
        sign_ins.add(token, subject)
