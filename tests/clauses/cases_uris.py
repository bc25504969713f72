from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_resources import read, resources, templates

WELL_FORMED = "resource_uri_is_well_formed"


@breaks("resource_uri_is_well_formed", says="no scheme")
def bare_path(t):
    resources(t.open(), "/notes/today.txt")


@breaks("resource_uri_is_well_formed", says="percent-encoded")
def space_in_a_custom_uri(t):
    resources(t.open(), "note://my notes")


@breaks("resource_uri_is_well_formed", says="percent-encoded")
def json_in_a_custom_uri(t):
    resources(t.open(), 'note://find?where={"id":1}')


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


@silent("resource_uri_is_well_formed")
def odd_uri_of_the_client_is_echoed(t):
    text = {"uri": "note://a b", "text": "a"}
    read(t.open(), text["uri"]).result({"contents": [text, text]})


@breaks("resource_uri_is_well_formed")
def read_answers_under_an_odd_uri_of_its_own(t):
    read(t.open()).result({"contents": [{"uri": "note://a b", "text": "a"}]})


def offered(t, uri):
    (templates if "{" in uri else resources)(t.open(), uri)


variants(keeps(WELL_FORMED), offered, "note://a#b", "urn:isbn:x:y", "db://host:1{/table}")
variants(breaks(WELL_FORMED), offered, "note://a#b#c", "db://:users", "plain")
variants(silent(WELL_FORMED), offered, "db{version}://a")


def template(t, pattern):
    templates(t.open(), pattern)


# Expansion encodes an accent, and may end the host before the colon.
variants(
    keeps(WELL_FORMED), template, "note://café/{id}", "wiki://a{/page}:raw", "db://{+path}:raw"
)
variants(breaks(WELL_FORMED), template, "notes", "db://{table}:users", "café://{id}", "a://b c/{d}")


@breaks(WELL_FORMED, says="belongs in resources/templates/list")
def template_is_listed_as_a_resource(t):
    resources(t.open(), "note://{id}")


@silent("standard_uri_is_well_formed")
def scheme_is_the_servers_own(t):
    resources(t.open(), "note://today")
