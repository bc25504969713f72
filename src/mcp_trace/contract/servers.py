"""Compares what a server offers with its contract. What either side never saw proves nothing."""

from collections import Counter
from collections.abc import Iterator
from typing import Final

from mcp_trace.contract import phrases
from mcp_trace.contract.collect import fits
from mcp_trace.contract.difference import Difference, Rule
from mcp_trace.contract.lists import KINDS, Change, ListComparison, Reading
from mcp_trace.report.contracts import Listing, ListName, Server

_CAPABILITY_FOR: Final[dict[ListName, str]] = {
    "tools": "tools",
    "prompts": "prompts",
    "resources": "resources",
    "templates": "resources",
}


def pair_servers(old: list[Server], new: list[Server]) -> list[tuple[Server, Server]]:
    """Pairs by name. Of the rest, two that are like each other and no third are a rename."""
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    before, after = ({server.name: server for server in side} for side in (old, new))
    pairs = [(before.pop(name), after.pop(name)) for name in sorted(before.keys() & after.keys())]
    alike = [(a, b) for a in before.values() for b in after.values() if _are_alike(a, b)]
    matches = Counter(server.name for pair in alike for server in pair)
    return pairs + [(a, b) for a, b in alike if matches[a.name] == matches[b.name] == 1]


def _are_alike(old: Server, new: Server) -> bool:
    before, after = (_names(server, "tools") for server in (old, new))
    return 2 * len(before & after) > len(before)


def _names(server: Server, list_name: ListName) -> set[str]:
    return {item.name for item in server.lists.get(list_name, Listing()).items}


def _lacks_capability(server: Server, list_name: ListName) -> bool:
    is_known = "capabilities" in server.lists and list_name in _CAPABILITY_FOR
    return is_known and _CAPABILITY_FOR[list_name] not in _names(server, "capabilities")


