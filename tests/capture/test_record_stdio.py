import json
import os
import signal
import subprocess

import pytest
from typer.testing import CliRunner

from mcp_trace.capture.messages import MAX_MESSAGE_BYTES
from mcp_trace.cli.app import build_app
from tests.capture.support import events, eventually, is_running, posix_only, python, run

CAT = python("import os\nwhile data := os.read(0, 65536): os.write(1, data)")
PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n'
# Prints its own process id and that of a child that ignores SIGTERM.
WITH_CHILD = python(
    "import os, subprocess, sys\n"
    "child = subprocess.Popen(['sh', '-c', 'trap \"\" TERM; exec sleep 100'])\n"
    "print([os.getpid(), child.pid], flush=True)\n"
    "sys.stdin.read()"
)


def test_junk_passes_unchanged_and_is_recorded(trace):
    sent = PING + b'Starting...\r\n\xff{}\n\n"text"\nnull\n{"a":NaN}\n{"s":"\\ud800"}\nno newline'

    done = run("record", "-o", trace, "--", *CAT, input=sent)

    assert (done.returncode, done.stdout, done.stderr) == (0, sent, b"")
    for direction in ("client-to-server", "server-to-client"):
        messages = events(trace, kind="message", direction=direction)
        assert [(event["payload"], event.get("raw", False)) for event in messages] == [
            (json.loads(PING), False),
            ("Starting...", True),
            ("\\xff{}", True),
            ("", True),
            ("text", False),
            (None, False),
            ('{"a":NaN}', True),
            ({"s": "\ud800"}, False),
            ("no newline", True),
        ]
    assert [
        (e["direction"], e["event"], e.get("exit")) for e in events(trace, kind="lifecycle")
    ] == [
        ("client-to-server", "transport-open", None),
        ("client-to-server", "transport-close", None),
        ("server-to-client", "transport-close", {"code": 0}),
    ]


@pytest.mark.slow
def test_json_keeps_its_spelling(trace):
    sent = b'{"id":1.0,"big":123456789012345678901234567890,"n":1E2}'
    run("record", "-o", trace, "--", *CAT, input=sent + b"\n")
    assert trace.read_bytes().count(sent) == 2


@pytest.mark.slow
def test_no_reply_is_recorded_before_its_cause(trace):
    run("record", "-o", trace, "--", *CAT, input=b"".join(b"%d\n" % n for n in range(20000)))

    seen = set()
    for event in events(trace, kind="message"):
        assert (event["payload"] in seen) == (event["direction"] == "server-to-client")
        seen.add(event["payload"])
    assert len(seen) == 20000


def test_stderr_and_status_pass_while_input_is_open(trace, start):
    recorder = start(
        "record", "-o", trace, "--", *python("import os; os.write(2, b'no'); os._exit(7)")
    )

    assert (recorder.wait(), recorder.stderr.read()) == (7, b"no")
    assert events(trace, event="transport-abort")[0]["exit"] == {"code": 7}


def test_a_crash_is_recorded_before_the_client_can_react(trace, start):
    recorder = start("record", "-o", trace, "--", *python("import os; os._exit(1)"))
    recorder.stdout.read()
    assert events(trace)[-1]["exit"] == {"code": 1}


@pytest.mark.slow
def test_a_server_that_closes_its_output_and_lives_on_is_seen_to(trace, start):
    recorder = start("record", "-o", trace, "--", *python("import os; os.close(1); os.read(0, 1)"))
    assert (recorder.stdout.read(), recorder.poll()) == (b"", None)


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGUSR1"])
@pytest.mark.slow
def test_a_signal_reaches_the_server_and_ends_the_recorder_alike(name, trace, start):
    recorder = start("record", "-o", trace, "--", *CAT)
    recorder.stdin.write(PING + b'{"half')
    recorder.stdin.flush()
    recorder.stdout.read(len(PING) + 6)

    recorder.send_signal(number := getattr(signal, name))

    assert recorder.wait() == -number
    *_, half, end = events(trace)
    assert half["lacks"] == ["payload"]
    assert end["exit"] == {"signal": number, "by": "client"}


