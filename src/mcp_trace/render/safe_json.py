"""JSON that is safe to print in a job's log."""

import json
import re
from collections.abc import Callable
from typing import Any, Final

_BRACKET_COMMAND: Final = re.compile(r"#(?=#[A-Za-z]*\[)")


def dumps(value: object, default: Callable[[Any], object] | None = None) -> str:
    """Indented JSON in ASCII, so that lone surrogates survive, with workflow commands escaped."""
    indented = json.dumps(value, default=default, indent=2)
    return _BRACKET_COMMAND.sub(r"\\u0023", indented) + "\n"
