from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.clauses.asking import (
    CALL,
    DONE,
    FILLED,
    FORM,
    NOVEMBER,
    SCHEMA,
    ask,
    reply,
    variants,
)
from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT

BOTH = {"elicitation": {"form": {}, "url": {}}}
FORMS = {"elicitation": {}}
URL = {
    "mode": "url",
    "message": "Sign in",
    "url": "https://example.com/c?x=1",
    "elicitationId": "e1",
}
UNASKED = ["elicitation_capability_declared"]
FITS = "accepted_form_fits_its_schema"
WITH_LISTS = (*NOVEMBER, *STATELESS_REVISIONS)


def elicit(t, params, answer=None, client=BOTH):
    ask(t.open(client=client), "elicitation/create", params)
    return reply(t, answer) if answer else t


def form(**fields):
    return FORM | {"requestedSchema": {"type": "object", "properties": fields}}


@keeps("elicitation_support_is_declared")
@keeps("elicitation_has_a_mode")
@keeps("elicitation_mode_is_declared")
@keeps("elicitation_has_mode_and_message")
@keeps("form_has_a_flat_schema")
@keeps("form_names_no_other_mode")
@keeps("form_asks_for_no_secret")
@keeps("form_has_no_link")
@keeps("accepted_form_fits_its_schema")
def form_is_filled_in(t):
    elicit(t, FORM, FILLED, FORMS)


@keeps("elicitation_mode_is_declared")
@keeps("url_elicitation_is_whole")
@keeps("url_elicitation_has_a_message")
@keeps("elicitation_url_is_valid")
@keeps("elicitation_url_has_no_credential")
@keeps("elicitation_url_is_https")
@silent("accepted_form_fits_its_schema", revisions=["2025-11-25", *STATELESS_REVISIONS])
def url_is_accepted(t):
    elicit(t, URL, {"action": "accept"})


variants(breaks("elicitation_support_is_declared", also=UNASKED), elicit, (FORM, FILLED, {}))
variants(
    silent("elicitation_support_is_declared", also=UNASKED),
    elicit,
    (FORM, {"action": "decline"}, {}),
)
variants(breaks("elicitation_has_a_mode"), elicit, (FORM, None, {"elicitation": {"forms": {}}}))


@silent("elicitation_has_a_mode")
def client_without_elicitation(t):
    t.open(client={})


variants(
    breaks("elicitation_mode_is_declared"),
    elicit,
    (URL, None, FORMS),
    (FORM, None, {"elicitation": {"url": {}}}),
)


@silent("elicitation_mode_is_declared", also=UNASKED)
def undeclared_elicitation_is_one_fault(t):
    elicit(t, URL, None, {})


@breaks("elicitation_mode_is_declared", also=["elicitation_has_a_mode"])
def url_mode_is_never_implied(t):
    elicit(t, URL, None, {"elicitation": {"forms": {}}})


@silent("elicitation_mode_is_declared", also=["elicitation_has_a_mode"])
def client_that_names_no_mode_may_mean_forms(t):
    elicit(t, FORM, None, {"elicitation": {"applyDefaults": True}})


variants(
    breaks(
        "elicitation_has_mode_and_message",
        also={"request_has_its_shape": NOVEMBER, "result_has_its_shape": STATELESS_REVISIONS},
    ),
    elicit,
    {"mode": "voice", "message": "Say your name"},
)
variants(
    breaks("elicitation_has_mode_and_message", says="has no `message`"),
    elicit,
    {"requestedSchema": SCHEMA},
)
variants(
    breaks("elicitation_has_mode_and_message", says="not a string"), elicit, FORM | {"message": 7}
)


@silent("elicitation_has_mode_and_message", revisions=NOVEMBER)
def input_requests_mean_nothing_before_their_revision(t):
    asked = {
        "resultType": "input_required",
        "inputRequests": {"who": {"method": "elicitation/create"}},
    }
    t.open().call("tools/call", CALL, DONE | asked)


@silent("elicitation_has_mode_and_message", revisions=STATELESS_REVISIONS)
def finished_result_asks_for_nothing(t):
    t.call("tools/call", CALL, DONE | {"inputRequests": {"who": {"method": "elicitation/create"}}})


variants(breaks("form_names_no_other_mode"), elicit, FORM | {"mode": "voice"})


