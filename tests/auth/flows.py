"""The steps of an authorization flow, to add to a `Trace`."""

from functools import partial

from mcp_trace.trace.events import LACKS_HEADERS, TO_CLIENT, TO_SERVER
from tests.clauses import cases
from tests.traces import ABSENT, INFO, present

breaks, keeps, silent = (partial(c, http=True) for c in (cases.breaks, cases.keeps, cases.silent))

ORIGIN = "https://mcp.example.com"
ISSUER = "https://auth.example.com"
ROOT = "/.well-known/oauth-protected-resource"
PATH = f"{ROOT}/mcp"
OAUTH = "/.well-known/oauth-authorization-server"
OPENID = "/.well-known/openid-configuration"
TOKEN = {"authorization": "Bearer"}
RESOURCE = {"resource": f"{ORIGIN}/mcp", "authorization_servers": [ISSUER]}
SERVER = {
    "issuer": ISSUER,
    "authorization_endpoint": f"{ISSUER}/authorize",
    "token_endpoint": f"{ISSUER}/token",
    "registration_endpoint": f"{ISSUER}/register",
    "response_types_supported": ["code"],
    "code_challenge_methods_supported": ["S256"],
}


def bearer(**changes):
    parameters = present({"resource_metadata": ORIGIN + PATH, "scope": "read"} | changes)
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in parameters.items())


def refuse(t, challenge, status=401):
    return t.http_response(status, "text/plain", {"www-authenticate": challenge})


def open_and_refuse(t, challenge, status=401, headers=None, **members):
    """The client's first request, refused."""
    if t.stateless:
        t.request("tools/list", headers=headers, **members)
    else:
        params = {"protocolVersion": t.revision, "capabilities": {}, "clientInfo": INFO}
        t.request("initialize", params, headers=headers, **members)
    return refuse(t, challenge, status)


def fetch(t, path, document=ABSENT, status=200, *, verb="GET", host=ABSENT, headers=None):
    t.exchange += 1
    t.event(TO_SERVER, "http", method=verb, path=path, headers=present({"host": host}))
    document = present(document) if type(document) is dict else document
    return t.event(TO_CLIENT, "http", status=status, headers=headers or {}, document=document)


def sign_in(t, **options):
    """A session whose requests so far have all carried a token."""
    start = len(t.events)
    t.open(**options)
    for event in t.events[start:]:
        if "method" in event:
            event["headers"] |= TOKEN
    return t


def discover(t, **changes):
    return fetch(open_and_refuse(t, bearer()), PATH, RESOURCE | changes)


def without_headers(t):
    """The latest event, as a recorder that keeps no headers wrote it."""
    del t.events[-1]["headers"]
    return t


def with_some_headers(t):
    """As a recorder that keeps only the headers on a list of its own wrote it."""
    t.events[0]["lacks"] = [LACKS_HEADERS]
    return t
