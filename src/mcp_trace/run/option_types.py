"""The parts that `options.py` declares its fields with: descriptions, value types and checks."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from mcp_trace import catalog
from mcp_trace.errors import nearest
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.report.selectors import selected


class Group(StrEnum):
    """An option's purpose. It is a heading in `--help`, and a command takes whole groups."""

    SERVER = "The server"
    TRACE = "The trace"
    TOOLS = "Tools to call"
    STOPPING = "When to stop"
    FILES = "Files to judge"
    READING = "Reading traces"
    JUDGING = "Judging"
    GATE = "Passing and failing"
    EARLIER_RUNS = "Baselines and earlier runs"
    CONTRACT = "Changes to the server's contract"
    SOURCE = "Source locations"
    OUTPUT = "Reports"
    LIMITS = "Limits on a trace"
    ACTION = "Action only"


@dataclass(frozen=True)
class About:
    """What the help, the docs and the Action need to know of an option, besides its type."""

    group: Group
    help: str
    metavar: str | None
    """What `--help` calls the value."""
    is_path: bool


def field(
    default: object, group: Group, help: str, metavar: str | None = None, *, is_path: bool = False
) -> Any:
    info: Any = Field(default, description=help)
    info.metadata.append(About(group, help, metavar, is_path))
    return info


def path(default: object, group: Group, help: str, metavar: str = "FILE") -> Any:
    """A field that is relative to its config file, and that the Action keeps in the workspace."""
    return field(default, group, help, metavar, is_path=True)


def _split_at(separator: str) -> BeforeValidator:
    """Accepts a string or a list of strings, each of which may hold several values."""

    def split(value: Any) -> Any:
        texts = [value] if isinstance(value, str) else value
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise ValueError("should be a string or a list of strings")
        return [word for text in texts for word in re.split(separator, text) if word]

    return BeforeValidator(split, json_schema_input_type=list[str] | str)


Text = Annotated[str | None, AfterValidator(lambda text: text or None)]
Depth = Annotated[int, Field(ge=1, le=800)]  # Python's own stack overflows not far beyond this.
Lines = Annotated[list[str], _split_at("\n")]
Words = Annotated[list[str], _split_at(r"[\s,]+")]


def checked_by(check: Callable[[str], object]) -> AfterValidator:
    """Calls `check`, which raises `ValueError`, on a value or on each value of a list."""

    def validate(value: str | list[str] | None) -> str | list[str] | None:
        for item in [value] if isinstance(value, str) else value or ():
            check(item)
        return value

    return AfterValidator(validate)


def advised_clients() -> frozenset[str]:
    return frozenset(client for rule in catalog.rules() for client in rule.clients)


def known_client(name: str) -> None:
    clients = advised_clients()
    if name.lower() not in {"all", *clients}:
        known = ", ".join(sorted(clients))
        raise ValueError(f"{name} is not one of all, {known}{nearest(name, clients)}")


def known_revision(revision: str) -> None:
    if revision not in REVISIONS:
        raise ValueError(f"{revision} is an unknown revision; use {', '.join(REVISIONS)}")


def judged_clause(selector: str) -> None:
    if not any(clause.judged and clause.is_in_specification for clause in selected(selector)):
        raise ValueError(f"{selector} can never pass: no trace is judged against it")
