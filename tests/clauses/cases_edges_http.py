"""Traces on either side of the guards and limits on HTTP statuses, sessions and versions."""

from functools import partial

from mcp_trace.revisions import LEGACY, MODERN
from tests.clauses import cases
from tests.clauses.asking import variants
from tests.clauses.cases_http_requests import FOREIGN, STREAM, post_notification
from tests.clauses.cases_http_sessions import (
    NEGOTIATED,
    NO_ID,
    OTHER_ID,
    after_delete,
    lose_session,
)
from tests.traces import ABSENT, SESSION_ID

breaks, keeps, silent = (partial(c, http=True) for c in (cases.breaks, cases.keeps, cases.silent))
WITH_SESSIONS = LEGACY[1:]
UNGUESSABLE = "session_id_is_unguessable"
NO_SESSIONS = "modern_server_has_no_sessions"


def assigns(t, session_id):
    t.open(session_id=session_id)


variants(breaks(UNGUESSABLE), assigns, "k3x9q2w", "4096" * 4)
variants(keeps(UNGUESSABLE), assigns, "k3x9q2wz", "4096" * 4 + "7")
variants(silent(UNGUESSABLE), assigns, "[masked]", "<REDACTED>")


def without_an_id_gets(t, status):
    t.open().request("ping", headers=NO_ID, deliberate=True).http_response(status)


variants(silent("missing_session_id_gets_400"), without_an_id_gets, 401, 406)
variants(breaks("missing_session_id_gets_400"), without_an_id_gets, 422)


@keeps("session_id_is_sent")
def newcomer_tries_the_older_transport(t):
    t.open().http_request("GET", NO_ID | {"mcp-protocol-version": ABSENT})


@silent("delete_names_its_session")
def server_gave_no_session_to_name(t):
    t.open(session_id=None).http_request("DELETE").http_response(405)


def ended_session_gets(t, status):
    after_delete(t).http_response(status)


variants(silent("ended_session_gets_404"), ended_session_gets, 405, 503, 307)


@silent("ended_session_gets_404", revisions=LEGACY[2:])
def request_on_an_ended_session_has_a_bad_version_too(t):
    t.open().http_request("DELETE").http_response(200)
    t.request("ping", headers={"mcp-protocol-version": "1900-01-01"}, deliberate=True)
    t.http_response(400)


def goes_on_at(t, seconds):
    lose_session(t).request("tools/list", ts=f"2026-01-01T00:00:{seconds}Z")
    t.http_response(404).open(session_id=OTHER_ID)


variants(keeps("lost_session_is_replaced"), goes_on_at, "02.000")
variants(breaks("lost_session_is_replaced"), goes_on_at, "02.001")


@breaks("lost_session_is_replaced", also=["request_id_is_unused"])
def refused_request_is_sent_again_on_the_lost_session(t):
    lose_session(t).request("ping", id=t.last_id)


@keeps("lost_session_is_replaced")
def two_requests_in_flight_both_get_404(t):
    t.open().request("ping").request("tools/list")
    t.http_response(404, exchange=t.exchange - 1).http_response(404).request("prompts/list")
    t.http_response(404).open(session_id=OTHER_ID)


def names_version(t, version):
    t.open().request("ping", headers={"mcp-protocol-version": version}).result()


variants(
    silent("invalid_version_header_gets_400", also=[NEGOTIATED]),
    names_version,
    "2025-06-18, 2025-11-25",
)


@keeps(NEGOTIATED)
def blank_after_the_version(t):
    names_version(t, f"{t.revision} ")


def sent_from(t, origin, status):
    t.open().request("tools/list", headers={"origin": origin}, deliberate=True)
    t.http_response(status)


variants(
    silent("foreign_origin_is_refused"),
    sent_from,
    ("http://localhost", 200),
    ("http://127.0.0.1:3000", 200),
)
variants(
    silent("foreign_origin_gets_403"), sent_from, *((FOREIGN["origin"], s) for s in (401, 415))
)


def unknown_method_gets(t, method, status, server):
    t.open(server).request(method, {"name": "a"}, deliberate=True).error(-32601, status=status)


variants(
    silent("unknown_method_gets_404"),
    unknown_method_gets,
    ("example/unknown", 429, {}),
    ("tools/call", 200, {"tools": {}}),
)
variants(
    breaks("unknown_method_gets_404"),
    unknown_method_gets,
    ("example/unknown", 500, {}),
    ("tools/call", 200, {}),
)


def get_gets(t, status, members):
    t.open().http_request("GET", **members).http_response(status)


variants(breaks(NO_SESSIONS), get_gets, (400, {"deliberate": True}))
variants(silent(NO_SESSIONS), get_gets, (400, {}), (401, {"deliberate": True}))


@keeps(NO_SESSIONS)
def session_header_is_ignored(t):
    t.open().request("tools/list", headers={"mcp-session-id": SESSION_ID}, deliberate=True)
    t.result({"tools": []})


@silent(NO_SESSIONS)
def server_of_both_eras_serves_a_get(t):
    t.call(
        "server/discover", result={"supportedVersions": [MODERN, LEGACY[-1]], "capabilities": {}}
    )
    t.http_request("GET", deliberate=True).http_response(200, STREAM)


def request_gets(t, status, media):
    t.open().request("tools/list").http_response(status, media)


variants(
    breaks("request_gets_json_or_stream", says="status"),
    request_gets,
    (202, ABSENT),
    (204, "application/json"),
)


@keeps("request_gets_json_or_stream")
def answer_comes_with_status_201(t):
    t.open().request("tools/list").result({"tools": []}, status=201)


def post_gets(t, status, headers, members):
    t.open().request("tools/list", **members).http_response(status, headers=headers)


variants(
    keeps("endpoint_takes_post"),
    post_gets,
    (405, {"allow": "GET, POST"}, {}),
    (405, {}, {"deliberate": True}),
    (501, {}, {}),
)


@breaks("stream_turns_off_buffering")
def buffering_is_turned_on(t):
    t.open().request("tools/list").http_response(200, STREAM, {"x-accel-buffering": "yes"})


@keeps("accepted_input_gets_empty_202", revisions=WITH_SESSIONS)
def empty_body_is_compressed(t):
    post_notification(t).http_response(
        202, headers={"content-length": "20", "content-encoding": "gzip"}
    )
