"""Traces on either side of the guards in the checks on lists, prompts, resources and caching."""

from mcp_trace.revisions import LEGACY, MODERN
from tests.clauses.asking import need, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_pagination import invent, page
from tests.clauses.cases_prompts import REVIEW, SERVED, complete, get, listed
from tests.clauses.cases_resources import GONE, prompts, read, resources, templates
from tests.clauses.cases_subscriptions import acknowledge, deliver, finish, listen
from tests.traces import ABSENT

ANNOUNCED = "prompt_changes_are_announced"
PROMPTS = {"promptsListChanged": True}
BAD_PROMPT, BAD_COMPLETION = (
    "bad_prompt_request_gets_invalid_params",
    "bad_completion_request_gets_its_code",
)


def subscribed(t):
    return acknowledge(listen(t.open(), PROMPTS), PROMPTS) if t.modern else t.open()


def change(t):
    return prompts(prompts(t, "a"), "a", "b").close("client")


@breaks("result_has_caching_hints", says="result has no `ttlMs`.")
def scope_without_a_lifetime(t):
    page(t.open(), ttlMs=ABSENT)


@breaks("result_has_caching_hints", says="result has no `cacheScope`.")
def lifetime_without_a_scope(t):
    page(t.open(), cacheScope=ABSENT)


@silent("declared_prompts_are_listed")
def listing_fails_for_another_reason(t):
    t.open().request("prompts/list").error(-32603)


@silent("declared_prompts_are_listed")
def deliberately_faulty_listing_is_refused(t):
    t.open().request("prompts/list", deliberate=True).error(-32601)


@silent("declared_capability_is_served", revisions=LEGACY)
def subscription_refused_for_its_parameter(t):
    t.open().request("resources/subscribe", {"uri": GONE}).error(-32601, "Unknown resource")
    t.request("resources/subscribe", {"uri": GONE}, deliberate=True).error(-32601)


@silent(ANNOUNCED, revisions=LEGACY)
def change_where_no_announcement_was_promised(t):
    change(t.open({"prompts": {}}))


@silent(ANNOUNCED, http=True, revisions=LEGACY[1:])
def change_with_no_stream_to_announce_it_on(t):
    change(t.open())


@silent(ANNOUNCED)
def same_list_in_another_order(t):
    prompts(prompts(subscribed(t), "a", "b"), "b", "a").close("client")


@silent(ANNOUNCED)
def pages_differ_from_the_whole_list(t):
    prompts(subscribed(t), "a", "b")
    t.call("prompts/list", None, {"prompts": [{"name": "a"}], "nextCursor": "2"})
    t.call("prompts/list", {"cursor": "2"}, {"prompts": [{"name": "b"}]}).close("client")


@keeps(ANNOUNCED)
def announcement_comes_before_the_new_list(t):
    deliver(prompts(subscribed(t), "a"), "prompts/list_changed", "sub" if t.modern else None)
    prompts(t, "a", "b").close("client")


@silent(ANNOUNCED, revisions=[MODERN])
def only_tools_were_subscribed_to(t):
    change(acknowledge(listen(t.open())))


@silent(ANNOUNCED, revisions=[MODERN])
def change_may_be_older_than_the_subscription(t):
    acknowledge(listen(prompts(t.open(), "a"), PROMPTS), PROMPTS)
    prompts(t, "a", "b").close("client")


@silent(ANNOUNCED, revisions=[MODERN])
def subscription_was_cancelled_before_the_change(t):
    change(subscribed(t).notify("notifications/cancelled", {"requestId": "sub"}))


@silent(ANNOUNCED, revisions=[MODERN])
def subscription_had_ended_before_the_change(t):
    change(finish(subscribed(t)))


@silent("cursor_was_issued", http=True, revisions=LEGACY[1:])
def cursor_may_be_older_than_a_sessionless_recording(t):
    page(t.open(session_id=None), "from-before")


@breaks("cursor_was_issued", http=True, revisions=LEGACY[1:])
def cursor_is_made_up_within_a_session(t):
    invent(t.open()).error(-32602)


@silent("invalid_cursor_is_refused")
def empty_cursor_may_mean_the_first_page(t):
    t.open().request("tools/list", {"cursor": ""}, deliberate=True).result({"tools": []})


