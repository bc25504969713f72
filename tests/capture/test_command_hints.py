import sys
from pathlib import Path

import pytest

from mcp_trace.capture.child import CannotStart, find_program

PYTHON = Path(sys.executable)


@pytest.mark.parametrize(
    ("program", "ending"),
    [
        ("http://localhost:3000/mcp", "with --upstream"),
        (f"{PYTHON.name} server.py", "as one word"),
        ("PORT=3000", "before its variables"),
        ("no such server", "No such file or directory"),
    ],
)
def test_a_command_that_is_not_found_gets_a_hint_at_the_likely_mistake(
    program, ending, monkeypatch
):
    monkeypatch.setenv("PATH", str(PYTHON.parent))
    with pytest.raises(CannotStart) as raised:
        find_program(program)
    assert str(raised.value).endswith(ending)
