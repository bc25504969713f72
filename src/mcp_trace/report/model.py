"""The report, as `--json` writes it and `merge` reads it.

These classes are public, and callers may rely on their being dataclasses.
"""

from dataclasses import dataclass, field
from typing import Final, Literal

from mcp_trace.report.contracts import ContractChange, ContractComparison, Server
from mcp_trace.report.readiness import Readiness
from mcp_trace.report.sdks import SdkFault, SdkSigns

Party = Literal["client", "server"]
Severity = Literal["error", "warning", "notice"]
Outcome = Literal["fail", "warn", "pass", "not-observed", "not-applicable", "excluded"]
FailOn = Literal["error", "warning", "never"]
Verdict = Literal["pass", "fail", "incomplete"]

PASSED: Final = 0
GATE_FAILED: Final = 1
COULD_NOT_JUDGE: Final = 2
MALFORMED: Final = 3

MAX_OCCURRENCES: Final = 20
MAX_FORMER_NAMES: Final = 1000
THE_REST: Final = "others"
"""The kind of subject that all further faults share, once a check has found too many."""


@dataclass(frozen=True, kw_only=True)
class Gap:
    """Something that a run failed to show."""

    kind: Literal["server", "recording", "party", "job"]
    """The server did not work, a recording is partial, or a merged job left out a party or all."""
    cause: str
    remedy: str = ""
    blocks: bool = True
    """It keeps the run from passing, unless `--allow-partial` is given."""


LOST_EVENTS: Final = Gap(
    kind="recording", cause="the recording lost events", remedy="record the session again"
)


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A request that the server did not fulfil."""

    method: str
    line: int
    outcome: str
    """What it got, such as `HTTP 503` or `no answer`."""
    server: str = ""
    """For a list, the name that the server gave."""
    is_later_page: bool = False


@dataclass(frozen=True, kw_only=True)
class Service:
    """What one trace shows of whether the server works."""

    succeeded: list[str] = field(default_factory=list)
    """The methods that got a result. `other` stands for any that is unknown."""
    first_failure: Failure | None = None
    failed_lists: list[Failure] = field(default_factory=list)
    """The first for each declared list that was properly asked for and never worked."""
    listed: dict[str, list[str]] = field(default_factory=dict)
    """For each list's method, the names of the servers that gave a page."""
    listed_to_end: dict[str, list[str]] = field(default_factory=dict)
    """Likewise for the last page."""
    outage: Failure | None = None
    """The first of several proper requests that got HTTP 404 or 5xx after a session opened."""

    def disproves(self, failure: Failure) -> bool:
        """Whether that list did work here. A server with no name may be any of them."""
        worked = self.listed_to_end if failure.is_later_page else self.listed
        names = worked.get(failure.method, ())
        return any(name in ("", failure.server) or not failure.server for name in names)


@dataclass(frozen=True, kw_only=True)
class Trace:
    """One input file."""

    path: str
    events: int = 0
    sessions: int = 0
    revisions: list[str] = field(default_factory=list)
    agreed: list[str] = field(default_factory=list)
    """Those of `revisions` that the server spoke, and that were not merely proposed to it."""
    error: str | None = None
    """Why the file, or the rest of it, was not judged. It names the file and the line."""
    error_line: int | None = None
    exit_code: int = PASSED
    """What `error` makes of the run: 2 or 3."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what the recording did not keep, and so could not show."""
    gaps: list[Gap] = field(default_factory=list)
    """What the trace itself says was left out."""
    service: Service | None = None
    """None in a report of 1.0.0."""
    parties: list[Party] = field(default_factory=lambda: ["client", "server"])
    """Whose findings the report holds for this trace."""
    sdk_signs: list[SdkSigns] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Count:
    examined: int
    violations: int


@dataclass(frozen=True, kw_only=True)
class ClauseResult:
    """How one clause of one revision fared."""

    id: str
    revision: str
    level: str
    outcome: Outcome
    examined: int = 0
    violations: int = 0
    by_party: dict[Party, Count] = field(default_factory=dict)
    """The same counts for each party that was examined, so that `merge` can apply `--party`."""
    ignored: bool = False
    """`--ignore` names the clause, or every finding that breaks it is ignored."""
    accepted: bool = False
    """It was broken, and the baseline accepts every such finding that is not ignored."""
    partial: bool = False
    """The checks see only a part of the clause, so `pass` says nothing of the rest."""
    unseen: str | None = None
    """A sentence on that rest."""

    @property
    def key(self) -> str:
        return f"{self.id}@{self.revision}"


@dataclass(frozen=True, kw_only=True)
class Occurrence:
    trace: str
    line: int
    seq: int
    pointer: str = ""
    """A JSON pointer into the message's payload; empty for the whole event."""
    excerpt: str = ""
    """The member at fault: one short line, with secrets masked."""
    related_line: int | None = None
    """An earlier line of the same trace that explains this one."""
    test: str | None = None
    """The test that provoked it, in a trace from `mcp-trace run`."""


@dataclass(frozen=True, kw_only=True)
class Subject:
    """The thing at fault. It is the same in every recording of the same fault."""

    kind: str = ""
    """`tool`, `prompt`, `resource`, `resource-template`, `method`, `header`, `stdout`, or empty."""
    name: str = ""
    part: str = ""
    """Where in the thing, such as `inputSchema/properties/city`."""

    def __str__(self) -> str:
        return " ".join(word for word in (self.kind, self.name, self.part) if word) or "session"


@dataclass(frozen=True, kw_only=True)
class FormerName:
    """A check and subject under which an earlier release reported a fault."""

    check: str
    subject: Subject


