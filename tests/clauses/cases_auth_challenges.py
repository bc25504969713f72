from tests.auth.flows import (
    OAUTH,
    ORIGIN,
    PATH,
    RESOURCE,
    ROOT,
    SERVER,
    TOKEN,
    bearer,
    breaks,
    fetch,
    keeps,
    open_and_refuse,
    refuse,
    silent,
    with_some_headers,
    without_headers,
)
from tests.clauses.asking import variants
from tests.traces import ABSENT

NAMED = f'Bearer resource_metadata="{ORIGIN}{PATH}"'


@keeps("challenge_names_resource_metadata")
@keeps("challenge_names_scope")
@silent("resource_metadata_url_is_absolute")
def challenge_among_others(t):
    open_and_refuse(
        t, f'Basic realm="a, b", BEARER Scope = read,resource_metadata={ORIGIN}{PATH}, DPoP'
    )


@breaks("challenge_names_resource_metadata")
def challenge_with_a_scope_and_no_metadata(t):
    open_and_refuse(t, 'Bearer scope="read"')


@silent("challenge_names_resource_metadata")
def oauth_belongs_to_another_host(t):
    fetch(t, OAUTH, SERVER, host="other.example.com")
    open_and_refuse(t, ABSENT, headers={"host": "mcp.example.com"})


@breaks("challenge_names_resource_metadata")
def oauth_was_shown_by_the_same_host(t):
    fetch(t, PATH, RESOURCE, host="mcp.example.com")
    open_and_refuse(t, ABSENT, headers={"host": "mcp.example.com"})


@breaks("challenge_names_resource_metadata")
def oauth_is_shown_afterwards_by_the_same_host(t):
    open_and_refuse(t, ABSENT, headers={"host": "mcp.example.com"})
    fetch(t, PATH, RESOURCE, host="mcp.example.com")


@silent("challenge_names_resource_metadata")
@silent("refused_token_gets_challenge")
def headers_of_the_401_were_not_recorded(t):
    without_headers(
        open_and_refuse(without_headers(open_and_refuse(t, ABSENT)), ABSENT, headers=TOKEN)
    )
    fetch(t, PATH, RESOURCE)


@silent("challenge_names_resource_metadata")
@silent("refused_token_gets_challenge")
def recorder_may_have_dropped_the_challenge(t):
    fetch(open_and_refuse(open_and_refuse(t, ABSENT), ABSENT, headers=TOKEN), PATH, RESOURCE)
    with_some_headers(t)


@breaks("challenge_names_resource_metadata")
def oauth_was_shown_by_a_host_that_was_not_recorded(t):
    open_and_refuse(fetch(t, PATH, RESOURCE), ABSENT, headers={"host": "mcp.example.com"})


@breaks("challenge_names_resource_metadata")
def oauth_is_shown_afterwards_by_a_host_that_was_not_recorded(t):
    fetch(open_and_refuse(t, ABSENT, headers={"host": "mcp.example.com"}), PATH, RESOURCE)


@breaks("challenge_names_resource_metadata")
def host_of_the_401_was_not_recorded(t):
    open_and_refuse(fetch(t, PATH, RESOURCE, host="mcp.example.com"), ABSENT)


@breaks("resource_metadata_url_is_absolute")
def relative_metadata_url(t):
    open_and_refuse(t, bearer(resource_metadata=PATH))


@breaks("challenge_names_scope")
def no_scope(t):
    open_and_refuse(t, bearer(scope=ABSENT))


@breaks("challenge_names_scope")
def no_scope_from_a_server_that_turns_out_to_use_oauth(t):
    fetch(open_and_refuse(t, "Bearer"), PATH, RESOURCE)


def challenged(t, header):
    fetch(open_and_refuse(t, header), PATH, RESOURCE)


variants(breaks("challenge_names_scope"), challenged, f'{NAMED}, DPoP scope="read"')
variants(
    keeps("challenge_names_scope"),
    challenged,
    f'{NAMED} stray scope="read"',
    f'{NAMED}, scope="read", Bearer realm="again"',
)


@silent("challenge_names_scope", also=["insufficient_scope_gets_403"])
def scope_refusal_under_401_is_one_fault(t):
    open_and_refuse(t, bearer(error="insufficient_scope", scope=ABSENT), headers=TOKEN)


@silent("challenge_names_scope")
def empty_document_does_not_show_oauth(t):
    fetch(open_and_refuse(t, "Bearer"), OAUTH, {})


@breaks("challenge_names_scope")
def word_scope_stands_in_the_challenge_with_no_value(t):
    open_and_refuse(t, f"{NAMED} scope")


@keeps("challenge_names_scope")
def bearer_challenge_follows_one_with_parameters(t):
    open_and_refuse(t, f'Basic realm="a", charset="UTF-8", {bearer()}')


@breaks("refused_token_gets_challenge")
def token_refused_with_no_challenge(t):
    fetch(open_and_refuse(t, ABSENT, headers=TOKEN), OAUTH, SERVER)


@silent("refused_token_gets_challenge")
def api_key_refused_with_no_challenge(t):
    fetch(open_and_refuse(t, ABSENT, headers=TOKEN, target="/mcp"), ROOT, status=404)


@silent("refused_token_gets_challenge")
def oauth_on_another_host(t):
    open_and_refuse(t, ABSENT, headers=TOKEN | {"host": "keys.example"})
    fetch(t, ROOT, RESOURCE, host="mcp.example.com")


@breaks("refused_token_gets_challenge")
def recorder_kept_a_challenge_of_another_scheme(t):
    with_some_headers(fetch(open_and_refuse(t, 'Basic realm="mcp"', headers=TOKEN), OAUTH, SERVER))


@silent("refused_token_gets_challenge")
def basic_credentials_are_no_bearer_token(t):
    open_and_refuse(t, bearer(), headers={"authorization": "Basic"})


@silent("challenge_names_resource_metadata")
def overlapping_requests_leave_the_host_of_the_401_in_doubt(t):
    fetch(t, PATH, RESOURCE, host="mcp.example.com")
    for host in ("keys.example", "mcp.example.com"):
        open_and_refuse(t, ABSENT, headers={"host": host}).events.pop()
    refuse(t, ABSENT).unnumbered()


@silent("resource_metadata_url_is_absolute")
def challenge_with_the_url_was_not_recorded(t):
    without_headers(open_and_refuse(t, bearer(resource_metadata=PATH)))
