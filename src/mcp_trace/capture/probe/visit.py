"""What the steps of a probe share."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mcp_trace.capture.probe.client import Call, Client
from mcp_trace.capture.probe.protocol import Json
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.routing import member


@dataclass
class Notebook:
    """What the probe has learnt of the server, over all sessions."""

    listed: set[str] = field(default_factory=set)
    read_only: set[str] = field(default_factory=set)
    seconds: dict[str, float] = field(default_factory=dict)
    """How long each call took, by `Tool.key`."""
    asking: dict[str, list[Json]] = field(default_factory=dict)
    """The calls that asked for input, with the offers of capabilities that would rule that out."""
    fatal: set[str] = field(default_factory=set)
    """The names of the steps at which the server hung or went away. They are not tried again."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the user, on what the probe left out."""

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)


@dataclass
class Visit:
    """The probe of one revision. It outlasts a session that the server breaks."""

    client: Client
    capabilities: Json
    settings: Settings
    notebook: Notebook
    thorough: bool
    """The newest revision of its era. The older ones get smaller samples and no slow calls."""
    lists: dict[str, list[Json]] = field(default_factory=dict)
    """The items that each list method gave."""
    subscribed: list[str] = field(default_factory=list)
    listening: list[Call] = field(default_factory=list)

    @property
    def revision(self) -> str:
        return self.client.answers.revision

    def declares(self, *path: str) -> bool:
        value = member(self.capabilities, *path)
        return value is True or isinstance(value, dict)

    def items(self, method: str) -> list[Json]:
        return self.lists.get(method, [])

    def sample(self, method: str) -> list[Json]:
        """Items from all over a list, since their kinds tend to come in runs."""
        items, most = self.items(method), 25 if self.thorough else 5
        if len(items) <= most:
            return items
        return [items[index * (len(items) - 1) // (most - 1)] for index in range(most)]


class Step(NamedTuple):
    name: str
    run: Callable[..., Awaitable[Any]]
    """Called with the visit, and then `arguments`."""
    arguments: tuple[Any, ...] = ()