@dataclass(frozen=True, kw_only=True)
class Location:
    """A line of a file, relative to the root of the user's repository."""

    path: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Step:
    """One event near a finding, as the HTML report's sequence diagram shows it."""

    line: int
    sender: Party
    kind: Literal["message", "http", "lifecycle"]
    label: str
    text: list[str]
    """The lines of its content, shortened and masked."""
    marked: list[int] = field(default_factory=list)
    """The indexes in `text` of the member at fault."""
    at_fault: bool = False
    deliberate: bool = False
    skipped: int = 0
    """How many events of the file lie between the step before and this one."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One defect, however often it recurs and however many clauses restate it."""

    clauses: list[str]
    """The first is the most specific, and names the finding."""
    revision: str
    severity: Severity
    party: Party
    message: str
    fingerprint: str
    count: int
    occurrences: list[Occurrence]
    source: Location | None = None
    """The line that defines or prints the subject."""
    accepted: str | None = None
    """The baseline's reason."""
    ignored: bool = False
    check: str = ""
    subject: Subject = field(default_factory=Subject)
    anchor: Location | None = None
    """Where to show a finding that has no `source` and whose trace is not committed."""
    formerly: list[FormerName] = field(default_factory=list)
    """Lets older baselines and reports match a finding that has since been named otherwise."""
    stderr: list[str] = field(default_factory=list)
    """For a crash: the last lines of the server's standard error."""
    sdks: list[SdkFault] = field(default_factory=list)
    """The SDKs whose known behaviour this is: more than one only if its traces differ in SDK."""
    context: list[Step] = field(default_factory=list)
    """The events around the first occurrence. Only a run that writes HTML collects them."""

    @property
    def key(self) -> str:
        return f"{self.clauses[0]}@{self.revision}"

    @property
    def is_open(self) -> bool:
        return self.accepted is None and not self.ignored

    @property
    def is_advice(self) -> bool:
        """Portability advice, which has no row in `Report.clauses`."""
        return self.clauses[0].startswith("PORT-")

    @property
    def place(self) -> Location:
        """Where annotations and SARIF results go."""
        first = self.occurrences[0]
        return self.source or self.anchor or Location(path=first.trace, line=first.line)


@dataclass(frozen=True, kw_only=True)
class Tool:
    """What the tools of one name did, in all the traces. Deliberate faults do not count."""

    name: str
    calls: int = 0
    """A call that was cancelled or did not finish has neither succeeded nor failed."""
    succeeded: int = 0
    failed: int = 0
    commonest_error: str | None = None
    listed: bool = True
    has_output_schema: bool = False
    unchecked: int = 0
    """Successful results that no list of their session gave a definition for."""
    errors: dict[str, int] = field(default_factory=dict)
    """How often each error came. Of many different ones, each trace keeps the ten commonest."""
    servers: dict[str, bool] = field(default_factory=dict)
    """Whether it ever succeeded, on each named server where a call of it ended."""
    seen: Occurrence
    """Its first failure, or else its first mention."""


@dataclass(frozen=True, kw_only=True)
class UnusedEntry:
    """A baseline entry that accepted nothing."""

    clause: str
    revision: str
    subject: str
    why: Literal["stale", "expired"]
    expires: str | None = None


@dataclass(frozen=True, kw_only=True)
class Change:
    """A finding that only one of two reports has."""

    clauses: list[str]
    revision: str
    severity: Severity
    party: Party
    message: str
    fingerprint: str


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """What changed since an earlier report."""

    new: list[Change] = field(default_factory=list)
    fixed: list[Change] = field(default_factory=list)
    no_longer_observed: list[str] = field(default_factory=list)
    """Keys of the clauses that were examined then and are not now."""


@dataclass(frozen=True, kw_only=True)
class Config:
    """The config file from which a run took options."""

    path: str
    loosenings: list[str] = field(default_factory=list)
    """Those of its settings that let more pass, such as `fail-on = "never"`."""


@dataclass(frozen=True, kw_only=True)
class Report:
    format: Literal[1] = 1
    verdict: Verdict
    exit_code: int
    reason: str
    """One sentence: why the gate passed or failed, or why the traces could not be judged."""
    fail_on: FailOn = "error"
    traces: list[Trace]
    clauses: list[ClauseResult]
    findings: list[Finding]
    """The most important first."""
    errors: list[str] = field(default_factory=list)
    """What kept the run from judging, apart from the errors of single traces."""
    unmet: list[str] = field(default_factory=list)
    """One sentence for each `--require` or `--require-revision` that does not hold."""
    unused_baseline: list[UnusedEntry] = field(default_factory=list)
    comparison: Comparison | None = None
    tools: list[Tool] = field(default_factory=list)
    """In order of name."""
    gaps: list[Gap] = field(default_factory=list)
    """What the run failed to show. It is empty if the run could not judge."""
    notes: list[str] = field(default_factory=list)
    """Sentences on why findings have no line in the source."""
    config: Config | None = None
    probe_entries: list[str] = field(default_factory=list)
    """From `probe`: TOML to paste into the config, for each tool that never succeeded."""
    changes: list[ContractChange] = field(default_factory=list)
    """The changes against the contract, the worst first."""
    contract: ContractComparison | None = None
    servers: list[Server] = field(default_factory=list)
    """What each server offers, so that `merge` can write a contract or compare with one."""
    readiness: Readiness | None = None
    """The advice of `--readiness`."""

    def open_findings(self, severity: Severity) -> list[Finding]:
        return [f for f in self.findings if f.severity == severity and f.is_open]
