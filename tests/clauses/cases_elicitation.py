from tests.clauses.asking import CALL, FILLED, FORM, ask, reply, variants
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
COMPLETE = "notifications/elicitation/complete"


def elicit(t, params, answer=None, client=BOTH):
    ask(t.open(client=client), "elicitation/create", params)
    return reply(t, answer) if answer else t


def form(**fields):
    return FORM | {"requestedSchema": {"type": "object", "properties": fields}}


def visit(t, url):
    elicit(t, URL | {"url": url})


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
@silent("accepted_form_fits_its_schema", revisions=["2025-11-25", "2026-07-28"])
def url_is_accepted(t):
    elicit(t, URL, {"action": "accept"})


UNASKED = ["elicitation_capability_declared"]
variants(breaks("elicitation_support_is_declared", also=UNASKED), elicit, (FORM, FILLED, {}))
variants(
    silent("elicitation_support_is_declared", also=UNASKED),
    elicit,
    (FORM, {"action": "decline"}, {}),
)
variants(breaks("elicitation_has_a_mode"), elicit, (FORM, None, {"elicitation": {"forms": {}}}))
variants(
    breaks("elicitation_mode_is_declared"),
    elicit,
    (URL, None, FORMS),
    (FORM, None, {"elicitation": {"url": {}}}),
)
variants(
    breaks("elicitation_has_mode_and_message"),
    elicit,
    FORM | {"message": ABSENT},
)
variants(
    breaks(
        "elicitation_has_mode_and_message", also=["request_has_its_shape", "result_has_its_shape"]
    ),
    elicit,
    {"mode": "voice", "message": "Say your name"},
)
variants(breaks("form_names_no_other_mode"), elicit, FORM | {"mode": "voice"})
variants(breaks("url_elicitation_has_a_message"), elicit, URL | {"message": ABSENT})
variants(
    breaks("form_has_a_flat_schema"),
    elicit,
    {"message": "Go on?"},
    form(address={"type": "object"}),
    form(people={"type": "array", "items": {"type": "object"}}),
)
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
variants(breaks("url_elicitation_is_whole"), elicit, URL | {"mode": ABSENT}, URL | {"url": ABSENT})
for expect, revision in ((breaks, "2025-11-25"), (keeps, "2026-07-28")):
    variants(
        expect("url_elicitation_is_whole", revisions=[revision]),
        elicit,
        URL | {"elicitationId": ABSENT},
    )
variants(
    breaks("elicitation_url_is_valid"), visit, "/connect", "https://", "https://a b", "http://["
)
variants(keeps("elicitation_url_is_valid"), visit, "app://connect", "https://bücher.example/ü")
variants(
    breaks("elicitation_url_has_no_credential"),
    visit,
    "https://me:pw@example.com",
    "https://example.com/?access_token=x",
)
variants(breaks("elicitation_url_is_https"), visit, "http://example.com/connect")
variants(silent("elicitation_url_is_https"), visit, "http://localhost:3000", "http://[::1]/")


def url_mode_gets(t, code):
    elicit(t, URL, None, FORMS).client_error(code)


UNDECLARED = ["elicitation_mode_is_declared"]
variants(keeps("undeclared_mode_is_refused", also=UNDECLARED), url_mode_gets, -32602)
variants(breaks("undeclared_mode_is_refused", also=UNDECLARED), url_mode_gets, -32601)
variants(
    breaks("undeclared_mode_is_refused", also=UNDECLARED),
    elicit,
    (URL, {"action": "accept"}, FORMS),
)


def requires(t, elicitations):
    t.open(client=BOTH).request("tools/call", CALL)
    return t.error(-32042, data={"elicitations": elicitations})


variants(breaks("required_elicitations_are_listed"), requires, [], URL)
variants(
    breaks("required_elicitation_is_in_url_mode"), requires, [FORM], [URL | {"elicitationId": 1}]
)
variants(
    breaks("elicitation_url_is_valid", revisions=["2025-11-25"]), requires, [URL | {"url": "here"}]
)


@keeps("required_elicitations_are_listed")
@keeps("required_elicitation_is_in_url_mode")
@keeps("completion_names_its_elicitation")
def required_and_completed(t):
    requires(t, [URL]).server_notify(COMPLETE, {"elicitationId": "e1"})


def completes(t, params):
    elicit(t, URL, {"action": "accept"}).server_notify(COMPLETE, params)


variants(keeps("completion_names_its_elicitation"), completes, {"elicitationId": "e1"})
variants(breaks("completion_names_its_elicitation"), completes, {"elicitationId": "e2"}, {})
