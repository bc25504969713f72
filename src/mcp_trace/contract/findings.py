"""Adds the changes against a contract to a judgement. Those that fail the gate become findings."""

from dataclasses import dataclass
from typing import Final

from mcp_trace.contract.lists import Change
from mcp_trace.contract.servers import ServerComparison, pair_servers
from mcp_trace.contract.store import Contract
from mcp_trace.errors import UsageError
from mcp_trace.report.contracts import (
    ChangeClass,
    ContractChange,
    ContractComparison,
    Server,
    Sighting,
    with_names,
)
from mcp_trace.report.identity import fingerprint
from mcp_trace.report.judgement import Judgement
from mcp_trace.report.model import Finding, Occurrence, Subject

_LOCATED_AS: Final = {"template": "resource-template"}


@dataclass(frozen=True)
class ContractCheck:
    contract: Contract
    path: str
    failing: tuple[ChangeClass, ...]
    accept: str

    def judge(self, judgement: Judgement) -> tuple[Judgement, dict[str, int]]:
        """What to add to the judgement, and by fingerprint the contract's line for what is gone."""
        old, new = self.contract.servers, with_names(judgement.servers)
        comparisons = [ServerComparison(*pair) for pair in pair_servers(old, new)]
        if not any(comparison.examined or comparison.changes for comparison in comparisons):
            raise UsageError(f"{self.path}: nothing could be compared: {_why_not(old, new)}")
        added, lines = Judgement(), {}
        not_compared = _unpaired(old, new, comparisons)
        for comparison in comparisons:
            server = comparison.new.name if len(old) > 1 or len(new) > 1 else ""
            of_server = f"Of server `{server}`, " if server else ""
            not_compared += (_capitalized(of_server + text) for text in comparison.not_compared)
            revision = _revision_of(comparison.new, judgement)
            for rule in comparison.examined | {c.difference.rule for c in comparison.changes}:
                added.applicable.add((rule.value, revision))
                added.examined[rule.value, revision, "server"] += 1
            for change in comparison.changes:
                added.changes.append(_entry(change, comparison.new.name, server))
                if change.difference.level in self.failing and not change.renamed_from:
                    finding = _finding(change, server, revision, judgement.traces[0].path)
                    added.findings.append(finding)
                    added.violations[finding.clauses[0], revision, "server"] += 1
                    if change.in_contract and self.contract.text:
                        line = self.contract.line_of(comparison.old.name, *change.in_contract)
                        lines[finding.fingerprint] = line
        for key, violations in added.violations.items():
            added.examined[key] = max(added.examined[key], violations)
        added.contract = ContractComparison(
            path=self.path, not_compared=not_compared, accept=self.accept
        )
        return added, lines


def _why_not(old: list[Server], new: list[Server]) -> str:
    if not new:
        return "the traces show no server, or the reports are from an earlier release"
    before, after = (
        ", ".join(server.name or "(no name)" for server in side) for side in (old, new)
    )
    if len(old) == len(new) == 1:
        return "the traces hold no handshake, list or call that the contract holds too"
    return f"the contract is for {before}, and the traces show {after}"


def _unpaired(old: list[Server], new: list[Server], pairs: list[ServerComparison]) -> list[str]:
    before, after = {pair.old.name for pair in pairs}, {pair.new.name for pair in pairs}
    return [
        *(f"Server `{s.name}`: the traces do not show it." for s in old if s.name not in before),
        *(f"Server `{s.name}`: the contract does not hold it." for s in new if s.name not in after),
    ]


def _revision_of(server: Server, judgement: Judgement) -> str:
    """The revision under which the server's changes are filed: its newest that was judged."""
    judged = {revision for trace in judgement.traces for revision in trace.revisions}
    listed = {revision for listing in server.lists.values() for revision in listing.revisions}
    return max(judged & {*server.revisions, *listed} or judged)


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def _message(change: Change, server: str) -> str:
    of_server = f" of server `{server}`" if server else ""
    return f"{change.kind.capitalize()} `{change.name}`{of_server}: {change.difference.words}."


def _entry(change: Change, server: str, shown_server: str) -> ContractChange:
    difference = change.difference
    entry: ContractChange = {
        "subject": f"{change.kind} {change.name}",
        "class": difference.level,
        "message": _message(change, shown_server),
        "witness": difference.witness,
        "clause": difference.rule.value,
        "server": server,
    }
    if difference.texts:
        entry["before"], entry["after"] = difference.texts
    if change.renamed_from:
        entry["renamed_from"] = change.renamed_from
    return entry


def _finding(change: Change, server: str, revision: str, any_trace: str) -> Finding:
    difference = change.difference
    # Two servers may have a tool of one name, and a baseline must tell them apart.
    part = "/".join(filter(None, (difference.part, server and f"server={server}")))
    subject = Subject(kind=_LOCATED_AS.get(change.kind, change.kind), name=change.name, part=part)
    # A baseline that accepts a risky change must not accept a breaking one in the same place.
    check = f"{difference.level}_{difference.check}"
    seen = change.seen or Sighting(trace=any_trace, line=1, seq=0)
    return Finding(
        clauses=[difference.rule.value],
        revision=revision,
        severity="error",
        party="server",
        message=_message(change, server),
        fingerprint=fingerprint(check, revision, "server", False, subject),
        count=1,
        occurrences=[Occurrence(**vars(seen))],
        check=check,
        subject=subject,
    )
