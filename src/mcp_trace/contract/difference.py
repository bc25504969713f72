"""One change, and the rules of the catalog that changes fall under."""

from enum import StrEnum
from typing import Any, NamedTuple

from mcp_trace.report.contracts import ChangeClass


class Rule(StrEnum):
    REMOVED = "API-501"
    INPUT = "API-502"
    OUTPUT = "API-503"
    HINT = "API-504"
    CAPABILITY = "API-505"
    REVISION = "API-506"
    FAILS = "API-507"
    WORDING = "API-508"
    OTHER = "API-509"


class Difference(NamedTuple):
    rule: Rule
    level: ChangeClass
    check: str
    """A name for the kind of change. Baselines hold it, so it never changes."""
    words: str
    """A clause that says what changed, without the subject's name or a full stop."""
    part: str = ""
    """Where in the subject, such as `inputSchema/properties/city`."""
    witness: Any = None
    texts: tuple[str, str] | None = None
    """A description, before and after."""


def of_description(whose: str, part: str, before: str, after: str) -> Difference:
    verb = "changed" if before and after else "is gone" if before else "is new"
    words = f"the description{whose and ' of '}{whose} {verb}"
    return Difference(Rule.WORDING, "risky", "description", words, part, texts=(before, after))