@silent("form_names_no_other_mode")
@silent(FITS, revisions=WITH_LISTS)
def url_mode_with_a_stray_schema_is_still_no_form(t):
    elicit(t, URL | {"requestedSchema": SCHEMA}, {"action": "accept"})


variants(breaks("url_elicitation_has_a_message"), elicit, URL | {"message": ABSENT})
variants(
    breaks("form_has_a_flat_schema"),
    elicit,
    {"message": "Go on?"},
    form(address={"type": "object"}),
    form(people={"type": "array", "items": {"type": "object"}}),
)


@keeps("form_has_a_flat_schema")
def form_with_a_stray_url_is_still_a_form(t):
    elicit(t, FORM | {"url": "https://example.com"})


variants(
    breaks("form_asks_for_no_secret", says="asks for"), elicit, form(API_KEY={"type": "string"})
)
variants(
    breaks("form_asks_for_no_secret", says="seems"), elicit, form(dbPassword={"type": "string"})
)
variants(
    keeps("form_asks_for_no_secret"),
    elicit,
    form(
        password={"type": "boolean"},
        api_key={"type": "string", "enum": ["test", "live"]},
        api_key_name={"type": "string"},
    ),
)
variants(breaks("form_has_no_link"), elicit, FORM | {"message": "See [this](https://example.com)"})
variants(keeps("form_has_no_link"), elicit, FORM | {"message": "Fetch https://example.com?"})
variants(
    breaks("accepted_form_fits_its_schema"),
    elicit,
    (FORM, {"action": "accept"}),
    (form(age={"type": "integer"}), {"action": "accept", "content": {"age": "36"}}),
)
variants(
    keeps("accepted_form_fits_its_schema"),
    elicit,
    (form(age={"type": "integer"}), {"action": "accept", "content": {"age": 36.0}}),
)
variants(silent("accepted_form_fits_its_schema"), elicit, (FORM, {"action": "cancel"}))


def picks(t, colours):
    field = {"type": "array", "items": {"type": "string", "enum": ["red", "blue"]}}
    elicit(t, form(colours=field), {"action": "accept", "content": {"colours": colours}})


variants(keeps(FITS, revisions=WITH_LISTS), picks, ["red"])
variants(breaks(FITS, revisions=WITH_LISTS), picks, ["green"])


def fills(t, name):
    elicit(t, FORM, {"action": "accept", "content": {"name": name}})


variants(
    silent(FITS, revisions=NOVEMBER, also=["result_has_its_shape"]), fills, None, {"a": 1}, [1]
)
variants(silent(FITS, revisions=["2025-06-18"], also=["result_has_its_shape"]), fills, ["Ada"])


@silent(FITS)
def form_has_a_schema_that_is_not_valid(t):
    elicit(t, form(name={"type": "string", "minLength": -1}), FILLED)


@silent("form_has_no_link", revisions=WITH_LISTS)
@silent("form_asks_for_no_secret", revisions=WITH_LISTS)
@silent("form_has_a_flat_schema", revisions=WITH_LISTS)
def url_mode_may_link_and_ask_for_a_secret(t):
    elicit(t, URL | {"message": "Enter your password [here](https://example.com/c)."})


@silent("url_elicitation_has_a_message")
@silent("url_elicitation_is_whole")
@silent("elicitation_url_has_no_credential")
def url_in_a_form_is_not_opened(t):
    elicit(t, FORM | {"url": "https://example.com/?access_token=a"})


@breaks("elicitation_has_a_mode", revisions=STATELESS_REVISIONS)
def first_request_is_a_call(t):
    t.client_capabilities = {"elicitation": {"forms": {}}}
    t.request("tools/call", CALL)


def refuses_a_form(t, message, params=FORM):
    elicit(t, params).client_error(-32602, message)


IS_A_FORM = "elicitation_without_a_mode_is_a_form"
variants(breaks(IS_A_FORM), refuses_a_form, "Unknown elicitation mode: None", "`mode` is required")
variants(keeps(IS_A_FORM), elicit, (FORM, FILLED))
variants(
    silent(IS_A_FORM),
    refuses_a_form,
    "Cannot show a form in headless mode",
    "No user in headless mode",
    ("Invalid mode", FORM | {"mode": "form"}),
)
