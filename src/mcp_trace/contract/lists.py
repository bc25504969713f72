"""Compares two readings of one list, each under one revision."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, NamedTuple

from mcp_trace.contract.definitions import compare_definitions
from mcp_trace.contract.difference import Difference, Rule
from mcp_trace.contract.renames import (
    covers_uri,
    find_renames,
    lasting_part,
    without_variable_names,
)
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.revisions import TRAITS, Traits
from mcp_trace.report.contracts import CLASSES, Item, Listing, ListName, Sighting
from mcp_trace.secrets import MASK

KINDS: Final[dict[ListName, str]] = {
    "capabilities": "capability",
    "tools": "tool",
    "prompts": "prompt",
    "resources": "resource",
    "templates": "template",
}
"""What each list's items are called in a change's subject."""
_SERVER_CAPABILITIES: Final = frozenset(
    {"tools", "prompts", "resources", "logging", "completions"}
    | {"tasks", "extensions", "experimental"}
)
"""No request depends on any other, such as a client's capability that a server has copied."""


class Change(NamedTuple):
    kind: str
    name: str
    difference: Difference
    seen: Sighting | None
    in_contract: tuple[str, str] | None = None
    """For what is gone: its list and its name in the contract file."""
    renamed_from: str | None = None


@dataclass(frozen=True)
class Reading:
    listing: Listing
    revision: str

    @property
    def is_whole(self) -> bool:
        return self.revision in self.listing.whole


class ListComparison:
    def __init__(self, name: ListName, old: Reading, new: Reading, templates: list[str]) -> None:
        """`templates` are those that the server has, or may still have."""
        self._name, self._kind = name, KINDS[name]
        self._old, self._new = old, new
        self._templates = templates
        self._undefined = _undefined_in_one(TRAITS[old.revision], TRAITS[new.revision])
        self._before = old.listing.under(old.revision)
        self._after = new.listing.under(new.revision)
        self.unproven: list[str] = []
        """The names that are absent, although that proves nothing."""

    def changes(self) -> Iterator[Change]:
        before, after = self._before, self._after
        gone = [name for name in before if name not in after] if self._new.is_whole else []
        new = [name for name in after if name not in before]
        if self._name == "capabilities":
            yield from self._of_capabilities(gone, new)
            return
        firm = {
            name: before[name][0].definition for name in gone if not before[name][0].conditional
        }
        renames = find_renames(firm, {name: after[name][0].definition for name in new})
        old_names = {new_name: old_name for old_name, new_name in renames.items()}
        varies = any(item.conditional for item in self._new.listing.items)
        successors = {lasting_part(uri): uri for uri in new} if self._name == "resources" else {}
        for name in gone:
            if name in firm or varies:
                successor = successors.get(lasting_part(name)) if successors else None
                yield self._removal(name, renames.get(name), successor)
            else:
                self.unproven.append(name)
        for name in new:
            if name in old_names or self._old.is_whole:
                words = f"it is the new name of `{old_names[name]}`" if name in old_names else ""
                added = Difference(Rule.OTHER, "safe", "added", words or "it is new")
                yield Change(
                    self._kind, name, added, after[name][0].seen, None, old_names.get(name)
                )
        for name in before:
            if name in after:
                yield from self._of_item(name, before[name], after[name])

    def _removal(self, name: str, new_name: str | None, successor: str | None) -> Change:
        words = "it is gone" + (f", probably renamed to `{new_name}`" if new_name else "")
        removed = Difference(Rule.REMOVED, "breaking", "removed", words)
        templates = self._templates if self._name == "resources" else []
        if self._before[name][0].conditional:
            words = "it was listed at times, and never is now"
            removed = removed._replace(level="risky", words=words)
        elif successor:
            words = f"it is gone, but `{successor}` differs only in a time, hash or folder"
            removed = removed._replace(level="risky", words=words)
        elif template := next((t for t in templates if covers_uri(t, name)), None):
            words = f"it is no longer listed, though the template `{template}` may still serve it"
            removed = removed._replace(level="risky", words=words)
        elif new_name and without_variable_names(new_name) == without_variable_names(name):
            words = f"it is now `{new_name}`, with the same URIs but other names to complete"
            removed = removed._replace(level="risky", words=words)
        return Change(self._kind, name, removed, self._new.listing.seen, (self._name, name))

    def _of_item(self, name: str, old: list[Item], new: list[Item]) -> Iterator[Change]:
        if new[0].conditional and not old[0].conditional and self._old.is_whole:
            words = "it is now missing from some readings of the list"
            at_times = Difference(Rule.REMOVED, "risky", "conditional", words)
            yield Change(self._kind, name, at_times, new[0].seen)
        if len(new) < len(old) and MASK in name:
            words = "fewer are listed of those whose URIs differ only in the masked part"
            yield Change(
                self._kind, name, Difference(Rule.REMOVED, "risky", "fewer", words), new[0].seen
            )
        # Where a definition varies, we cannot tell which replaced which, so the mildest counts.
        kept = {item.text for item in old} & {item.text for item in new}
        pairs = [(a, b) for a in old if a.text not in kept for b in new if b.text not in kept]
        found = [(self._differences(a.definition, b.definition), b) for a, b in pairs]
        if found:
            differences, item = min(found, key=lambda pair: _weight(pair[0]))
            yield from (Change(self._kind, name, d, item.seen) for d in differences)

    def _differences(self, old: Json, new: Json) -> list[Difference]:
        old, new = ({k: v for k, v in d.items() if k not in self._undefined} for d in (old, new))
        return compare_definitions(self._name, old, new)

    def _of_capabilities(self, gone: list[str], new: list[str]) -> Iterator[Change]:
        for path in (*gone, *new):
            name, _, feature = path.partition(".")
            parent = path.rpartition(".")[0]
            if name in self._undefined or parent in gone or parent in new:
                continue
            what = f"`{feature}`" if feature else "it"
            if path in new:
                added = Difference(
                    Rule.OTHER, "safe", "added", f"{what} is newly declared", feature
                )
                yield Change(self._kind, name, added, self._after[path][0].seen)
            elif self._before[path][0].conditional:
                self.unproven.append(path)
            else:
                words = f"{what} is no longer declared"
                dropped = Difference(Rule.CAPABILITY, "breaking", "dropped", words, feature)
                if feature == "listChanged" or name not in _SERVER_CAPABILITIES:
                    dropped = dropped._replace(level="risky")
                yield Change(self._kind, name, dropped, self._new.listing.seen, (self._name, path))


def _undefined_in_one(old: Traits, new: Traits) -> set[str]:
    """The members and capabilities that only one of two revisions has."""
    traits = {
        "has_tool_annotations": ("annotations",),
        "has_completions_capability": ("completions",),
        "has_output_schemas": ("outputSchema", "title"),
        "has_core_tasks": ("execution", "tasks"),
        "has_handshake": ("extensions", "logging"),
    }
    differing = (trait for trait in traits if getattr(old, trait) != getattr(new, trait))
    return {name for trait in differing for name in traits[trait]}


def _weight(differences: list[Difference]) -> list[int]:
    return [sum(difference.level == level for difference in differences) for level in CLASSES]
