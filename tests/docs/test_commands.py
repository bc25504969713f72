"""Runs the examples of each page in order, in a folder that has what the page's reader has.

- In a `console` block, a line that starts with `$ ` is a command. It must exit 0, or as its comment
  `# exits N` says. The lines below it must be in its output, where `...` stands for any text. A
  command that ends in `&` is a server on the last port that it names. 8000 and 9000 stand for free
  ports.
- A probe starts its server again for each revision. To save time, those in the `console` blocks
  of docs/ are held to one revision. The README's and the workflows' run as they are written.
- A block marked `file=NAME` is saved under that name, and one marked `python run` is run.
- The `mcp-trace` steps of the `yaml` blocks are run too.
- A command that cannot run here goes in an `sh` block, and needs a reason in `NOT_RUN`.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.action.runner import ROOT
from tests.docs.pages import PAGES, blocks, name_of
from tests.trace import samples

NOT_RUN = {
    r"make |\.ci/run": "These install packages, and most would run this test again. CI runs them.",
    r"(pip|npm) install ": "It needs a package registry.",
    r"docker run ": "It needs the published image. .ci/check-container runs one built here.",
    r"python (-m benchmarks\.|benchmarks/)": "It takes minutes, or installs published servers.",
    r"python -m fuzz ": "It takes ten minutes. tests/trace/test_properties.py runs its targets.",
    r"\.venv/bin/python scripts/mutate\.py ": "It runs the tests once for each change.",
}
needs_a_shell = pytest.mark.skipif(sys.platform == "win32", reason="the examples are for sh")


def commands_not_run():
    text = "".join(block.text for page in PAGES for block in blocks(page, "sh"))
    return sorted(set(text.replace("\\\n", "").splitlines()))


def workflow_commands():
    texts = (block.text for page in PAGES for block in blocks(page, "yaml"))
    return sorted({c for text in texts for c in re.findall(r"- (?:run: )?(mcp-trace .*)", text)})


@pytest.fixture
def environment():
    variables = dict(os.environ)
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), variables["PATH"]])
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # The examples start Python very often.
    return variables


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "examples/notes-server/server.py", tmp_path)
    handshake = samples.SESSION[:3]
    recordings = {
        "session.har": samples.SAMPLES["HAR"],
        "in.log": samples.log_of(samples.C, handshake),
        "out.log": samples.log_of(samples.S, handshake),
    }
    for name, text in recordings.items():
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


def free_ports():
    address = ("127.0.0.1", 0)
    with socket.create_server(address) as one, socket.create_server(address) as other:
        return {"8000": str(one.getsockname()[1]), "9000": str(other.getsockname()[1])}


def start_server(command, folder, environment, cleanup):
    port = int(re.findall(r"\d+", command)[-1])
    server = subprocess.Popen(shlex.split(command), cwd=folder, env=environment)
    cleanup.enter_context(server)
    cleanup.callback(server.kill)
    while server.poll() is None:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail(f"{command} ended before it listened")


def on_one_revision(command):
    return re.sub(
        r"^mcp-trace probe(?![\w-])(?!.*--revision)", r"\g<0> --revision 2026-07-28", command
    )


def run(command, folder, environment, shown=""):
    done = subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    output = done.stdout + done.stderr
    stated = re.search(r"# exits (\d)", command)
    assert done.returncode == (int(stated[1]) if stated else 0), f"{command}\n{output}"
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert re.search(f"^{pattern}$", output, re.M), f"{command}\nlacks: {line}\n{output}"


@pytest.mark.slow
@needs_a_shell
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=name_of)
def test_a_pages_examples_do_what_it_shows(page, folder, environment):
    ports = free_ports()
    with ExitStack() as cleanup:
        for language, attribute, text in blocks(page):
            if attribute.startswith("file="):
                (folder / attribute.removeprefix("file=")).write_text(text, "utf-8")
            elif attribute == "run":
                run(shlex.join(["python", "-c", text]), folder, environment)
            elif language == "console":
                assert text.startswith("$ "), text
                session = re.sub("|".join(ports), lambda port: ports[port[0]], text)
                for example in re.split(r"^\$ ", session, flags=re.M)[1:]:
                    command, _, shown = example.partition("\n")
                    if command.endswith("&"):
                        start_server(command[:-1], folder, environment, cleanup)
                    elif page == ROOT / "README.md":
                        run(command, folder, environment, shown)
                    else:
                        run(on_one_revision(command), folder, environment, shown)


@pytest.mark.slow
@needs_a_shell
@pytest.mark.parametrize("command", workflow_commands())
def test_a_workflows_step_writes_a_file_for_the_next(command, folder, environment):
    (folder / "traces").mkdir()
    shutil.copy(ROOT / "examples/traces/sound.jsonl", folder / "traces")
    before = set(folder.rglob("*.json*"))
    run(command, folder, environment)
    assert set(folder.rglob("*.json*")) > before


def test_each_command_that_is_not_run_has_a_reason():
    commands = commands_not_run()
    assert [c for c in commands if not any(re.match(start, c) for start in NOT_RUN)] == []
    assert [start for start in NOT_RUN if not any(re.match(start, c) for c in commands)] == []


def test_the_commands_that_are_not_run_name_real_scripts_and_targets():
    text = "\n".join(commands_not_run())
    scripts = re.findall(r"^\S*python (\S+\.py)", text, re.M)
    modules = [f"{name.replace('.', '/')}*" for name in re.findall(r"python -m (\S+)", text)]
    assert [path for path in scripts + modules if not list(ROOT.glob(path))] == []
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.M)
    assert set(re.findall(r"^make (\S+)", text, re.M)) <= set(targets)
