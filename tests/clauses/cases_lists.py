from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import timed, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_resources import GONE, resources
from tests.clauses.cases_subscriptions import acknowledge, deliver, finish, listen

ANNOUNCED = "prompt_changes_are_announced"
PROMPTS = {"promptsListChanged": True}


def prompts(t, *names):
    return t.call("prompts/list", result={"prompts": [{"name": name} for name in names]})


def list_cases(feature, listing):
    served, announced = f"declared_{feature}_are_listed", f"{feature[:-1]}_changes_are_announced"

    @breaks(served)
    def declared_but_unknown(t):
        t.open().request(f"{feature}/list").error(-32601)

    @keeps(served)
    def empty_list(t):
        listing(t.open())

    @silent(served)
    def never_discovered(t):
        t.request(f"{feature}/list").error(-32601)

    def change(t):
        t.open()
        if t.stateless:
            wanted = {f"{feature}ListChanged": True}
            acknowledge(listen(t, wanted), wanted)
        return listing(listing(t, "note:a"), "note:a", "note:b")

    @breaks(announced)
    def silent_change(t):
        change(t).close(by="client")

    @keeps(announced)
    def late_announcement(t):
        deliver(change(t), f"{feature}/list_changed", "sub" if t.stateless else None)

    @silent(announced)
    def recording_stops_at_the_change(t):
        change(t)

    @silent(announced, revisions=STATELESS_REVISIONS)
    def nobody_subscribed(t):
        listing(listing(t.open()), "note:a").close(by="client")


list_cases("resources", resources)
list_cases("prompts", prompts)


def subscribed(t):
    return acknowledge(listen(t.open(), PROMPTS), PROMPTS) if t.stateless else t.open()


def change(t):
    return prompts(prompts(t, "a"), "a", "b").close("client")


@silent("declared_prompts_are_listed")
def listing_fails_for_another_reason(t):
    t.open().request("prompts/list").error(-32603)


@silent("declared_prompts_are_listed")
def deliberately_faulty_listing_is_refused(t):
    t.open().request("prompts/list", deliberate=True).error(-32601)


@silent("declared_capability_is_served", revisions=HANDSHAKE_REVISIONS)
def subscription_refused_for_its_parameter(t):
    t.open().request("resources/subscribe", {"uri": GONE}).error(-32601, "Unknown resource")
    t.request("resources/subscribe", {"uri": GONE}, deliberate=True).error(-32601)


@silent(ANNOUNCED, revisions=HANDSHAKE_REVISIONS)
def change_where_no_announcement_was_promised(t):
    change(t.open({"prompts": {}}))


@silent(ANNOUNCED, http=True, revisions=HANDSHAKE_REVISIONS[1:])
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
    deliver(prompts(subscribed(t), "a"), "prompts/list_changed", "sub" if t.stateless else None)
    prompts(t, "a", "b").close("client")


@silent(ANNOUNCED, revisions=STATELESS_REVISIONS)
def only_tools_were_subscribed_to(t):
    change(acknowledge(listen(t.open())))


@silent(ANNOUNCED, revisions=STATELESS_REVISIONS)
def change_may_be_older_than_the_subscription(t):
    acknowledge(listen(prompts(t.open(), "a"), PROMPTS), PROMPTS)
    prompts(t, "a", "b").close("client")


@silent(ANNOUNCED, revisions=STATELESS_REVISIONS)
def subscription_was_cancelled_before_the_change(t):
    change(subscribed(t).notify("notifications/cancelled", {"requestId": "sub"}))


@silent(ANNOUNCED, revisions=STATELESS_REVISIONS)
def subscription_had_ended_before_the_change(t):
    change(finish(subscribed(t)))


@silent(ANNOUNCED, revisions=HANDSHAKE_REVISIONS)
def change_may_be_older_than_the_end_of_the_handshake(t):
    t.open().events.pop()
    prompts(t, "a").notify("notifications/initialized")
    prompts(t, "a", "b").close("client")


@silent(ANNOUNCED)
def announcement_with_no_change_in_sight(t):
    deliver(prompts(subscribed(t), "a"), "prompts/list_changed", "sub" if t.stateless else None)


def changes_over_http(t, seconds=10, **headers):
    t.open()
    if t.stateless:
        acknowledge(listen(t, PROMPTS), PROMPTS)
    else:
        t.http_request("GET", {"accept": "text/event-stream"})
        t.http_response(media="text/event-stream")
    stream = t.exchange
    for names in ("a", "ab"):
        t.request("prompts/list", headers=headers).result({"prompts": [{"name": n} for n in names]})
    timed(t.close("client", exchange=stream), seconds)


variants(breaks(ANNOUNCED, http=True, revisions=REVISIONS[1:]), changes_over_http, 10)
variants(silent(ANNOUNCED, http=True, revisions=REVISIONS[1:]), changes_over_http, 0.1)


@silent(ANNOUNCED, http=True, revisions=STATELESS_REVISIONS)
def private_lists_may_belong_to_two_users(t):
    changes_over_http(t, authorization="Bearer [masked]")


@breaks(ANNOUNCED, says='"c" appeared')
def change_on_the_second_page(t):
    subscribed(t)
    for last in ("b", "bc"):
        t.call("prompts/list", None, {"prompts": [{"name": "a"}], "nextCursor": "2"})
        t.call("prompts/list", {"cursor": "2"}, {"prompts": [{"name": name} for name in last]})
    t.close("client")


def is_announced_after(t, seconds, names):
    prompts(prompts(subscribed(t), "a"), "a", "b")
    prompts(deliver(t, "prompts/list_changed", "sub" if t.stateless else None), *names)
    timed(t, seconds)


variants(breaks(ANNOUNCED, says='"b" appeared'), is_announced_after, (600, "abc"))
variants(keeps(ANNOUNCED), is_announced_after, (600, "ab"), (3, "abc"))
