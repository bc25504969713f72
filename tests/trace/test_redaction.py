import base64
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_trace.secrets import MASK, excerpt, given_secrets, mask, mask_document, mask_headers

JWT = "eyJhbGciOiJub25lIn0." + "eyJzdWIiOiJzb21lb25lIn0.c2ln"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("sent Bearer {} twice", "abc123"),
        ("Authorization: Bearer {}", "sesame"),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("got {} back", JWT),
        ("key {}", "ghp_" + "a" * 36),
        ("key {}", "sk-" + "proj-abcdefghijklmnop"),
        ("key {}", "AKIA" + "ABCDEFGHIJKLMNOP"),
        ("postgres://{}@db/x", "admin:hunter2"),
        ("https://h/cb?a=1&code={}.", "hunter2"),
        ("https://h/cb#state={}", "hunter2"),
        ("DB_PASSWORD={} next", "hunter2"),
        ('{{"apiKey": "{}"}}', "two words"),
        ('{{\\"token\\": \\"{}\\"}}', "hunter2"),
        ("Cookie: a=b; c={}", "hunter2"),
        ("Mcp-Session-Id: {}", "s1"),
        ("serve --password {} --port 80", "sesame"),
        ("serve --db-pass '{}'", "open sesame"),
        ("serve -token={}", "sesame"),
        ("/properties/postgres:~1~1{}@db~1x", "admin:hunter2"),
        ('["serve", "--api-key", "{}"]', "sesame"),
        ("curl -u {} https://h", "me:sesame"),
        ("serve --password\t{}", "sesame"),
        ("mysql -u root -p{} shop", "sesame"),
        ("DB_PASS={} next", "sesame"),
        ("STRIPE_KEY: {}", "sesame"),
        ("TOKEN_PROD={}", "sesame"),
        ("DB_PASSWORD=a&{}", "sesame"),
        ("UID=sa;PWD={};", "sesame"),
        ("AccountName=a;AccountKey={};", "sesame"),
        ("Using API key: {}", "sesame"),
        ("the password is {}", "hunter22"),
        ("password      = {}", "sesame"),
        ('"password":\n    "{}"', "sesame"),
        ("<password>{}</password>", "sesame"),
        ('{{"password"=>"{}"}}', "sesame"),
        ("password=b'{}'", "sesame"),
        ('password: Some("{}")', "sesame"),
        ("[(b'x-api-key', b'{}')]", "sesame"),
        ('{{"name":"API_KEY","value":"{}"}}', "sesame"),
        ('{{"value":"{}","name":"API_KEY"}}', "sesame"),
        ('{{"Name":"API_KEY","Value":"{}"}}', "sesame"),
        ("{{ name: 'API_KEY', value: '{}' }}", "sesame"),
        ('<add key="password" value="{}"/>', "sesame"),
        ("name=API_KEY value={}", "sesame"),
        ("[ [ 'x-api-key', '{}' ] ]", "hunter22"),
        ("api_keys=['a', '{}']", "sesame"),
        ("auth={}", "hunter22"),
        ('{{"basicAuth": "{}"}}', "hunter22"),
        ("serve --auth {}", "hunter22"),
        ("pw: {}", "hunter22"),
        ("password for bob: {}", "hunter22"),
        ("sshpass -p {} ssh h", "sesame"),
        ("redis-cli -h db -a {}", "sesame"),
        ("Authorization: SSWS {}", "hunter2"),
        ("postgres://me:a/b#{}@db/x", "sesame"),
        ("root:{}@tcp(db:3306)/x", "sesame"),
        ("key ghp_abc\x1b[31m{}\x1b[0m", "defghijklmnop"),
        ("key ghp_abc\\u001b[31m{}", "defghijklmnop"),
        ("\x1b[1mpassword\x1b[0m: \x1b[32m{}\x1b[0m", "hunter2"),
        ("key\x1b[1mghp_{}", "abcdefghijklmnop"),
        ("key ghp_abc\u200b{}", "defghijklmnop"),
        ("session {} is gone", "e8f15682-3955-4151-a477-f315236a9447"),
        ("/s/{}/x", "5f0c1d7e9a6b4c38b2e4d1a07c93f6e5"),
        ("-----BEGIN RSA " + "PRIVATE KEY-----\n{}", "MIIB"),
    ],
)
def test_secrets_are_masked(template, secret):
    masked = mask(template.format(secret))
    assert MASK in masked
    assert secret not in masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "trigger-long-running-operation",
        "getPullRequestReviewCommentsByIdV2",
        "aws_s3_list_objects_v2_paginated",
        "EC2DescribeInstancesV2ForIAMRole",
        "io.modelcontextprotocol/clientCapabilities",
        "notifications/resources/list_changed",
        "2025-11-25T05:41:11.966940338Z",
        "https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#session-management",
        "https://json-schema.org/draft/2020-12/schema#",
        'Bearer resource_metadata="https://h/.well-known/oauth-protected-resource"',
        "Send a Bearer token in the Authorization header.",
        "Invalid token: expected a string",
        "progressToken: 12",
        "the progress token abcd1234 is unknown",
        "The token endpoint takes a password grant.",
        '{"required": ["password", "username"]}',
        "auth=none auth: oauth2_pkce author=jsmith1984 path=report_2024",
        '{"name": "city", "value": "district9"} {"value": "district9", "name": "city"}',
        "Password for the PKCS12-encoded file, signature: base64-encoded",
        '{"required": ["token", "address1"]}',
        "PWD=/home/me bypass=true max_tokens=5 primary_key=id",
        "http://localhost:3000/@scope/name",
        "serve --password-stdin --token --verbose --max-tokens 5 --user root",
        "\x1b[32mListening\x1b[0m on port 80",
        "=?base64?WsO8cmljaA==?=",
        "file:///logs{?level,since}",
        "18446744073709551616000000",
        "a" * 200,
    ],
)
def test_ordinary_text_is_kept(text):
    assert mask(text) == text


