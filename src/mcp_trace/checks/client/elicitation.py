"""The members that every elicitation needs, and the rules for form mode."""

import re
from collections.abc import Iterator
from typing import Final

from mcp_trace.checks.client.problems import request_problem, response_problem
from mcp_trace.checks.members import kind_of, member_name
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Verdict, Verdicts, quote
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.names import ELICITATION
from mcp_trace.protocol.revisions import Traits
from mcp_trace.protocol.schemas.fit import fitter
from mcp_trace.session.state.input_requests import Asking, InputRequest, asking, input_requests_in
from mcp_trace.session.state.input_responses import Replying, input_responses_in, replying
from mcp_trace.session.state.rounds import Rounds

_SCHEMA: Final = "requestedSchema"
_SECRETS: Final = (
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "apitoken",
    "accesstoken",
    "authtoken",
    "bearertoken",
    "refreshtoken",
    "clientsecret",
    "secretkey",
    "privatekey",
    "creditcardnumber",
    "cvv",
    "cvc",
)


def mode_of(params: Json) -> str | None:
    """The mode that the server meant, even if it forgot to name it. None for an unknown one."""
    mode = params.get("mode")
    if mode is None:
        return "url" if "url" in params and _SCHEMA not in params else "form"
    return mode if mode in ("form", "url") else None


def elicitations_in_mode(subject: Asking, mode: str) -> Iterator[InputRequest]:
    return (ask for ask in input_requests_in(subject, ELICITATION) if mode_of(ask.params) == mode)


def has_member(ask: InputRequest, member: str, kind: type = str) -> Verdict:
    value = ask.params.get(member)
    if type(value) is kind:
        return OK
    if member not in ask.params:
        return request_problem(ask, f"The elicitation has no `{member}`.", member)
    text = f"The `{member}` of the elicitation is {kind_of(value)}, not {kind_of(kind())}."
    return request_problem(ask, text, member)


def _fields(ask: InputRequest) -> Iterator[tuple[str, Json]]:
    properties = as_object(as_object(ask.params.get(_SCHEMA)).get("properties"))
    return ((name, field) for name, field in properties.items() if type(field) is dict)


def _unknown_mode(ask: InputRequest) -> Verdict:
    return request_problem(
        ask, f'The mode {quote(ask.params["mode"])} is neither "form" nor "url".', "mode"
    )


@check(on=asking(ELICITATION))
def elicitation_has_mode_and_message(subject: Asking) -> Verdicts:
    for ask in input_requests_in(subject, ELICITATION):
        mode = mode_of(ask.params)
        if mode != "url":
            yield has_member(ask, "message")
        if mode is None and _SCHEMA not in ask.params:
            yield _unknown_mode(ask)


@check(on=asking(ELICITATION))
def form_names_no_other_mode(subject: Asking) -> Verdicts:
    """This check and the next are separate, because each mode has a clause of its own."""
    for ask in input_requests_in(subject, ELICITATION):
        if _SCHEMA in ask.params and (mode := mode_of(ask.params)) != "url":
            yield OK if mode else _unknown_mode(ask)


@check(on=asking(ELICITATION))
def url_elicitation_has_a_message(subject: Asking) -> Verdicts:
    return (has_member(ask, "message") for ask in elicitations_in_mode(subject, "url"))


@check(on=asking(ELICITATION))
def form_has_a_flat_schema(subject: Asking) -> Verdicts:
    for ask in elicitations_in_mode(subject, "form"):
        yield has_member(ask, _SCHEMA, dict)
        for name, field in _fields(ask):
            if "object" in (field.get("type"), as_object(field.get("items")).get("type")):
                text = f"The form field {quote(name)} holds objects, and a form must be flat."
                yield request_problem(ask, text, _SCHEMA, "properties", name)


@check(on=asking(ELICITATION))
def form_asks_for_no_secret(subject: Asking) -> Verdicts:
    for ask in elicitations_in_mode(subject, "form"):
        for name, field in _fields(ask):
            letters = re.sub("[^a-z]", "", name.lower())
            is_free_text = field.get("type") == "string" and not field.keys() & {"enum", "oneOf"}
            if not is_free_text or not letters.endswith(_SECRETS):
                yield OK
                continue
            # A longer name, such as `which_api_key`, may only refer to a secret.
            is_sure = letters in _SECRETS
            how = "asks" if is_sure else "seems to ask"
            text = f"The form field {quote(name)} {how} for a secret, which the client would see."
            yield request_problem(ask, text, _SCHEMA, "properties", name, notice=not is_sure)


@check(on=asking(ELICITATION))
def form_has_no_link(subject: Asking) -> Verdicts:
    """Only link markup counts, because a bare URL may be an example or a value."""
    for ask in elicitations_in_mode(subject, "form"):
        texts: list[tuple[tuple[str, ...], object]] = [(("message",), ask.params.get("message"))]
        for name, field in _fields(ask):
            path = (_SCHEMA, "properties", name)
            texts += [((*path, label), field.get(label)) for label in ("title", "description")]
        for steps, text in texts:
            if type(text) is not str:
                continue
            if re.search(r"""(\]\(|<a href=["'])https?://""", text):
                yield request_problem(
                    ask, f"The form has a link in `{member_name(steps)}`.", *steps
                )
            else:
                yield OK


def _is_form_value(value: object, traits: Traits) -> bool:
    if type(value) is list:
        return traits.has_multi_select_forms and all(type(item) is str for item in value)
    return value is not None and type(value) is not dict


@check(on=replying(ELICITATION))
def accepted_form_fits_its_schema(subject: Replying, rounds: Rounds) -> Verdicts:
    traits = subject.session.traits
    for reply in input_responses_in(subject, ELICITATION, rounds):
        params, content = reply.ask.params if reply.ask else {}, reply.result.get("content", {})
        schema = params.get(_SCHEMA)
        if reply.result.get("action") != "accept" or mode_of(params) != "form":
            continue
        if type(schema) is not dict or type(content) is not dict:
            continue
        if not all(_is_form_value(value, traits) for value in content.values()):
            continue  # The shape checks report a wrong type.
        compiled = fitter(schema, traits.rules_of)
        misfits = compiled.all_misfits(content) if compiled else None
        if misfits == []:
            yield OK
        for misfit in misfits or ():
            path = ("content", *misfit.path)
            text = f"`{member_name(path)}` {misfit.words(quote)}"
            yield response_problem(
                reply, f"The accepted form does not fit the requested schema: {text}.", *path
            )
