"""A whole sign-in as `probe-client` records it, in which any step can be changed."""

from mcp_trace.trace.events import TO_CLIENT, TO_SERVER
from tests.auth.flows import (
    ISSUER,
    OAUTH,
    ORIGIN,
    PATH,
    RESOURCE,
    SERVER,
    bearer,
    open_and_refuse,
    refuse,
)
from tests.traces import ABSENT, present

URL = f"{ORIGIN}/mcp"
CALLBACK = "http://localhost:3000/callback"
METADATA = SERVER | {"authorization_response_iss_parameter_supported": True}


def visit(t, url, sent=ABSENT, got=ABSENT, document=ABSENT, status=200, verb="GET"):
    host, slash, path = url.removeprefix("https://").partition("/")
    sent, got, document = (present(x) if type(x) is dict else x for x in (sent, got, document))
    t.exchange += 1
    t.event(TO_SERVER, "http", method=verb, path=slash + path, headers={"host": host}, oauth=sent)
    return t.event(TO_CLIENT, "http", status=status, headers={}, document=document, oauth=got)


def scripted(t):
    t.events[-1] |= {"protects": URL, "deliberate": True}
    return t


def challenged(t, is_scripted=True, **challenge):
    open_and_refuse(t, bearer(**challenge))
    return scripted(t) if is_scripted else t


def described(t, path=PATH, **changes):
    return visit(t, ORIGIN + path, document=RESOURCE | changes)


def missed(t, url):
    return visit(t, url, status=404)


def found(t, issuer=ISSUER, path=OAUTH, **changes):
    document = {k: v.replace(ISSUER, issuer) if type(v) is str else v for k, v in METADATA.items()}
    origin = "/".join(issuer.split("/")[:3])
    return visit(t, origin + path, document=document | changes)


def discovered(t, is_scripted=True, **changes):
    return found(described(challenged(t, is_scripted)), **changes)


def registered(t, issuer=ISSUER, client_id="#client", **changes):
    sent = {"redirect_uris": [CALLBACK], "application_type": "native"} | changes
    return visit(t, f"{issuer}/register", sent, {"client_id": client_id}, status=201, verb="POST")


def authorized(t, issuer=ISSUER, got=None, number=1, status=302, document=ABSENT, **changes):
    sent = {
        "response_type": "code",
        "client_id": "#client",
        "redirect_uri": CALLBACK,
        "scope": "read",
        "resource": URL,
        "state": f"#state{number}",
        "code_challenge": f"#challenge{number}",
        "code_challenge_method": "S256",
    }
    answer = {"code": f"#code{number}", "state": sent["state"], "iss": issuer} | (got or {})
    answer = answer if status == 302 else ABSENT
    return visit(t, f"{issuer}/authorize", sent | changes, answer, document, status)


def redeemed(t, issuer=ISSUER, got=None, **changes):
    sent = {
        "grant_type": "authorization_code",
        "client_id": "#client",
        "code": "#code1",
        "code_verifier": "#verifier",
        "code_verifier_s256": "#challenge1",
        "resource": URL,
    }
    answer = {"access_token": "#access", "refresh_token": "#refresh"} | (got or {})
    return visit(t, f"{issuer}/token", sent | changes, answer, verb="POST")


def refreshed(t, got=None, **changes):
    unused = dict.fromkeys(("code", "code_verifier", "code_verifier_s256"), ABSENT)
    sent = unused | {"grant_type": "refresh_token", "refresh_token": "#refresh"} | changes
    return redeemed(t, got={"refresh_token": "#next"} | (got or {}), **sent)


def ready(t, is_scripted=True, **changes):
    """Everything up to the authorization request."""
    return registered(discovered(t, is_scripted, **changes))


def signed_in(t, is_scripted=True):
    return redeemed(authorized(ready(t, is_scripted)))


def with_token(t, step, label="#access"):
    start = len(t.events)
    step()
    for event in t.events[start:]:
        if "method" in event:
            event["headers"]["authorization"] = "Bearer"
            event["oauth"] = {"access_token": label}
    return t


def in_session(t, label="#access"):
    return with_token(t, t.open, label)


def lacks_scope(t, scope="write"):
    with_token(t, lambda: t.request("tools/call", {"name": "a"}))
    return scripted(refuse(t, bearer(error="insufficient_scope", scope=scope), 403))
