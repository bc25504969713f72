from mcp_trace.protocol import strict_json
from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from mcp_trace.trace.events import LACKS_EVENTS
from tests.clauses.asking import CALL, DONE, FILLED, FORM, SAMPLE, ask, need, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_elicitation import FITS, form
from tests.traces import ABSENT, INFO, META

UNFINISHED = {"resultType": "input_required", "_meta": {f"{META}serverInfo": INFO}}
WHO = {"who": {"method": "elicitation/create", "params": FORM}}
ANSWER = {"who": FILLED}
LISTED = "missing_capabilities_are_listed"
WHERE = {"where": {"roots": []}}
OTHER = {"name": "other"}
ROOTS = {"where": {"method": "roots/list"}}


def first(t, state="one", asked=WHO, call=CALL, id=None):
    return need(t.request("tools/call", call, id=id), inputRequests=asked, requestState=state)


def retry(t, state="one", responses=ANSWER, call=CALL, **members):
    params = call | {"requestState": state, "inputResponses": responses}
    return t.request("tools/call", params, **members)


def asked_of(t, client, method, params):
    ask(t.open(client=client), method, params)


for feature, method, params in (
    ("sampling", "sampling/createMessage", SAMPLE),
    ("elicitation", "elicitation/create", FORM),
    ("roots", "roots/list", None),
):
    name = f"{feature}_capability_declared"
    for http in (False, True):
        variants(
            breaks(name, revisions=STATELESS_REVISIONS, http=http), asked_of, ({}, method, params)
        )
    variants(keeps(name, revisions=STATELESS_REVISIONS), asked_of, ({feature: {}}, method, params))


@keeps("input_is_required_only_where_supported")
@keeps("input_required_result_is_not_empty")
@keeps("input_request_is_of_a_known_kind")
@keeps("request_state_is_echoed")
@keeps("request_state_is_returned")
@keeps("retry_has_a_new_id")
@keeps("retry_has_a_new_id", http=True)
@keeps("retry_has_the_requested_inputs")
@keeps("round_stays_with_its_request")
def two_rounds(t):
    need(retry(first(t)), requestState="two")
    retry(t, "two", ABSENT).result(DONE)


@breaks("input_is_required_only_where_supported")
def listing_needs_input(t):
    need(t.request("tools/list"), inputRequests=WHO)
    t.call("tools/list", {"inputResponses": ANSWER}, {"tools": []})


@silent("input_is_required_only_where_supported")
def method_of_an_extension_needs_input(t):
    need(t.request("com.example/run"), inputRequests=WHO)


@breaks("input_required_result_is_not_empty")
def needs_nothing(t):
    first(t, ABSENT, ABSENT)


def asks_for(t, entry):
    retry(first(t, asked={"x": entry}), responses=ABSENT)


variants(
    breaks("input_request_is_of_a_known_kind"),
    asks_for,
    {"method": []},
    FORM,
)


@breaks("input_request_is_of_a_known_kind", says="has no method")
def input_request_without_a_method(t):
    need(t.request("tools/call", CALL), inputRequests={"who": {"params": FORM}})


@silent("input_request_is_of_a_known_kind")
def finished_result_has_a_member_of_that_name(t):
    t.call("tools/call", CALL, DONE | {"inputRequests": {"who": FILLED}})


variants(breaks("input_request_is_of_a_known_kind", says="is a string"), asks_for, "roots/list")
variants(breaks("input_request_is_of_a_known_kind", says='"ping"'), asks_for, {"method": "ping"})


def refuses_with(t, data):
    t.request("tools/call", CALL).error(-32021, data=data)


variants(keeps(LISTED), refuses_with, {"requiredCapabilities": {"sampling": {"tools": {}}}})
variants(breaks(LISTED, says="has no"), refuses_with, ABSENT)
variants(breaks(LISTED, says="an array"), refuses_with, {"requiredCapabilities": ["roots"]})
variants(breaks(LISTED, says="names nothing"), refuses_with, {"requiredCapabilities": {}})


@silent(FITS, revisions=STATELESS_REVISIONS)
def answer_may_be_for_either_of_two_forms(t):
    age = form(name={"type": "integer"})
    first(first(t), asked={"who": {"method": "elicitation/create", "params": age}})
    retry(t).result(DONE)


@breaks(FITS, revisions=STATELESS_REVISIONS)
def keys_tell_which_of_two_rounds_is_answered(t):
    first(first(t), asked=ROOTS)
    retry(t, responses={"who": {"action": "accept", "content": {"name": 7}}})


def answers_an_unrecorded_call(t, members):
    t.open().server({"jsonrpc": "2.0", "id": "earlier", "result": UNFINISHED | members})
    t.events[0]["lacks"] = [LACKS_EVENTS]


variants(
    keeps("form_has_a_flat_schema", revisions=STATELESS_REVISIONS),
    answers_an_unrecorded_call,
    {"inputRequests": WHO},
)
variants(breaks("input_required_result_is_not_empty"), answers_an_unrecorded_call, {})
variants(
    breaks("input_request_is_of_a_known_kind"),
    answers_an_unrecorded_call,
    {"inputRequests": {"x": {"method": "ping"}}},
)


@silent("input_required_result_is_not_empty")
def complete_result_asks_for_nothing(t):
    t.call("tools/call", CALL, DONE)


@silent("missing_capabilities_are_listed")
def another_error_lists_no_capabilities(t):
    t.request("tools/call", CALL).error(-32603, "The client lacks a capability")


def asks_under(t, *keys):
    members = ", ".join(f'"{key}": {{"method": "roots/list"}}' for key in keys)
    asked = strict_json.decode(f"{{{members}}}".encode())
    need(t.open().request("tools/call", CALL), inputRequests=asked, requestState="opaque")


variants(breaks("input_request_keys_are_unique", says='"a"'), asks_under, ("a", "b", "a"))
variants(keeps("input_request_keys_are_unique"), asks_under, ("a", "A"))
variants(silent("input_request_keys_are_unique"), asks_under, ())
