from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.clauses.asking import CALL, FORM, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_elicitation import BOTH, FORMS, URL, elicit
from tests.traces import ABSENT

COMPLETE = "notifications/elicitation/complete"
UNDECLARED = ["elicitation_mode_is_declared"]

variants(breaks("url_elicitation_is_whole"), elicit, URL | {"mode": ABSENT}, URL | {"url": ABSENT})

for expect, revisions in ((breaks, ["2025-11-25"]), (keeps, STATELESS_REVISIONS)):
    variants(
        expect("url_elicitation_is_whole", revisions=revisions),
        elicit,
        URL | {"elicitationId": ABSENT},
    )


def visit(t, url):
    elicit(t, URL | {"url": url})


variants(
    breaks("elicitation_url_is_valid"), visit, "/connect", "https://", "https://a b", "http://["
)
variants(keeps("elicitation_url_is_valid"), visit, "app://connect", "https://bücher.example/ü")


def requires(t, elicitations):
    t.open(client=BOTH).request("tools/call", CALL)
    return t.error(-32042, data={"elicitations": elicitations})


variants(
    breaks("elicitation_url_is_valid", revisions=["2025-11-25"]), requires, [URL | {"url": "here"}]
)
variants(keeps("elicitation_url_is_valid"), visit, "mailto:help@example.com")


@silent(
    "elicitation_url_is_valid", revisions=STATELESS_REVISIONS, also=["error_code_is_not_withdrawn"]
)
def error_of_an_earlier_revision_lists_no_elicitations(t):
    requires(t, [URL | {"url": "here"}])


variants(
    breaks("elicitation_url_has_no_credential"),
    visit,
    "https://me:pw@example.com",
    "https://example.com/?access_token=x",
)
variants(breaks("elicitation_url_is_https"), visit, "http://example.com/connect")
variants(silent("elicitation_url_is_https"), visit, "http://localhost:3000", "http://[::1]/")
variants(silent("elicitation_url_is_https"), visit, "http://app.internal/c", "app://example.com/c")


def url_mode_gets(t, code):
    elicit(t, URL, None, FORMS).client_error(code)


variants(keeps("undeclared_mode_is_refused", also=UNDECLARED), url_mode_gets, -32602)
variants(breaks("undeclared_mode_is_refused", also=UNDECLARED), url_mode_gets, -32601)
variants(
    breaks("undeclared_mode_is_refused", also=UNDECLARED),
    elicit,
    (URL, {"action": "accept"}, FORMS),
)
variants(
    silent("undeclared_mode_is_refused", also=[*UNDECLARED, "error_code_is_integer"]),
    url_mode_gets,
    "invalid",
)
variants(breaks("required_elicitations_are_listed"), requires, [], URL)


@keeps("required_elicitations_are_listed")
@keeps("required_elicitation_is_in_url_mode")
@keeps("completion_names_its_elicitation")
def required_and_completed(t):
    requires(t, [URL]).server_notify(COMPLETE, {"elicitationId": "e1"})


variants(
    breaks("required_elicitation_is_in_url_mode"), requires, [FORM], [URL | {"elicitationId": 1}]
)
variants(
    breaks("required_elicitation_is_in_url_mode", says='the mode "url"'),
    requires,
    [URL | {"mode": "form"}],
)


def completes(t, params):
    elicit(t, URL, {"action": "accept"}).server_notify(COMPLETE, params)


variants(keeps("completion_names_its_elicitation"), completes, {"elicitationId": "e1"})
variants(breaks("completion_names_its_elicitation"), completes, {"elicitationId": "e2"}, {})


@silent("completion_names_its_elicitation", http=True)
def completion_may_have_overtaken_its_elicitation(t):
    t.open(client=BOTH).request("tools/call", CALL).server_notify(COMPLETE, {"elicitationId": "e1"})
    t.server_request("elicitation/create", URL)


@breaks("completion_names_its_elicitation")
def nothing_overtakes_on_stdio(t):
    t.open(client=BOTH).request("tools/call", CALL).server_notify(COMPLETE, {"elicitationId": "e1"})


variants(
    breaks("completion_names_its_elicitation", says="has no string"),
    completes,
    {"elicitationId": 1},
)


@silent("completion_names_its_elicitation")
def elicitation_may_be_among_the_dropped_events(t):
    t.open(client=BOTH).server_notify(COMPLETE, {"elicitationId": "e1"}, lacks=["events"])


@breaks("completion_names_its_elicitation", http=True)
def no_open_call_can_bring_the_elicitation(t):
    t.open(client=BOTH).http_request("GET", {"accept": "text/event-stream"})
    t.server_notify(COMPLETE, {"elicitationId": "e1"}, exchange=t.exchange)


@silent("required_elicitation_is_in_url_mode", also=["required_elicitations_are_listed"])
def empty_list_is_one_fault(t):
    requires(t, [])


@silent("required_elicitations_are_listed")
def another_error_lists_no_elicitations(t):
    t.open(client=BOTH).request("tools/call", CALL).error(-32603, "Sign in first")


variants(
    breaks("elicitation_url_is_valid"),
    visit,
    "https://<your-host>/c",
    "https://{host}",
    "http://%s/",
)
variants(keeps("elicitation_url_is_valid"), visit, "https://my_app.example/{a}", "http://[::1]:80")
variants(
    breaks("elicitation_url_has_no_credential", says="seems"),
    visit,
    "https://example.com/?date_of_birth=1980-01-01",
    "https://example.com/?apiKey=x",
)
