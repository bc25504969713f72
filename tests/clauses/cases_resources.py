from tests.clauses.asking import need, variants
from tests.clauses.cases import OTHER_REVISION, breaks, keeps, silent
from tests.traces import ABSENT

GONE = "note://gone"


def resources(t, *uris):
    return t.call("resources/list", result={"resources": [{"uri": u, "name": "n"} for u in uris]})


def templates(t, *patterns):
    listed = [{"uriTemplate": pattern, "name": "n"} for pattern in patterns]
    return t.call("resources/templates/list", result={"resourceTemplates": listed})


def read(t, uri=GONE, **members):
    return t.request("resources/read", {"uri": uri}, **members)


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


@keeps("missing_resource_is_not_empty_contents")
@keeps("missing_resource_avoids_old_code")
@keeps("missing_resource_gets_not_found")
@keeps("missing_resource_gets_invalid_params")
def missing_resource_gets_its_code(t):
    read(t.open()).error(-32602 if t.stateless else -32002, "Resource not found")


@silent("missing_resource_gets_not_found")
@silent("missing_resource_gets_invalid_params")
def reading_fails_inside(t):
    read(t.open()).error(-32603, f"Error reading resource {GONE}: database driver not found")


@breaks("missing_resource_is_not_empty_contents")
def unlisted_resource_is_empty(t):
    read(resources(t.open(), "note://a")).result({"contents": []})


@silent("missing_resource_is_not_empty_contents")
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


@silent("missing_resource_gets_not_found")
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


@silent("missing_resource_gets_invalid_params", also=["missing_resource_is_not_empty_contents"])
def made_up_resource_with_no_contents_is_one_fault(t):
    read(resources(t.open(), "note://a"), deliberate=True).result({"contents": []})


@silent("missing_resource_is_not_empty_contents")
def contents_are_empty_until_the_input_is_given(t):
    need(read(resources(t.open(), "note://a")), requestState="opaque", contents=[])


@silent("missing_resource_avoids_old_code", http=True, forced=OTHER_REVISION)
def client_of_an_older_revision_gets_the_code_that_it_knows(t):
    old = {"mcp-protocol-version": "2025-11-25"}
    t.request("resources/read", {"uri": GONE, "_meta": ABSENT}, headers=old).error(-32002)


def is_mentioned_and_empty(t, block):
    t.open().call("tools/call", {"name": "new"}, {"content": [block]})
    read(t).result({"contents": []})


variants(
    silent("missing_resource_is_not_empty_contents"),
    is_mentioned_and_empty,
    {"type": "resource_link", "uri": GONE, "name": "n"},
    {"type": "text", "text": f"Made {GONE}."},
)
variants(
    breaks("missing_resource_is_not_empty_contents"),
    is_mentioned_and_empty,
    {"type": "resource_link", "uri": "note://other", "name": "n"},
)


@silent("missing_resource_gets_not_found")
@silent("missing_resource_gets_invalid_params")
def every_read_fails_alike(t):
    read(resources(t.open(), "note://a"), "note://a").error(-32603, "Down")
    read(t, deliberate=True).error(-32603, "Down")
