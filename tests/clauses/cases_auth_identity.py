"""Whether the two metadata documents describe the servers that were asked about."""

from tests.auth.flows import (
    ISSUER,
    OAUTH,
    ORIGIN,
    PATH,
    RESOURCE,
    SERVER,
    bearer,
    breaks,
    discover,
    fetch,
    keeps,
    open_and_refuse,
    silent,
)
from tests.traces import ABSENT

OWN_RESOURCE = "resource_metadata_names_its_server"
OWN_ISSUER = "server_metadata_names_its_issuer"
REGISTRATION = "authorization_server_offers_registration"


def describes(t, resource, host="mcp.example.com"):
    open_and_refuse(t, bearer(), headers={"host": host}, target="/mcp")
    fetch(t, PATH, RESOURCE | {"resource": resource}, host=host)


@breaks(OWN_RESOURCE, says="localhost")
def resource_is_the_address_behind_the_gateway(t):
    describes(t, "http://localhost:7300/mcp")


@breaks(OWN_RESOURCE, says="/sse")
def resource_is_another_endpoint(t):
    describes(t, f"{ORIGIN}/sse")


@keeps(OWN_RESOURCE)
def resource_is_the_origin_in_capitals(t):
    describes(t, "https://MCP.example.com:443/")


@silent(OWN_RESOURCE)
def server_is_tested_under_a_local_name(t):
    describes(t, f"{ORIGIN}/mcp", host="127.0.0.1:8000")


def issuer_says(t, host="auth.example.com", **changes):
    fetch(discover(t), OAUTH, SERVER | changes, host=host)


@breaks(OWN_ISSUER, says="/inner")
def issuer_has_a_path_that_was_not_named(t):
    issuer_says(t, issuer=f"{ISSUER}/inner")


@keeps(OWN_ISSUER)
def issuer_is_as_named(t):
    issuer_says(t)


@silent(OWN_ISSUER)
def mcp_server_mirrors_the_metadata_for_old_clients(t):
    issuer_says(t, host="mcp.example.com", issuer=ORIGIN)


@breaks("server_metadata_is_well_formed", says="`token_endpoint`")
def token_endpoint_is_relative(t):
    issuer_says(t, token_endpoint="/token")


@breaks(REGISTRATION, says="registration_endpoint")
def no_way_to_register(t):
    issuer_says(t, registration_endpoint=ABSENT)


@keeps(REGISTRATION)
def registration_is_offered(t):
    issuer_says(t)


@silent(REGISTRATION)
def only_the_resource_metadata_was_fetched(t):
    discover(t)


@silent(OWN_RESOURCE)
def metadata_is_kept_elsewhere_and_the_endpoint_is_unknown(t):
    open_and_refuse(t, bearer(resource_metadata=ISSUER + PATH))
    fetch(t, PATH, RESOURCE, host="auth.example.com")