@posix_only
@pytest.mark.parametrize("how", ["end of input", "terminate", "kill"])
@pytest.mark.slow
def test_no_process_is_left_behind(how, trace, start):
    recorder = start("record", "-o", trace, "--", *WITH_CHILD)
    pids = json.loads(recorder.stdout.readline())
    assert all(map(is_running, pids))

    recorder.stdin.close() if how == "end of input" else getattr(recorder, how)()
    recorder.wait()

    eventually(lambda: not any(map(is_running, pids)))
    assert events(trace, kind="message")[0]["payload"] == pids


@posix_only
@pytest.mark.slow
def test_no_process_is_left_by_a_recorder_killed_as_the_server_starts(trace, tmp_path, start):
    script = f"echo $$ > '{tmp_path}/pid'; kill -9 $PPID; exec sleep 100"
    assert start("record", "-o", trace, "--", "sh", "-c", script).wait() == -signal.SIGKILL
    eventually(lambda: not is_running(int((tmp_path / "pid").read_text())))


@posix_only
@pytest.mark.slow
def test_output_that_a_helper_writes_just_after_the_servers_end_passes(trace):
    script = "(while kill -0 $$; do :; done 2>/dev/null; sleep 0.1; echo 1) &"
    assert run("record", "-o", trace, "--", "sh", "-c", script).stdout == b"1\n"
    assert [event.get("payload") for event in events(trace)[-2:]] == [1, None]


@posix_only
@pytest.mark.slow
def test_a_closed_output_does_not_send_the_traffic_into_the_trace(trace):
    run("record", "-o", trace, "--", *CAT, input=PING, preexec_fn=lambda: os.close(1))
    assert len(events(trace, kind="message")) == 2


@pytest.mark.slow
def test_a_slow_reader_gets_all_that_the_server_wrote(trace, start):
    recorder = start("record", "-o", trace, "--", *python("print('x' * 100_000)"))
    eventually(lambda: trace.exists() and trace.stat().st_size)
    with pytest.raises(subprocess.TimeoutExpired):
        recorder.wait(1.5)
    assert recorder.stdout.read().strip() == b"x" * 100_000


UNKEEPABLE = {
    "long": lambda: b'"' + b"x" * MAX_MESSAGE_BYTES + b'"',
    "very deep": lambda: b"[" * 100_000 + b"]" * 100_000,
    "just too deep": lambda: b"[" * 200 + b"]" * 200,
    "long integer": lambda: b"9" * 5000,
    "huge number": lambda: b"1e999",
    "repeated key": lambda: b'{"id":1,"id":2}',
}


@pytest.mark.slow
def test_a_message_that_cannot_be_kept_passes_and_the_trace_says_so(trace):
    sent = b"".join(make() + b"\n" + PING for make in UNKEEPABLE.values())

    assert run("record", "-o", trace, "--", *CAT, input=sent).stdout == sent

    echoed = events(trace, kind="message", direction="server-to-client")
    for name, lost, ping in zip(UNKEEPABLE, echoed[::2], echoed[1::2], strict=True):
        assert lost.get("lacks") == ["payload"], name
        assert lost["payload"].startswith("[message not recorded")
        assert ping["payload"] == json.loads(PING)


@posix_only
@pytest.mark.slow
def test_a_full_disk_does_not_break_the_traffic(trace):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    done = run("record", "-o", trace, "--", *CAT, input=PING * 500, preexec_fn=limit_files)

    assert (done.returncode, done.stdout) == (0, PING * 500)
    assert done.stderr.count(b"cannot write to") == 1
    assert events(trace)[-1]["lacks"] == ["events"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--", *CAT], 2, "exists. Pass --force"),
        (["--force", "--", "no-such-server-anywhere"], 127, "cannot run no-such-server-anywhere"),
        (["--force"], 2, "name the server"),
        (["--force", "--listen", "0", "--", *CAT], 2, "--listen needs --upstream"),
        (["--force", "--upstream", "127.0.0.1/mcp"], 2, "--upstream must start with http://"),
        (["--force", "--upstream", "http://a:b@127.0.0.1/"], 2, "user name or password"),
        (["--force", "--upstream", "http://127.0.0.1/", "--listen", "x"], 2, "takes HOST:PORT"),
    ],
)
def test_a_wrong_call_says_why_and_keeps_the_old_trace(arguments, status, words, trace):
    trace.write_text("old")
    done = CliRunner().invoke(build_app(("record",)), ["record", "-o", str(trace), *arguments])
    assert (done.exit_code, trace.read_text()) == (status, "old")
    assert words in done.stderr