class ServerComparison:
    def __init__(self, old: Server, new: Server) -> None:
        self.old, self.new = old, new
        self.not_compared: list[str] = []
        self.examined: set[Rule] = set()
        """The rules for which both sides had evidence."""
        self.changes = [*self._of_revisions()]
        for list_name in KINDS:
            self.changes += self._of_list(list_name)
        self.changes += self._of_calls()
        self.changes += self._of_reads()

    def _of_revisions(self) -> Iterator[Change]:
        refused = {refusal.revision: refusal.seen for refusal in self.new.refused}
        unasked = []
        for revision in self.old.revisions:
            if revision in refused:
                words = "it was asked for, and is no longer granted"
                lost = Difference(Rule.REVISION, "breaking", "refused", words)
                yield Change("revision", revision, lost, refused[revision], ("revisions", revision))
            if revision in refused or revision in self.new.revisions:
                self.examined.add(Rule.REVISION)
            else:
                unasked.append(revision)
        if unasked:
            self._skip(f"revision {', '.join(unasked)}", "no session asked for it")
        for refusal in self.old.refused:
            if refusal.revision in self.new.revisions:
                gained = Difference(Rule.OTHER, "safe", "added", "it is now granted")
                yield Change("revision", refusal.revision, gained, None)

    def _of_list(self, name: ListName) -> list[Change]:
        old, new = self.old.lists.get(name), self.new.lists.get(name)
        if old is None and new and _lacks_capability(self.old, name):
            old = Listing(whole=new.revisions)
        if old is None or new is None:
            if old and old.items and not _lacks_capability(self.new, name):
                self._skip(f"the {name}", "the traces hold no such list")
            elif new and new.items:
                self._skip(f"the {name}", "the contract holds no such list")
            return []
        if not new.whole:
            self._skip(f"the rest of the {name}", "the traces do not hold the list to its end")
        if not old.whole:
            self._skip(f"the rest of the {name}", "the contract does not hold the list to its end")
        if name == "tools" and len(old.items) > 1 and all(item.conditional for item in old.items):
            why = "none was in every list; if two servers share this name, give each its own"
            self._skip("whether a tool's removal breaks a caller", why)
        self.examined |= self._rules_for(name, is_whole=bool(new.whole))
        found: dict[object, tuple[Change, list[str]]] = {}
        pairs = _readings_to_compare(old, new)
        for before, after in pairs:
            for change in self._of_readings(name, before, after):
                key = change.name, change.difference.part, change.difference.words
                found.setdefault((*key, change.difference.texts), (change, []))[1].append(
                    after.revision
                )
        return [_under(change, under, len(pairs)) for change, under in found.values()]

    def _of_readings(self, name: ListName, before: Reading, after: Reading) -> list[Change]:
        templates = _names(self.new, "templates")
        if not self.new.lists.get("templates", Listing()).whole:
            templates |= _names(self.old, "templates")
        comparison = ListComparison(name, before, after, sorted(templates))
        changes = list(comparison.changes())
        if comparison.unproven:
            why = "the contract says that the server offers it only at times"
            self._skip(f"{KINDS[name]} {_listed(comparison.unproven)}", why)
        return changes

    def _rules_for(self, name: ListName, is_whole: bool) -> set[Rule]:
        if name == "capabilities":
            return {Rule.CAPABILITY}
        rules = {Rule.OTHER, *([Rule.REMOVED] if is_whole else [])}
        if _names(self.old, name) & _names(self.new, name):
            of_list = {"tools": (Rule.INPUT, Rule.OUTPUT, Rule.HINT), "prompts": (Rule.INPUT,)}
            rules.update((Rule.WORDING, *of_list.get(name, (Rule.OUTPUT,))))
        return rules

    def _of_calls(self) -> Iterator[Change]:
        gone = {
            change.name for change in self.changes if change.in_contract and change.kind == "tool"
        }
        wanted = set(self.old.succeeded) - gone
        if wanted & set(self.new.succeeded):
            self.examined.add(Rule.FAILS)
        wanted -= set(self.new.succeeded)
        for call in self.new.failed:
            if call.tool in wanted and self._is_valid(call.tool, call.arguments):
                wanted.remove(call.tool)
                yield Change("tool", call.tool, _now_fails("call", call.error), call.seen)
        if wanted:
            self._skip(
                f"the success of tool {_listed(sorted(wanted))}", "no valid call was answered"
            )

    def _of_reads(self) -> Iterator[Change]:
        gone = {f"{change.kind} {change.name}" for change in self.changes if change.in_contract}
        wanted = set(self.old.served) - gone
        if wanted & set(self.new.served):
            self.examined.add(Rule.FAILS)
        wanted -= set(self.new.served)
        for read in self.new.unserved:
            if read.subject in wanted:
                wanted.remove(read.subject)
                kind, _, name = read.subject.partition(" ")
                yield Change(kind, name, _now_fails("request", read.error), read.seen)
        if wanted:
            self._skip(f"the success of {_listed(sorted(wanted))}", "no valid request was answered")

    def _is_valid(self, tool: str, arguments: object) -> bool:
        if arguments is None:
            return True
        for server in (self.new, self.old):
            if items := [i for i in server.lists.get("tools", Listing()).items if i.name == tool]:
                return all(fits(i.definition, arguments, i.revisions[-1]) for i in items)
        return False

    def _skip(self, what: str, why: str) -> None:
        if (sentence := f"{what}: {why}.") not in self.not_compared:
            self.not_compared.append(sentence)


def _now_fails(noun: str, error: str) -> Difference:
    words = f"it used to succeed, and now every valid {noun} fails"
    return Difference(Rule.FAILS, "breaking", "fails", words + (error and f", as with {error}"))


def _readings_to_compare(old: Listing, new: Listing) -> list[tuple[Reading, Reading]]:
    """A server may tailor a list to the revision, so like is compared with like where it can be."""
    shared = [revision for revision in reversed(new.revisions) if revision in old.revisions]
    pairs = [(revision, revision) for revision in shared]
    best = max(old.whole or old.partial), max(new.whole or new.partial)
    has_whole_pair = any(r in old.whole and r in new.whole for r in shared)
    if best not in pairs and not has_whole_pair and (not pairs or new.whole):
        pairs.append(best)
    return [(Reading(old, before), Reading(new, after)) for before, after in pairs]


def _under(change: Change, revisions: list[str], compared: int) -> Change:
    if len(revisions) >= compared:
        return change
    words = f"under {', '.join(sorted(set(revisions)))}, {change.difference.words}"
    return change._replace(difference=change.difference._replace(words=words))


def _listed(names: list[str]) -> str:
    return phrases.either([f"`{name}`" for name in names], " and ")
