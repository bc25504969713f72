"""Every option of a run. Flags, config keys and Action inputs all come from here."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from mcp_trace import catalog
from mcp_trace.errors import UsageError, nearest
from mcp_trace.report.selectors import selected
from mcp_trace.revisions import REVISIONS
from mcp_trace.trace.limits import MAX_DEPTH, MAX_EVENTS, MAX_LINE_BYTES, Limits
from mcp_trace.user_files import first_fault

Format = Literal["text", "json", "sarif", "junit", "markdown"]


def _split_by(separator: str) -> BeforeValidator:
    """Takes one string as well as a list, and several values in each string."""

    def split(value: object) -> object:
        texts = [value] if isinstance(value, str) else value
        if not isinstance(texts, list | tuple) or not all(isinstance(t, str) for t in texts):
            return value
        return [word for text in texts for word in re.split(separator, text) if word]

    return BeforeValidator(split)


Words = Annotated[list[str], _split_by(r"[\s,]+")]
Paths = Annotated[list[str], _split_by(r"\n")]


class Options(BaseModel):
    model_config = ConfigDict(
        strict=True,
        frozen=True,
        extra="forbid",
        defer_build=True,
        alias_generator=lambda name: name.removesuffix("_file").replace("_", "-"),
    )

    traces: Paths = Field([], description="Trace files, folders or globs; `!` excludes.")
    reports: Paths = Field([], description="JSON reports of earlier runs, to merge.")
    client_log: str | None = Field(None, description="What a client wrote, as JSON-RPC lines.")
    server_log: str | None = Field(None, description="What its server wrote.")
    revision: str | None = Field(None, description="Judge under this revision, whatever is agreed.")
    strict_format: bool = Field(False, description="Refuse anything but plain JSON Lines.")
    max_line_bytes: int = Field(MAX_LINE_BYTES, ge=1, description="The longest line to read.")
    max_events: int = Field(MAX_EVENTS, ge=1, description="The most events to read in a trace.")
    max_depth: int = Field(MAX_DEPTH, ge=1, le=800, description="The deepest nesting to read.")
    jobs: int = Field(0, ge=0, description="How many files to judge at once; 0 is one per core.")

    party: Literal["both", "server", "client"] = Field("both", description="Whom to judge.")
    fail_on: Literal["error", "warning", "never"] = Field(
        "error", description="The mildest finding that fails the gate."
    )
    ignore: Words = Field([], description="Clause IDs or patterns whose findings do not count.")
    require: Words = Field([], description="Clause IDs or patterns that must be observed and pass.")
    require_revision: Words = Field([], description="Revisions that the server must have spoken.")
    baseline: str | None = Field(None, description="A file of findings to accept.")
    write_baseline: str | None = Field(None, description="Accept this run's findings in this file.")
    compare: str | None = Field(None, description="An earlier JSON report, to show what changed.")
    portability: Words = Field([], description="Clients to give portability advice for, or `all`.")
    fail_on_portability: bool = Field(False, description="Let portability advice fail the gate.")

    source_root: str | None = Field(None, description="Find each finding's source in this folder.")
    anchor: str | None = Field(None, description="A file for findings that have no other place.")
    format: Format = Field("text", description="What to print on standard output.")
    sarif_file: str | None = Field(None, description="Write SARIF to this file.")
    junit_file: str | None = Field(None, description="Write JUnit XML to this file.")
    summary_file: str | None = Field(None, description="Write the markdown summary to this file.")
    json_file: str | None = Field(None, description="Write the JSON report to this file.")

    @property
    def limits(self) -> Limits:
        return Limits(self.max_line_bytes, self.max_events, self.max_depth)

    @property
    def advice_for(self) -> frozenset[str]:
        return _clients() if "all" in self.portability else frozenset(self.portability)

    @property
    def files(self) -> dict[Format, str]:
        named: dict[Format, str | None] = {
            "json": self.json_file,
            "sarif": self.sarif_file,
            "junit": self.junit_file,
            "markdown": self.summary_file,
        }
        return {kind: path for kind, path in named.items() if path}

    @field_validator("revision", "require_revision")
    @classmethod
    def _known_revisions(cls, value: str | list[str] | None) -> str | list[str] | None:
        for revision in [value] if isinstance(value, str) else value or []:
            if revision not in REVISIONS:
                raise ValueError(f"{revision} is an unknown revision; use {', '.join(REVISIONS)}")
        return value

    @field_validator("ignore")
    @classmethod
    def _known_clauses(cls, selectors: list[str]) -> list[str]:
        for selector in selectors:
            selected(selector)
        return selectors

    @field_validator("require")
    @classmethod
    def _judged_clauses(cls, selectors: list[str]) -> list[str]:
        for selector in selectors:
            if not any(clause.judged and not clause.is_advice for clause in selected(selector)):
                raise ValueError(f"{selector} can never pass: no trace is judged against it")
        return selectors

    @field_validator("portability")
    @classmethod
    def _known_clients(cls, names: list[str]) -> list[str]:
        names = [name.lower() for name in names]
        for name in names:
            if name != "all" and name not in _clients():
                known = ", ".join(sorted(_clients()))
                raise ValueError(f"{name} is not one of all, {known}{nearest(name, _clients())}")
        return names


KEYS: Final = {field.alias or name: name for name, field in Options.model_fields.items()}
"""The field behind each flag and config key."""
PATH_KEYS: Final = (
    *("traces", "reports", "client-log", "server-log", "baseline", "write-baseline", "compare"),
    *("source-root", "sarif", "junit", "summary", "json"),
)
"""The keys whose values are paths from the working directory."""


def key_of(name: str) -> str:
    """`fail_on` and `sarif-file` are other spellings of `fail-on` and `sarif`."""
    key = name.replace("_", "-")
    return key.removesuffix("-file") if key.replace("-", "_") in Options.model_fields else key


def build_options(values: Mapping[str, Any], place: Callable[[str], str] = str) -> Options:
    """Checks the values. `place` says where a key came from, for the error."""
    keyed = {key_of(name): value for name, value in values.items()}
    for key in keyed.keys() - KEYS.keys():
        raise UsageError(f"{place(key)}: there is no such option{nearest(key, KEYS)}")
    try:
        return Options.model_validate(keyed)
    except ValidationError as error:
        where, fault = first_fault(error)
        raise UsageError(f"{place(str(where[0]))}: {fault}") from None


def _clients() -> frozenset[str]:
    return frozenset(client for rule in catalog.rules() for client in rule.clients)
