import errno
import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mcp_trace.render import render
from mcp_trace.run import outputs
from mcp_trace.run.outputs import write_atomically, write_reports
from tests.render.samples import report

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def refuse(code):
    def refusing(*_):
        raise OSError(code, os.strerror(code))

    return refusing


def test_every_format_is_written_into_new_folders(tmp_path):
    formats = ("text", "json", "sarif", "junit", "markdown")
    files = {format: tmp_path / "new é" / "deep" / format for format in formats}
    assert write_reports(report(), files) == []
    for format, path in files.items():
        assert path.read_bytes() == render(report(), format).encode()
    assert len(list(files["json"].parent.iterdir())) == 5


def test_an_unwritable_path_loses_no_other_output(tmp_path):
    (tmp_path / "file").touch()
    files = {
        "sarif": tmp_path,
        "junit": tmp_path / "file" / "junit.xml",
        "markdown": "nul\0",
        "json": tmp_path / "report.json",
    }
    folder, through_file, nul = write_reports(report(), files)
    assert folder.startswith(f"{tmp_path}: cannot write the SARIF report: it names a folder")
    assert through_file.endswith(f"{tmp_path / 'file'} is not a folder.")
    assert "cannot write the summary" in nul
    assert json.loads(files["json"].read_text())["verdict"] == "fail"


def test_one_report_does_not_overwrite_another(tmp_path):
    [error] = write_reports(report(), {"json": tmp_path / "out", "junit": f"{tmp_path}/./out"})
    assert error.endswith("cannot write the JUnit report: the JSON report goes to the same file.")
    assert json.loads((tmp_path / "out").read_text())["verdict"] == "fail"


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_behind(tmp_path, monkeypatch):
    path = tmp_path / "out"
    path.write_text("old")
    monkeypatch.setattr(Path, "replace", refuse(errno.ENOSPC))
    assert len(write_reports(report(), {"json": path})) == 1
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_file_that_is_a_mount_point_is_overwritten(tmp_path, monkeypatch):
    path = tmp_path / "out"
    path.write_text("old")
    monkeypatch.setattr(outputs, "_replace", refuse(errno.EBUSY))
    write_atomically(path, "new")
    assert path.read_text() == "new"


@posix_only
def test_permissions_are_the_usual_ones_or_the_old_files(tmp_path):
    usual, new, old = tmp_path / "usual", tmp_path / "new", tmp_path / "old"
    usual.touch()
    old.touch(mode=0o600)
    write_atomically(new, "x")
    write_atomically(old, "x")
    assert new.stat().st_mode == usual.stat().st_mode
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


@posix_only
def test_a_fifo_is_written_in_place(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with ThreadPoolExecutor() as pool:
        read = pool.submit(fifo.read_text)
        write_atomically(fifo, "through")
    assert read.result() == "through"
    assert fifo.is_fifo()


@posix_only
def test_redirected_standard_output_keeps_its_order(tmp_path):
    script = (
        "from mcp_trace.run.outputs import write_atomically;"
        "print('a'); write_atomically('/dev/stdout', 'b\\n'); print('c')"
    )
    with (tmp_path / "log").open("wb") as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "a\nb\nc\n"


@posix_only
@pytest.mark.parametrize(
    ("target", "followed"), [("work/real", True), ("outside", False), ("work/.git/config", False)]
)
def test_a_link_is_followed_only_to_a_file_nearby(tmp_path, monkeypatch, target, followed):
    (tmp_path / "work" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    (tmp_path / target).write_text("old")
    Path("link").symlink_to(tmp_path / target)
    write_atomically("link", "new")
    assert Path("link").read_text() == "new"
    assert (tmp_path / target).read_text() == ("new" if followed else "old")
