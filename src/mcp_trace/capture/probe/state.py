"""What the probe knows while it runs."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mcp_trace.capture.probe.arguments import KnownValues
from mcp_trace.capture.probe.client import Call, Client
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.transports.base import Channel
from mcp_trace.protocol.json_values import Json, member
from mcp_trace.protocol.revisions import TRAITS, Traits
from mcp_trace.trace.events import Effect, RecorderNote


@dataclass
class ServerFacts:
    """What the probe has learnt about the server, over all sessions."""

    listed_tools: set[str] = field(default_factory=set)
    has_whole_tool_list: bool = False
    has_apps: bool = False
    read_only_tools: set[str] = field(default_factory=set)
    reading_tools: dict[str, bool] = field(default_factory=dict)
    """Whether each tool seemed only to read, on the newest revision that listed it."""
    made_up_arguments: dict[str, Json] = field(default_factory=dict)
    """For each tool, the arguments to suggest to the user."""
    working_tools: set[str] = field(default_factory=set)
    hopeless_tools: set[str] = field(default_factory=set)
    """The tools for which no arguments worked. Later sessions try only one set."""
    call_seconds: dict[str, float] = field(default_factory=dict)
    """How long each call took, by `Tool.key`."""
    calls_needing_input: dict[str, list[Json]] = field(default_factory=dict)
    """For each call that asked for input, the reduced capabilities that would forbid that."""
    fatal_steps: set[str] = field(default_factory=set)
    """The names of the steps at which the server hung or went away. They are not tried again."""
    notes: list[RecorderNote] = field(default_factory=list)
    """Sentences that tell the user what the probe left out."""

    def note(self, sentence: str, effect: Effect | None = None, remedy: str = "") -> None:
        if (note := RecorderNote(sentence, effect, remedy or None)) not in self.notes:
            self.notes.append(note)


class Incident(NamedTuple):
    """The server hung or went away."""

    what: str
    output: Callable[[], list[str]]
    """Gives the last lines of the server's standard error."""


@dataclass
class Outcome:
    """The result of a whole probe, apart from its trace."""

    revisions: list[str] = field(default_factory=list)
    """The revisions that the server accepted, newest first."""
    facts: ServerFacts = field(default_factory=ServerFacts)
    incidents: list[Incident] = field(default_factory=list)
    error: str | None = None
    """Why the probe could not do what it was asked to."""
    is_wrong_address: bool = False
    """There is no MCP server at the URL, so the trace must not be judged."""
    failure: str | None = None
    """How the server kept every session from opening, or the probe from finishing."""

    @property
    def accepted_with_handshake(self) -> list[str]:
        return [revision for revision in self.revisions if TRAITS[revision].has_handshake]

    @property
    def accepted_stateless(self) -> list[str]:
        return [revision for revision in self.revisions if not TRAITS[revision].has_handshake]


@dataclass
class RevisionProbe:
    """The probe of one revision. If the server breaks the session, `client` is replaced."""

    client: Client
    capabilities: Json
    """What the server declared."""
    settings: Settings
    facts: ServerFacts
    thorough: bool = False
    """True for the newest stateless revision, and for the newest one with a handshake.

    The other revisions get smaller samples and no slow calls.
    """
    lists: dict[str, list[Json]] = field(default_factory=dict)
    """The items that each list method returned."""
    subscribed: list[str] = field(default_factory=list)
    listening: list[Call] = field(default_factory=list)
    stream: Channel | None = None
    """The latest GET stream."""
    known: KnownValues = field(init=False)

    def __post_init__(self) -> None:
        self.known = KnownValues(self.settings.root)

    @property
    def traits(self) -> Traits:
        return self.client.traits

    def declares(self, *path: str) -> bool:
        value = member(self.capabilities, *path)
        return value is True or isinstance(value, dict)

    def note_held_back(self, what: str) -> None:
        self.facts.note(
            f"{what} was not sent, since the official SDKs fail on it. "
            f"To send it, pass --revision {self.traits.date}."
        )

    def items(self, method: str) -> list[Json]:
        """The items of a list, less those that the user skips."""
        listed = self.lists.get(method, [])
        return [item for item in listed if not any(map(self.settings.tools.skips, names_of(item)))]

    def may_read(self, uri: str) -> bool:
        """A resource stays skipped when a template or a link leads to it."""
        twins = [item for item in self.lists.get("resources/list", []) if item["uri"] == uri]
        names = [uri, *(item.get("name") for item in twins)]
        return not any(map(self.settings.tools.skips, names))

    def sample(self, method: str) -> list[Json]:
        """Items from all over a list, because similar items tend to stand together."""
        items, most = self.items(method), 25 if self.thorough else 5
        if len(items) <= most:
            return items
        return [items[index * (len(items) - 1) // (most - 1)] for index in range(most)]


def names_of(item: Json) -> list[str]:
    """What `--skip` may call a tool, a prompt, a resource or a template."""
    return [item[key] for key in ("name", "uri", "uriTemplate") if isinstance(item.get(key), str)]


class Step(NamedTuple):
    name: str
    """Shown to the user if the server hangs or dies at this step."""
    run: Callable[..., Awaitable[Any]]
    """Called with the `RevisionProbe`, followed by `arguments`."""
    arguments: tuple[Any, ...] = ()
