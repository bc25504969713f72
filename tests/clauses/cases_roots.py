from tests.clauses.asking import ask, reply, variants
from tests.clauses.cases import breaks, keeps, silent

CHANGED = "notifications/roots/list_changed"


def list_roots(t, *uris, id="s1"):
    return reply(ask(t, "roots/list", id=id), {"roots": [{"uri": uri} for uri in uris]}, id=id)


def listing(t, uri):
    list_roots(t.open(), uri)


variants(keeps("root_is_a_file_uri"), listing, "file:///C:/work", "FILE://host/share")
variants(breaks("root_is_a_file_uri"), listing, "/home/me", "https://example.com/repo")
variants(keeps("roots_support_is_declared"), listing, "file:///a")


@breaks("roots_support_is_declared", also=["roots_capability_declared"])
def served_undeclared(t):
    list_roots(t.open(client={}))


def refused(t, code):
    ask(t.open(client={}), "roots/list").client_error(code)


for expect, code in ((keeps, -32601), (breaks, -32600)):
    variants(
        expect("unsupported_roots_are_not_found", also=["roots_capability_declared"]), refused, code
    )


@breaks("changed_roots_are_announced")
def changed_in_silence(t):
    return list_roots(list_roots(t.open(), "file:///a"), "file:///b", id="s2")


@keeps("changed_roots_are_announced")
def announced_first(t):
    list_roots(list_roots(t.open(), "file:///a").notify(CHANGED), "file:///b", id="s2")


@keeps("changed_roots_are_announced")
def announcement_trails_the_list(t):
    changed_in_silence(t).notify(CHANGED)


@silent("changed_roots_are_announced")
def only_the_order_changed(t):
    list_roots(list_roots(t.open(), "file:///a", "file:///b"), "file:///b", "file:///a", id="s2")


@silent("changed_roots_are_announced")
def recording_stops_at_the_new_list(t):
    ask(list_roots(t.open(), "file:///a"), "roots/list", id="s2").client_result(
        {"roots": []}, id="s2"
    )
