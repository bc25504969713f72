"""What every elicitation has, and the forms of form mode."""

import re
from collections.abc import Iterator
from typing import Final

from mcp_trace.checks.base.common import kind_of
from mcp_trace.checks.client.asks import Ask, Asking, asking, asks_in
from mcp_trace.checks.client.replies import Replying, replies_in, replying
from mcp_trace.checks.client.rounds import Rounds
from mcp_trace.checks.members import member_name
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Verdict, Verdicts, quote
from mcp_trace.protocol.names import ELICITATION
from mcp_trace.session.subjects import Json, as_object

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
_LISTS_SINCE: Final = "2025-11-25"


def mode_of(params: Json) -> str | None:
    """The mode that the server meant, even if it forgot to name it. None for an unknown one."""
    mode = params.get("mode")
    if mode is None:
        return "url" if "url" in params and _SCHEMA not in params else "form"
    return mode if mode in ("form", "url") else None


def asks_in_mode(subject: Asking, mode: str) -> Iterator[Ask]:
    return (ask for ask in asks_in(subject, ELICITATION) if mode_of(ask.params) == mode)


def has_member(ask: Ask, member: str, kind: type = str) -> Verdict:
    value = ask.params.get(member)
    if type(value) is kind:
        return OK
    if member not in ask.params:
        return ask.problem(f"The elicitation has no `{member}`.", member)
    text = f"The `{member}` of the elicitation is {kind_of(value)}, not {kind_of(kind())}."
    return ask.problem(text, member)


def _fields(ask: Ask) -> Iterator[tuple[str, Json]]:
    properties = as_object(as_object(ask.params.get(_SCHEMA)).get("properties"))
    return ((name, field) for name, field in properties.items() if type(field) is dict)


def _unknown_mode(ask: Ask) -> Verdict:
    return ask.problem(f'The mode {quote(ask.params["mode"])} is neither "form" nor "url".', "mode")


@check(on=asking(ELICITATION))
def elicitation_has_mode_and_message(subject: Asking) -> Verdicts:
    for ask in asks_in(subject, ELICITATION):
        mode = mode_of(ask.params)
        if mode != "url":
            yield has_member(ask, "message")
        if mode is None and _SCHEMA not in ask.params:
            yield _unknown_mode(ask)


@check(on=asking(ELICITATION))
def form_names_no_other_mode(subject: Asking) -> Verdicts:
    """This and the next stand apart, since the clause on each mode is broken too."""
    for ask in asks_in(subject, ELICITATION):
        if _SCHEMA in ask.params and (mode := mode_of(ask.params)) != "url":
            yield OK if mode else _unknown_mode(ask)


@check(on=asking(ELICITATION))
def url_elicitation_has_a_message(subject: Asking) -> Verdicts:
    return (has_member(ask, "message") for ask in asks_in_mode(subject, "url"))


@check(on=asking(ELICITATION))
def form_has_a_flat_schema(subject: Asking) -> Verdicts:
    for ask in asks_in_mode(subject, "form"):
        yield has_member(ask, _SCHEMA, dict)
        for name, field in _fields(ask):
            if "object" in (field.get("type"), as_object(field.get("items")).get("type")):
                text = f"The form field {quote(name)} holds objects, and a form must be flat."
                yield ask.problem(text, _SCHEMA, "properties", name)


@check(on=asking(ELICITATION))
def form_asks_for_no_secret(subject: Asking) -> Verdicts:
    for ask in asks_in_mode(subject, "form"):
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
            yield ask.problem(text, _SCHEMA, "properties", name, notice=not is_sure)


@check(on=asking(ELICITATION))
def form_has_no_link(subject: Asking) -> Verdicts:
    """A bare URL may be an example or a datum; the markup of a link is meant to be clicked."""
    for ask in asks_in_mode(subject, "form"):
        texts: list[tuple[tuple[str, ...], object]] = [(("message",), ask.params.get("message"))]
        for name, field in _fields(ask):
            path = (_SCHEMA, "properties", name)
            texts += [((*path, label), field.get(label)) for label in ("title", "description")]
        for steps, text in texts:
            if type(text) is not str:
                continue
            if re.search(r"""(\]\(|<a href=["'])https?://""", text):
                yield ask.problem(f"The form has a link in `{member_name(steps)}`.", *steps)
            else:
                yield OK


def _is_form_value(value: object, revision: str) -> bool:
    if type(value) is list:
        return revision >= _LISTS_SINCE and all(type(item) is str for item in value)
    return value is not None and type(value) is not dict


@check(on=replying(ELICITATION))
def accepted_form_fits_its_schema(subject: Replying, rounds: Rounds) -> Verdicts:
    from mcp_trace.protocol.schemas.fit import fitter

    revision = subject.session.revision
    for reply in replies_in(subject, ELICITATION, rounds):
        params, content = reply.ask.params if reply.ask else {}, reply.result.get("content", {})
        schema = params.get(_SCHEMA)
        if reply.result.get("action") != "accept" or mode_of(params) != "form":
            continue
        if type(schema) is not dict or type(content) is not dict:
            continue
        if not all(_is_form_value(value, revision) for value in content.values()):
            continue  # its shape is at fault
        compiled = fitter(schema, revision)
        misfit = compiled.check(content) if compiled else None
        if misfit is True or misfit is None:
            yield misfit
            continue
        path = ("content", *misfit.path)
        text = f"`{member_name(path)}` {misfit.words(quote)}"
        yield reply.problem(f"The accepted form does not fit the requested schema: {text}.", *path)
