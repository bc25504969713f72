import pytest

from mcp_trace.capture.probe.settings import Settings, parse_headers
from tests.probe.probing import invoke

URL = ("--url", "http://mcp-trace-probe.invalid/mcp")
COMMAND = ("--", "never-started")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "name one server"),
        (("--root", "no-such-folder", *COMMAND), "there is no such folder"),
        (("--url", "localhost:3000"), "http or https URL"),
        (("--url", "http://host:port/"), "http or https URL"),
        (("--url", "http://me:hunter2@mcp-trace-probe.invalid/"), "holds credentials"),
        (("--header", "A: b", *COMMAND), "--header goes with --url"),
        (("--header", "Bearer hunter2", *URL), "number 1 is not of the form"),
        (("--header", "A: hunter2\nB: c", *URL), "control character"),
        (("--header", "A: ${PROBE_TEST_UNSET}", *URL), "PROBE_TEST_UNSET is empty or not set"),
        (("--header", "Mcp-Session-Id: 1", *URL), "sets this header itself"),
        (("--env", "PROBE_TEST_UNSET", *COMMAND), "the variable is not set"),
        (("--call", "a={b}", *COMMAND), "--call a: the arguments are not JSON"),
        (("--call", 'a={"b": NaN}', *COMMAND), "not JSON"),
        (("--call", "a=[]", *COMMAND), "must be a JSON object"),
        (("--timeout", "0", *COMMAND), "--timeout: should be greater than 0"),
        (("--party", "client", *COMMAND), "judges the server alone"),
    ],
)
def test_a_wrong_call_is_told_its_cause(arguments, cause):
    done = invoke(*arguments)
    assert done.exit_code == 2
    assert cause in done.stderr
    assert "hunter2" not in done.output


@pytest.mark.parametrize(
    ("given", "sent"),
    [("Bearer ${T}", "Bearer abc"), ("Bearer $T", "Bearer abc"), ("pa$T", "pa$T"), ("a:b", "a:b")],
)
def test_a_header_can_come_from_the_environment(given, sent):
    assert parse_headers([f"X-Key: {given}"], {"T": "abc\n"}) == {"x-key": sent}


@pytest.mark.parametrize(
    ("headers", "line", "scrubbed"),
    [
        ({"x-any": "a/b+c=1234"}, rb'"a\/b+c=1234 a%2Fb%2Bc%3D1234"', b'"REDACTED REDACTED"'),
        ({"cookie": "a=firstvalue; b=secondvalue"}, b'"firstvalue"', b'"REDACTED"'),
        ({"x-api-key": "123456789"}, b"[123456789]", b"[11111111]"),
        ({"x-mode": "resources"}, b'"resources/list"', b'"resources/list"'),
        ({"x-auth-mode": "optional"}, b'"optional"', b'"optional"'),
        ({"x-version": "2025-11-25"}, b'"2025-11-25"', b'"2025-11-25"'),
    ],
)
def test_an_echoed_secret_is_replaced_and_the_protocols_words_are_not(headers, line, scrubbed):
    assert Settings(headers=headers).secrets().redact(line) == scrubbed


def test_the_help_offers_the_server_as_the_only_party():
    words = " ".join(invoke("--help").stdout.split())
    assert "--party server Whom to judge. [default: server]" in words
