import re

import pytest

from tests.sample_runs import run_cli


def sections(command):
    """The flags under each heading of a command's help."""
    parts = re.findall(r"^(\w[^:\n]*):\n((?: .*\n)+)", run_cli(command, "--help").stdout, re.M)
    return {heading: re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M) for heading, text in parts}


@pytest.mark.parametrize("command", ["validate", "merge", "probe"])
def test_options_are_grouped_by_purpose(command):
    found = sections(command)
    assert found["Reports"] == [
        *("--format", "--json", "--sarif", "--junit", "--summary"),
        *("--html", "--codequality", "--badge", "--compact", "--readiness"),
    ]
    assert "--fail-on" in found["Passing and failing"]
    assert found["Options"] == ["--config", "--no-config", "--help"]


def test_the_probe_groups_its_own_options():
    assert sections("probe")["Tools to call"] == ["--call", "--call-all", "--skip"]