@silent("invalid_cursor_is_refused")
def request_with_a_bad_cursor_is_cancelled(t):
    invent(t.open(), id="a", deliberate=True).notify("notifications/cancelled", {"requestId": "a"})
    t.error(-32603)


@silent("invalid_cursor_is_refused", http=True)
def gateway_refuses_before_the_cursor_is_read(t):
    invent(t.open(), deliberate=True).error(-32603, status=503)


@breaks("invalid_cursor_is_refused", http=True, says="-32603")
def bad_cursor_is_an_internal_error_over_http(t):
    invent(t.open(), deliberate=True).error(-32603)


@silent(BAD_PROMPT)
def unlisted_prompt_is_served(t):
    get(listed(t), "hidden").result(SERVED)


@silent(BAD_PROMPT)
def deliberate_request_is_served_with_no_list_to_hold_it_to(t):
    t.open().request("prompts/get", {"name": "guess"}, deliberate=True).result(SERVED)


@silent(BAD_PROMPT)
def failing_prompt_may_be_on_a_later_page(t):
    t.open().call("prompts/list", result={"prompts": [REVIEW], "nextCursor": "2"})
    get(t, "later").error(-32603)


@breaks(BAD_PROMPT, says="unknown prompt")
def made_up_prompt_is_an_internal_error(t):
    t.open().request("prompts/get", {"name": "made-up"}, deliberate=True).error(-32603)


@breaks(BAD_PROMPT, says="-32601")
def unknown_prompt_is_called_an_unknown_method(t):
    get(t.open(), "nope").error(-32601, "Unknown prompt: nope")


@breaks(BAD_PROMPT, says="without a required argument")
def server_says_that_an_argument_is_missing(t):
    get(t.open()).error(-32603, "Missing required arguments: diff")


@silent("prompt_arguments_are_validated", revisions=[MODERN])
def missing_argument_is_asked_for_and_then_given(t):
    need(get(listed(t)), requestState="opaque")
    t.call("prompts/get", {"name": "review", "arguments": {}, "requestState": "opaque"}, SERVED)


@breaks(BAD_COMPLETION, says="no `argument`")
def completion_with_no_argument_is_an_internal_error(t):
    ref = {"type": "ref/prompt", "name": "review"}
    t.open().request("completion/complete", {"ref": ref}, deliberate=True).error(-32603)


@silent(BAD_COMPLETION)
def completions_are_not_offered_and_the_parameters_are_bad_too(t):
    complete(t.open({"prompts": {}}), "nope", deliberate=True).error(-32602)


@silent("missing_resource_gets_not_found")
@silent("missing_resource_gets_invalid_params")
def resources_that_exist_fail_inside(t):
    templates(resources(t.open(), "note://a"), "row://{id}")
    for uri in ("note://a", "row://7"):
        read(t, uri, deliberate=True).error(-32603)
    read(t, "file:///locked").error(-32603, "Permission denied")


@breaks("missing_resource_gets_not_found", says="-32603")
@breaks("missing_resource_gets_invalid_params", says="-32603")
def made_up_resource_fits_no_template(t):
    read(templates(t.open(), "row://{id}"), deliberate=True).error(-32603)


@keeps("missing_resource_gets_not_found")
def code_alone_says_that_it_is_missing(t):
    read(t.open()).error(-32002)


@silent("resource_uri_is_well_formed")
def odd_uri_of_the_client_is_echoed(t):
    text = {"uri": "note://a b", "text": "a"}
    read(t.open(), text["uri"]).result({"contents": [text, text]})


@breaks("resource_uri_is_well_formed")
def read_answers_under_an_odd_uri_of_its_own(t):
    read(t.open()).result({"contents": [{"uri": "note://a b", "text": "a"}]})


def offered(t, uri):
    (templates if "{" in uri else resources)(t.open(), uri)


WELL_FORMED = "resource_uri_is_well_formed"
variants(keeps(WELL_FORMED), offered, "note://a#b", "urn:isbn:x:y", "db://host:1{/table}")
variants(breaks(WELL_FORMED), offered, "note://a#b#c", "db://:users", "plain")
variants(silent(WELL_FORMED), offered, "db{version}://a")
