from mcp_trace.revisions import MODERN
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_subscriptions import acknowledge, deliver, listen

GONE = "note://gone"


def resources(t, *uris):
    return t.call("resources/list", result={"resources": [{"uri": u, "name": "n"} for u in uris]})


def templates(t, *patterns):
    listed = [{"uriTemplate": pattern, "name": "n"} for pattern in patterns]
    return t.call("resources/templates/list", result={"resourceTemplates": listed})


def prompts(t, *names):
    return t.call("prompts/list", result={"prompts": [{"name": name} for name in names]})


def read(t, uri=GONE, **members):
    return t.request("resources/read", {"uri": uri}, **members)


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
        if t.modern:
            wanted = {f"{feature}ListChanged": True}
            acknowledge(listen(t, wanted), wanted)
        return listing(listing(t, "note:a"), "note:a", "note:b")

    @breaks(announced)
    def silent_change(t):
        change(t).close(by="client")

    @keeps(announced)
    def late_announcement(t):
        deliver(change(t), f"{feature}/list_changed", "sub" if t.modern else None)

    @silent(announced)
    def recording_stops_at_the_change(t):
        change(t)

    @silent(announced, revisions=[MODERN])
    def nobody_subscribed(t):
        listing(listing(t.open()), "note:a").close(by="client")


list_cases("resources", resources)
list_cases("prompts", prompts)


@breaks("resource_uri_is_well_formed", says="no scheme")
def bare_path(t):
    resources(t.open(), "/notes/today.txt")


@breaks("resource_uri_is_well_formed", says="percent-encoded")
def space_in_a_custom_uri(t):
    resources(t.open(), "note://my notes")


@breaks("resource_uri_is_well_formed", says="my_notes")
def underscore_in_the_scheme_of_a_template(t):
    templates(t.open(), "my_notes://{id}")


@breaks("resource_uri_is_well_formed", says="percent-encoded")
def accent_in_a_custom_uri(t):
    resources(t.open(), "note://café")


@breaks("resource_uri_is_well_formed", says="port")
def colon_in_a_host(t):
    resources(t.open(), "db://table:users")


@breaks("resource_uri_is_well_formed", says='"{"')
def unclosed_variable(t):
    templates(t.open(), "note://{folder}/{id")


@breaks("standard_uri_is_well_formed", says="percent-encoded")
def path_pasted_after_a_scheme(t):
    resources(t.open(), "file:///My Notes/a.txt")


@keeps("standard_uri_is_well_formed")
@keeps("resource_uri_is_well_formed")
def unusual_uris(t):
    resources(t.open(), "urn:isbn:1", "git+ssh://host/a%20b", "db://u:p@[::1]:5/a:b", "file:///a")
    templates(t, "{+uri}", "note://{id}{?a,b}", "db://{host}:{port}{/path*}", "db://{kind}:{id}")


@breaks("missing_resource_gets_not_found", says="error 0")
@breaks("missing_resource_gets_invalid_params", says="error 0")
def missing_resource_gets_code_zero(t):
    read(t.open()).error(0, f"Unknown resource: {GONE}")


@breaks("missing_resource_gets_not_found", says="a result")
@breaks("missing_resource_gets_invalid_params", says="a result")
def made_up_resource_is_served(t):
    read(resources(t.open(), "note://a"), deliberate=True)
    t.result({"contents": [{"uri": GONE, "text": "Not found"}]})


@breaks("missing_resource_avoids_old_code")
def missing_resource_gets_the_old_code(t):
    read(t.open()).error(-32002, "Resource not found")


@keeps("missing_resource_avoids_old_code")
@keeps("missing_resource_gets_not_found")
@keeps("missing_resource_gets_invalid_params")
def missing_resource_gets_its_code(t):
    read(t.open()).error(-32602 if t.modern else -32002, "Resource not found")


@silent("missing_resource_gets_not_found")
@silent("missing_resource_gets_invalid_params")
def reading_fails_inside(t):
    read(t.open()).error(-32603, f"Error reading resource {GONE}: database driver not found")


@breaks("missing_resource_is_not_empty_contents")
def unlisted_resource_is_empty(t):
    read(resources(t.open(), "note://a")).result({"contents": []})


@keeps("missing_resource_is_not_empty_contents")
def resource_with_empty_text(t):
    read(t.open()).result({"contents": [{"uri": GONE, "text": ""}]})


@silent("missing_resource_is_not_empty_contents")
def listed_resource_is_empty(t):
    read(resources(t.open(), "note://a"), "note://a").result({"contents": []})


def missing_case(code, message, uri=GONE):
    @breaks("missing_resource_gets_not_found", says=f"error {code}")
    @breaks("missing_resource_gets_invalid_params", says=f"error {code}")
    def missing_resource_in_other_words(t):
        read(t.open(), uri).error(code, message)


missing_case(-32600, "Resource not found")
missing_case(404, "Not found")
missing_case(-32603, f"No resource found for {GONE}")
missing_case(-32603, "ENOENT: no such file or directory", "file:///gone")


@breaks("missing_resource_gets_not_found", says="error -32602")
def missing_resource_gets_the_code_of_a_later_revision(t):
    read(t.open()).error(-32602, f"Resource {GONE} not found")


@breaks("missing_resource_gets_not_found", says="which 2026-07-28 prescribes")
def made_up_resource_gets_the_code_of_a_later_revision(t):
    read(t.open(), deliberate=True).error(-32602, f"Resource {GONE} not found")


@silent("missing_resource_gets_not_found")
def made_up_uri_is_refused_for_its_form(t):
    read(t.open(), deliberate=True).error(-32602, "Unsupported scheme")


@silent("missing_resource_gets_not_found")
@silent("missing_resource_gets_invalid_params")
def file_behind_a_resource_is_missing(t):
    read(t.open()).error(-32603, "No such file: settings.ini")


@breaks("missing_resource_gets_not_found", says="error 404")
@breaks("missing_resource_gets_invalid_params", says="error 404")
def http_status_is_used_as_the_code(t):
    t.open().request("resources/read", {"uri": GONE}).error(404)
