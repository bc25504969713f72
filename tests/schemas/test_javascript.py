"""Patterns are read as JavaScript reads them. Node itself confirms the expected values."""

import json
import shutil
import subprocess

import pytest

from mcp_trace.protocol.schemas.fit import fitter
from mcp_trace.protocol.schemas.javascript import refused_under_u_flag

MATCHES = [
    (r"a\b", "aé", True),
    (r"\bé", "é", False),
    (r"a\Bé", "aé", False),
    (r"^\<a\>$", "<a>", True),
    (r"^\<a\>$", "a", False),
    (r"^[\<\>]+$", "<>", True),
    (r"^[\b]$", "\b", True),
    (r"^\\b$", "\\b", True),
    (r"^a\:b$", "a:b", True),
    (r"^\d$", "٣", False),
]
REFUSED = [r"\:", r"\-", r"\_", r"\Aa\z", r"[\w-.]", r"[.-\d]", "a{", "a{,2}", "a}", "a]", "(?i)a"]
REFUSED += ["(?P<n>a)", "[[:alpha:]]", r"\pL", r"[\ ]", r"\x{41}"]
ACCEPTED = [r"[\-]", r"[\w-]", r"[-\w]", r"[^-\w]", r"\w-\d", r"\.\/\\", "a{1,2}", "[{}(?]", "[^]"]
ACCEPTED += [r"\p{L}\u00e9\u{1F331}\x41", r"(?<n>a)\k<n>(?:b)(?=c)(?<!d)", r"[\]\[]", r"[a-z-\w]"]
ACCEPTED += [r"[+--\d]"]


@pytest.mark.parametrize(("pattern", "text", "matches"), MATCHES)
def test_a_pattern_matches_what_it_would_in_javascript(pattern, text, matches):
    assert (fitter({"pattern": pattern}, "2025-11-25").check(text) is True) == matches
    closed = {"patternProperties": {pattern: {}}, "additionalProperties": False}
    assert (fitter(closed, "2025-11-25").check({text: 1}) is True) == matches


def test_a_misfit_shows_the_pattern_as_it_was_written():
    assert fitter({"pattern": r"\ba"}, "2025-11-25").check("ba").demand == r"\ba"


@pytest.mark.parametrize("pattern", [r"\Aa\z", "^[[:alpha:]]$"])
def test_a_pattern_in_another_syntax_refuses_nothing(pattern):
    assert fitter({"pattern": pattern}, "2025-11-25").check("7") is True


def test_what_the_u_flag_refuses():
    assert [pattern for pattern in REFUSED + ACCEPTED if refused_under_u_flag(pattern)] == REFUSED


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_node_agrees():
    script = """
        const [matches, patterns] = JSON.parse(process.argv[1]);
        const isRefused = (p) => { try { return !new RegExp(p, "u") } catch { return true } };
        const found = matches.map(([p, text]) => new RegExp(p).test(text));
        console.log(JSON.stringify([found, patterns.filter(isRefused)]));
    """
    given = json.dumps([MATCHES, REFUSED + ACCEPTED])
    found, refused = json.loads(subprocess.check_output(["node", "-e", script, given]))
    assert (found, refused) == ([matches for _, _, matches in MATCHES], REFUSED)
