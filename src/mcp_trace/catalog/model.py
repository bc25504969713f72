"""What the catalog says of a clause."""

from typing import Final, Literal

import msgspec

from mcp_trace.protocol.extensions import Extension

SPECIFICATION: Final = "https://modelcontextprotocol.io/specification"

Level = Literal["MUST", "MUST NOT", "SHOULD", "SHOULD NOT", "ADVICE"]
Bound = Literal["client", "server", "both"]
TransportName = Literal["stdio", "http"]


class Citation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where some revisions state a rule. The optional members override the rule's."""

    id: str
    revisions: tuple[str, ...]
    """A revision that repeats the rules of another is not listed; see `Traits.rules_of`."""
    section: str
    """A page and anchor of the specification, or a whole URL."""
    level: Level | None = None
    party: Bound | None = None
    transport: TransportName | None = None


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One obligation: an entry in a file under `rules/`."""

    summary: str
    level: Level
    party: Bound
    cited: tuple[Citation, ...]
    checks: tuple[str, ...] = ()
    fix: str = ""
    exercise: str = ""
    """The traffic that would put the rule to the test."""
    excluded: str = ""
    """Why no trace can show a breach. Where one could, it starts with "Not judged yet"."""
    partial: str = ""
    """A sentence on the part of the rule that its checks do not see. A pass says nothing of it."""
    transport: TransportName | None = None
    unobserved_on: TransportName | None = None
    """Another transport, on which the rule is reported as not observed and not as inapplicable."""
    capability: str = ""
    """Such as `server.tools`, `either.tasks` or `authorization`. Where a session is known to lack
    it, a rule that was not observed is not applicable."""
    extension: Extension | None = None
    """The protocol extension that states the rule. The rule is in force from the message in which
    either party declares the extension, and is not applicable to a session where neither does.
    Memos that only its checks take are filled from then on."""
    option: str = ""
    """For a rule that the user sets and no check judges: the option that puts it in force."""
    clients: tuple[str, ...] = ()
    """For portability advice: the clients that it concerns."""


class Clause(msgspec.Struct, frozen=True):
    """A rule under one ID in one revision."""

    id: str
    revision: str
    level: Level
    party: Bound
    transport: TransportName | None
    url: str
    rule: Rule

    @property
    def key(self) -> str:
        return f"{self.id}@{self.revision}"

    @property
    def area(self) -> str:
        return self.id.partition("-")[0]

    @property
    def judged(self) -> bool:
        return bool(self.rule.checks or self.rule.option)

    @property
    def is_advice(self) -> bool:
        return self.level == "ADVICE"

    @property
    def is_in_specification(self) -> bool:
        """Only such a clause has a row in a report, and counts towards coverage."""
        return not (self.is_advice or self.rule.option)

    @property
    def is_must(self) -> bool:
        return self.level.startswith("MUST")