@pytest.mark.parametrize("alphabet", ["", "+/", "-_"])
def test_nearly_all_random_tokens_are_masked(alphabet):
    chance = random.Random(1)
    letters = string.ascii_letters + string.digits + alphabet
    tokens = ["".join(chance.choices(letters, k=32)) for _ in range(1000)]
    assert sum(mask(token) == MASK for token in tokens) >= 970


def test_excerpts_mask_members_by_name():
    value = {"Mcp-Session-Id": "s1", "progressToken": 7, "auth": {"password": ["x", 1234]}}
    assert excerpt(value) == (
        f'{{"Mcp-Session-Id": "{MASK}", "progressToken": 7, '
        f'"auth": {{"password": ["{MASK}", "{MASK}"]}}}}'
    )
    assert excerpt({"auth": "hunter22", "x-auth": "none"}) == (
        f'{{"auth": "{MASK}", "x-auth": "none"}}'
    )
    assert excerpt({"Key": "password", "Value": 1}) == f'{{"Key": "password", "Value": "{MASK}"}}'
    assert excerpt({"token": {"type": "string"}}) == '{"token": {"type": "string"}}'


def test_no_cut_lets_part_of_a_secret_out():
    token = base64.b64encode(bytes(range(100, 160))).decode().replace("/", "Q")
    for secret, text in [(token, token), ("hunter2", f"https://me:hunter2{'x' * 900}@host")]:
        for padding in range(0, 700, 7):
            assert secret[:4] not in excerpt("word " * (padding // 5) + text + " end" * 300)


def test_excerpts_of_vast_values_read_only_their_start():
    deep = []
    for _ in range(100_000):
        deep = [deep]
    cyclic = {}
    cyclic["again"] = cyclic
    for value in (deep, cyclic, "x " * 10**6, [0] * 10**6, 10**9999):
        assert 0 < len(excerpt(value)) <= 160


@given(st.text(st.characters()), st.integers(1, 200))
def test_an_excerpt_is_one_short_line(text, limit):
    shown = excerpt({text: [text]}, limit)
    assert len(shown.encode().decode()) <= limit
    assert len(shown.splitlines()) == 1
    assert "\x1b" not in shown


def test_headers_lose_credentials_and_keep_evidence():
    kept = {"Mcp-Session-Id": JWT, "Accept": "*/*", "WWW-Authenticate": 'Bearer scope="a"'}
    secret = dict.fromkeys(
        ["Cookie", "set-cookie", "X-API-Key", "X-Db-Pass", "X-Auth-Token", "DPoP"], "x"
    )
    assert mask_headers(kept | secret) == kept | dict.fromkeys(secret, MASK)
    assert mask_headers({"Authorization": "bearer x"}) == {"Authorization": "bearer"}
    assert mask_headers({"authorization": "hunter2 x"}) == {"authorization": MASK}
    assert mask_headers({"Location": "/cb?code=x"}) == {"Location": f"/cb?code={MASK}"}
    assert mask_headers({"X-Db": "postgres://me:a/b@db"}) == {"X-Db": f"postgres://{MASK}@db"}


def test_a_flag_of_the_servers_command_is_a_known_secret():
    secrets = given_secrets({}, None, {}, ["serve", "--password", "open sesame", "--port", "80"])
    assert secrets.scrub_text("wrong: open sesame") == f"wrong: {MASK}"


def test_documents_lose_tokens_and_keep_metadata():
    issuer = "https://login.example/9188040d-6c67-4c5b-b112-36a304b66dad/v2.0"
    kept = {"issuer": issuer, "token_type": "Bearer", "code_challenge_methods_supported": ["S256"]}
    secret = dict.fromkeys(["access_token", "refresh_token", "client_secret", "code"], "x")
    assert mask_document([kept | secret]) == [kept | dict.fromkeys(secret, MASK)]
