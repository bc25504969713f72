"""Tells a plausible protocol version from other text."""

import re
from datetime import date
from typing import Final

DATE: Final = re.compile(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])")


def could_be_a_revision(version: str) -> bool:
    """MCP began in 2024, and a date far in the future, such as 2099-01-01, is a placeholder."""
    return "draft" in version.lower() or (is_date(version) and "2024" <= version < "2050")


def is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return DATE.fullmatch(text) is not None
