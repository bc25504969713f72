"""`record` passes a server's standard error on, and keeps its end only after a crash."""

import pytest

from tests.capture.support import events, python, run


@pytest.mark.parametrize(("status", "kept"), [(3, ["api_key=[masked]", "KeyError"]), (0, None)])
def test_standard_error_passes_unchanged_and_explains_a_crash(trace, status, kept):
    said = b"api_key=open-sesame\nKeyError\n"
    server = python(f"import os, sys\nsys.stdin.read()\nos.write(2, {said!r})\nsys.exit({status})")
    done = run("record", "-o", trace, "--", *server, input=b"{}\n")
    assert (done.returncode, done.stderr) == (status, said)
    assert events(trace)[-1]["exit"].get("stderr_tail") == kept


def test_a_given_secret_that_a_crash_repeats_stays_out_of_the_trace(trace, monkeypatch):
    monkeypatch.setenv("NOTES_API_KEY", "barley-and-rye")
    said = "'refused', sys.argv[2], 'and', os.environ['NOTES_API_KEY']"
    server = python(f"import os, sys\nsys.stdin.read()\nsys.exit(' '.join([{said}]))")
    run("record", "-o", trace, "--", *server, "--password", "open-sesame", input=b"{}\n")
    assert events(trace)[-1]["exit"]["stderr_tail"] == ["refused REDACTED and REDACTED"]
