"""The plain way into `validate` reads arguments just as typer does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_trace.cli import flags, validate
from mcp_trace.cli.shortcut import read_plain
from mcp_trace.run.options import FIELDS
from tests.sample_runs import run_cli

FLAGS = [f"--{key}" for key in (*FIELDS, "config", "no-strict-format", "unknown")]
values = st.sampled_from(["a", "b c", "12", "-3", "٣", "", "-", "--", "-x", "a=b", "--party"])
flag = st.sampled_from(FLAGS)
pieces = st.one_of(
    st.tuples(values),
    st.tuples(flag),
    st.tuples(flag, values),
    st.tuples(st.builds("{}={}".format, flag, values)),
)


@settings(max_examples=150)
@given(st.lists(pieces, max_size=4))
def test_whatever_the_shortcut_takes_typer_takes_alike(parts):
    arguments, calls = [word for part in parts for word in part], []
    if (plain := read_plain(arguments)) is None:
        return
    with pytest.MonkeyPatch.context() as patch:
        named = lambda given, config: given | ({} if config is None else {"config": config})  # noqa: E731
        patch.setattr(flags, "flag_options", named)
        patch.setattr(validate, "judge_traces", lambda *call: calls.append(call))
        run_cli("validate", *arguments)
    assert calls == [plain]


def test_an_ordinary_call_takes_the_shortcut():
    arguments = "a.jsonl --ignore TOOL --ignore=TRAN --jobs 2 --strict-format -".split()  # noqa: SIM905
    given = {"ignore": ["TOOL", "TRAN"], "jobs": 2, "strict-format": True}
    assert read_plain(arguments) == (["a.jsonl", "-"], given)
    assert read_plain(["--help"]) is None
