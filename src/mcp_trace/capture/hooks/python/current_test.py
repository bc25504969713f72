"""Keeps the name of the test that is running."""

from __future__ import annotations

import os
from functools import wraps
from typing import Any

_VARIABLE = "PYTEST_CURRENT_TEST"


def _from_pytest() -> str | None:
    return os.environ.get(_VARIABLE, "").removesuffix(" (call)") or None


# A server that a test started inherits the variable.
name = _from_pytest()


def patch_pytest(runner: Any) -> None:
    """Copies the variable as pytest sets it, since many tests clear the environment."""
    update = runner._update_current_test_var

    @wraps(update)
    def update_and_copy(*args: Any, **kwargs: Any) -> None:
        global name
        update(*args, **kwargs)
        name = _from_pytest()

    runner._update_current_test_var = update_and_copy


def patch_unittest(result: Any) -> None:
    start = result.TestResult.startTest

    @wraps(start)
    def start_and_note(self: Any, test: Any) -> Any:
        global name
        name = test.id() if hasattr(test, "id") else None
        return start(self, test)

    result.TestResult.startTest = start_and_note
