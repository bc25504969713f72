"""The probe of a server that declares tasks, skills and apps."""

import sys
from pathlib import Path

import pytest

from tests.probe.probing import probe

pytestmark = pytest.mark.usefixtures("no_pause_for_notifications")
AREAS = ("XTASK", "SKILL", "APP")


def probed(folder, *faults, options=()):
    server = (sys.executable, "-S", str(Path(__file__).with_name("extended.py")), *faults)
    return probe(folder, "--revision", "2026-07-28", *options, "--", *server)


def with_outcome(run, *outcomes):
    rows = [row for row in run.report["clauses"] if row["id"].startswith(AREAS)]
    return {row["id"] for row in rows if row["outcome"] in outcomes}


def test_a_sound_server_is_exercised_and_passes(tmp_path):
    run = probed(tmp_path)
    assert with_outcome(run, "fail", "warn") == set()
    assert with_outcome(run, "pass") >= {"XTASK-527", "XTASK-539", "SKILL-522", "APP-503"}
    assert run.called() == {"survey"}
    assert run.own_faults() == []


def test_each_extension_shows_its_fault(tmp_path):
    run = probed(tmp_path, "undeclared", "digest", "view-type")
    assert with_outcome(run, "fail") == {"XTASK-534", "SKILL-522", "APP-503"}


def test_a_skipped_skill_is_not_read(tmp_path):
    run = probed(tmp_path, options=("--skip", "prune"))
    assert run.sent("skills/get") == []
    assert {params["uri"] for params in run.sent("resources/read")} == {"ui://map"}
