"""What servers offer, as a contract file and a report hold it, and the changes to that."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Final, Literal, NotRequired

from typing_extensions import TypedDict  # Before Python 3.12, pydantic needs this one.

from mcp_trace.report.grouping import grouped

ChangeClass = Literal["breaking", "risky", "safe"]
FailOnChange = Literal["breaking", "risky", "any"]
ListName = Literal["capabilities", "tools", "prompts", "resources", "templates"]

CLASSES: Final[tuple[ChangeClass, ...]] = ("breaking", "risky", "safe")
"""The worst first."""


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """Where a trace shows something. A contract file holds none."""

    trace: str
    line: int
    seq: int
    pointer: str = ""


@dataclass(frozen=True, kw_only=True)
class Item:
    """One definition of a tool, prompt, resource, template or capability."""

    name: str
    revisions: list[str] = field(default_factory=list)
    """Those under which it was listed. A contract file leaves them out if they are the list's."""
    conditional: bool = False
    """Some whole reading of the list lacked it."""
    definition: dict[str, Any] = field(default_factory=dict)
    seen: Sighting | None = None

    @property
    def text(self) -> str:
        return json.dumps(self.definition, sort_keys=True)


@dataclass(frozen=True, kw_only=True)
class Listing:
    whole: list[str] = field(default_factory=list)
    """The revisions under which it was read to its end."""
    partial: list[str] = field(default_factory=list)
    """Those under which only some pages were read."""
    items: list[Item] = field(default_factory=list)
    seen: Sighting | None = None

    @property
    def revisions(self) -> list[str]:
        return sorted({*self.whole, *self.partial})

    def under(self, revision: str) -> dict[str, list[Item]]:
        """The definitions by name. A name has several if its definition varied."""
        listed = (item for item in self.items if revision in item.revisions)
        return grouped(listed, lambda item: item.name)


@dataclass(frozen=True, kw_only=True)
class Refusal:
    revision: str
    seen: Sighting | None = None


@dataclass(frozen=True, kw_only=True)
class FailedCall:
    tool: str
    error: str
    arguments: dict[str, Any] | None = None
    """None if they are known to fit the tool's schema, which another trace may have to supply."""
    seen: Sighting | None = None


@dataclass(frozen=True, kw_only=True)
class FailedRead:
    subject: str
    """As in `Server.served`."""
    error: str
    seen: Sighting | None = None


@dataclass(frozen=True, kw_only=True)
class Server:
    name: str
    revisions: list[str] = field(default_factory=list)
    """Those that it granted."""
    refused: list[Refusal] = field(default_factory=list)
    succeeded: list[str] = field(default_factory=list)
    """The tools of which some call succeeded."""
    failed: list[FailedCall] = field(default_factory=list)
    """Calls of the other tools. A contract file holds none."""
    served: list[str] = field(default_factory=list)
    """The listed prompts and resources that it gave, as `prompt NAME` and `resource URI`."""
    unserved: list[FailedRead] = field(default_factory=list)
    """Valid requests for the other listed ones. A contract file holds none."""
    lists: dict[ListName, Listing] = field(default_factory=dict)


ContractChange = TypedDict(
    "ContractChange",
    {
        "subject": str,
        "class": ChangeClass,
        "message": str,
        "witness": Any,
        "clause": str,
        "server": str,
        "before": NotRequired[str],
        "after": NotRequired[str],
        "renamed_from": NotRequired[str],
    },
)
"""`before` and `after` are descriptions. An entry with `renamed_from` is the new name in a rename,
which is told under the old name."""


@dataclass(frozen=True, kw_only=True)
class ContractComparison:
    path: str
    not_compared: list[str] = field(default_factory=list)
    """One sentence for each part on which one side has no evidence."""
    accept: str = ""
    """The command that accepts the changes; empty if this run has accepted them."""


def is_about_contract(clause_id: str) -> bool:
    return clause_id.startswith("API-")


def distinct_changes(changes: list[ContractChange]) -> list[ContractChange]:
    """The worst first. Several jobs may have found the same change."""
    by_words = {(c["message"], c.get("before"), c.get("after")): c for c in changes}
    return sorted(by_words.values(), key=lambda c: (CLASSES.index(c["class"]), c["subject"]))


def joined(servers: Iterable[Server]) -> list[Server]:
    """One server for each name. The result is the same in whatever order they come."""
    by_name = grouped(servers, lambda server: server.name)
    return [_joined_server(name, by_name[name]) for name in sorted(by_name)]


def with_names(servers: list[Server]) -> list[Server]:
    """Where just one server gave its name, takes the answers that bore no name to be its own."""
    names = {server.name for server in servers} - {""}
    if len(names) == 1:
        return joined(replace(server, name=min(names)) for server in servers)
    return [server for server in joined(servers) if server.name or server.lists or not names]


def _joined_server(name: str, parts: list[Server]) -> Server:
    granted = {revision for part in parts for revision in part.revisions}
    succeeded = {tool for part in parts for tool in part.succeeded}
    served = {subject for part in parts for subject in part.served}
    unserved = (read for part in parts for read in part.unserved if read.subject not in served)
    refusals = sorted((r for part in parts for r in part.refused), key=_order, reverse=True)
    refused = {r.revision: r for r in refusals if r.revision not in granted}
    return Server(
        name=name,
        revisions=sorted(granted),
        refused=[refused[revision] for revision in sorted(refused)],
        succeeded=sorted(succeeded),
        failed=sorted((c for p in parts for c in p.failed if c.tool not in succeeded), key=_order),
        served=sorted(served),
        unserved=sorted(unserved, key=_order),
        lists={
            list_name: _joined_listing([p.lists[list_name] for p in parts if list_name in p.lists])
            for list_name in sorted({list_name for part in parts for list_name in part.lists})
        },
    )


def _joined_listing(parts: list[Listing]) -> Listing:
    parts.sort(key=lambda part: (not part.whole, _order(part)))
    always: dict[str, set[str]] = {}
    for part in parts:
        for revision in part.whole:
            names = part.under(revision).keys()
            always[revision] = always.get(revision, set(names)) & names
    same = grouped((item for part in parts for item in part.items), lambda i: (i.name, i.text))
    items = []
    for (name, _), twins in sorted(same.items()):
        revisions = sorted({revision for twin in twins for revision in twin.revisions})
        is_missed = any(name not in always[r] for r in revisions if r in always)
        conditional = is_missed or any(twin.conditional for twin in twins)
        items.append(replace(min(twins, key=_order), revisions=revisions, conditional=conditional))
    partial = {revision for part in parts for revision in part.partial} - always.keys()
    return Listing(whole=sorted(always), partial=sorted(partial), items=items, seen=parts[0].seen)


def _order(thing: Item | Listing | Refusal | FailedCall | FailedRead) -> tuple[str, int]:
    return (thing.seen.trace, thing.seen.line) if thing.seen else ("", 0)
