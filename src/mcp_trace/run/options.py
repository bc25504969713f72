"""Every option of a run. Flags, config keys and Action inputs all come from here."""

import re
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, Final, Literal, get_args

from mcp_trace import catalog
from mcp_trace.errors import UsageError, nearest
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.render import Format
from mcp_trace.report.model import FailOn
from mcp_trace.report.selectors import selected
from mcp_trace.trace.limits import MAX_DEPTH, MAX_EVENTS, MAX_LINE_BYTES, Limits

_DEEPEST: Final = 800
"""Python's own stack gives out not far beyond this."""


def _clients() -> frozenset[str]:
    return frozenset(client for rule in catalog.rules() for client in rule.clients)


def _known_revision(revision: str) -> None:
    if revision not in REVISIONS:
        raise ValueError(f"{revision} is an unknown revision; use {', '.join(REVISIONS)}")


def _judged_clause(selector: str) -> None:
    if not any(clause.judged and not clause.is_advice for clause in selected(selector)):
        raise ValueError(f"{selector} can never pass: no trace is judged against it")


def _known_client(name: str) -> None:
    if name.lower() not in {"all", *_clients()}:
        known = ", ".join(sorted(_clients()))
        raise ValueError(f"{name} is not one of all, {known}{nearest(name, _clients())}")


def _within(least: int, most: float = float("inf")) -> Callable[[int], None]:
    def check(number: int) -> None:
        if not least <= number <= most:
            raise ValueError(
                f"should be at least {least}" if number < least else f"should be at most {most}"
            )

    return check


def _option(help: str, default: object = None, check: Callable[[Any], object] | None = None) -> Any:
    return field(default=default, metadata={"help": help, "check": check})


def _list(help: str, check: Callable[[str], object] | None = None, apart: str = r"[\s,]+") -> Any:
    """Each string given for it may hold several values, set `apart` by this pattern."""
    return field(default_factory=list, metadata={"help": help, "check": check, "apart": apart})


@dataclass(frozen=True)
class Options:
    traces: list[str] = _list("Trace files, folders or globs; `!` excludes.", apart="\n")
    reports: list[str] = _list("JSON reports of earlier runs, to merge.", apart="\n")
    client_log: str | None = _option("What a client wrote, as JSON-RPC lines.")
    server_log: str | None = _option("What its server wrote.")
    revision: str | None = _option("Judge under this revision alone.", None, _known_revision)
    strict_format: bool = _option("Refuse anything but plain JSON Lines.", False)
    max_line_bytes: int = _option("The longest line to read.", MAX_LINE_BYTES, _within(1))
    max_events: int = _option("The most events to read in a trace.", MAX_EVENTS, _within(1))
    max_depth: int = _option("The deepest nesting to read.", MAX_DEPTH, _within(1, _DEEPEST))
    jobs: int = _option("How many cores to use; 0 means all that help.", 0, _within(0))

    party: Literal["both", "server", "client"] = _option("Whom to judge.", "both")
    fail_on: FailOn = _option("The mildest finding that fails the gate.", "error")
    ignore: list[str] = _list("Clause IDs or patterns whose findings do not count.", selected)
    require: list[str] = _list("Clauses that must be observed and pass.", _judged_clause)
    require_revision: list[str] = _list("Revisions that must have been spoken.", _known_revision)
    baseline: str | None = _option("A file of findings to accept.")
    write_baseline: str | None = _option("Accept this run's findings in this file.")
    compare: str | None = _option("An earlier JSON report, to show what changed.")
    portability: list[str] = _list("Clients to give advice for, or `all`.", _known_client)
    fail_on_portability: bool = _option("Let portability advice fail the gate.", False)

    source_root: str | None = _option("Find each finding's source in this folder.")
    anchor: str | None = _option("A file for findings that have no other place.")
    format: Format = _option("What to print on standard output.", "text")
    sarif_file: str | None = _option("Write SARIF to this file.")
    junit_file: str | None = _option("Write JUnit XML to this file.")
    summary_file: str | None = _option("Write the markdown summary to this file.")
    json_file: str | None = _option("Write the JSON report to this file.")

    job_summary: bool = True
    annotations: bool = True

    @property
    def limits(self) -> Limits:
        return Limits(self.max_line_bytes, self.max_events, self.max_depth)

    @property
    def advice_for(self) -> frozenset[str]:
        names = frozenset(name.lower() for name in self.portability)
        return _clients() if "all" in names else names

    @property
    def files(self) -> dict[Format, str]:
        named: dict[Format, str | None] = {
            "json": self.json_file,
            "sarif": self.sarif_file,
            "junit": self.junit_file,
            "markdown": self.summary_file,
        }
        return {kind: path for kind, path in named.items() if path}


FIELDS: Final = {
    f.name.removesuffix("_file").replace("_", "-"): f for f in fields(Options) if f.metadata
}
"""The field behind each flag and config key."""
SWITCHES: Final = {"summary": "job_summary", "annotations": "annotations"}
"""The field behind each input and config key that only the Action heeds."""
SOURCE_KEYS: Final = ("traces", "reports", "client-log", "server-log")
PATH_KEYS: Final = (
    *(*SOURCE_KEYS, "baseline", "write-baseline", "compare"),
    *("source-root", "sarif", "junit", "summary", "json"),
)
"""The keys whose values are paths from the working directory."""


def key_of(name: str) -> str:
    """`fail_on` and `sarif-file` are other spellings of `fail-on` and `sarif`."""
    key = name.replace("_", "-")
    return key.removesuffix("-file") if key.replace("-", "_") in Options.__annotations__ else key


def choices(option: Field[Any]) -> tuple[str, ...]:
    return tuple(choice for choice in get_args(option.type) if isinstance(choice, str))


def build_options(values: Mapping[str, Any], place: Callable[[str], str] = str) -> Options:
    """Checks values that already have the right types. `place` names a key in an error."""
    checked = {}
    for name, value in values.items():
        option = FIELDS[key_of(name)]
        try:
            checked[option.name] = _checked(option, value)
        except ValueError as error:
            raise UsageError(f"{place(key_of(name))}: {error}") from None
    options = Options(**checked)
    for kind, path in options.files.items():
        if path == "-":
            unset: dict[str, Any] = {FIELDS["summary" if kind == "markdown" else kind].name: None}
            if options.format not in ("text", kind):
                raise UsageError(f"standard output cannot take both {options.format} and {kind}")
            options = replace(options, format=kind, **unset)
    return options


def _checked(option: Field[Any], value: Any) -> Any:
    if apart := option.metadata.get("apart"):
        texts = [value] if isinstance(value, str) else value
        value = [word for text in texts for word in re.split(apart, text) if word]
    if (allowed := choices(option)) and value not in allowed:
        *others, last = map(repr, allowed)
        raise ValueError(f"should be {', '.join(others)} or {last}, not {value!r}")
    if value == "":
        return None
    if value is not None and (check := option.metadata["check"]):
        for item in value if apart else [value]:
            check(item)
    return value
