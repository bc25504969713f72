"""What to record next, so that the clauses which were not observed get a verdict."""

from typing import Final, NamedTuple

from mcp_trace import catalog
from mcp_trace.render import wording
from mcp_trace.report.contracts import ListName, Server
from mcp_trace.report.grouping import grouped
from mcp_trace.report.model import ClauseResult, Report

# The feature of a server that each area of the catalog is about, by the name of its capability.
_DECLARED: Final = {
    "TOOL": "tools",
    "PROM": "prompts",
    "RES": "resources",
    "COMP": "completions",
    "LOG": "logging",
    "TASK": "tasks",
}
# Some SDKs declare these for every server, so only the lists show whether it has any.
_LISTS: Final[dict[str, tuple[ListName, ...]]] = {
    "tools": ("tools",),
    "prompts": ("prompts",),
    "resources": ("resources", "templates"),
}
# A server declares none of these. It shows that it has one by using it.
_UNDECLARED: Final = {"ELIC": "elicitation", "SAMP": "sampling", "ROOT": "roots"}
_INPUT_REQUESTS: Final = "MRTR"
_REQUESTS: Final = "requests to the client"
_CHECKS_OF_ANY_REQUEST: Final = {
    "request_has_its_shape",
    "request_id_is_not_null",
    "request_id_is_unused",
    "server_waits_for_initialized",
}


class Step(NamedTuple):
    traffic: str
    rows: list[ClauseResult]


class Unobserved(NamedTuple):
    steps: list[Step]
    """The one that would add most comes first."""
    absent: dict[str, list[ClauseResult]]
    """The clauses that no step can reach, under the feature that the server shows no sign of."""

    @property
    def best_step(self) -> str:
        if not self.steps or not self.steps[0].traffic:
            return ""
        traffic, rows = self.steps[0]
        return f"To observe {wording.plural(len(rows), 'more clause')}, record this: {traffic}"

    @property
    def left_out(self) -> str:
        if not self.absent:
            return ""
        clauses = wording.plural(sum(map(len, self.absent.values())), "clause")
        features = ", ".join(self.absent)
        return f"This leaves out {clauses} on what the server does not offer or use: {features}."


def unobserved(report: Report) -> Unobserved:
    rows = [row for row in report.clauses if wording.status(row) == "not observed"]
    lacking = _lacking(report)
    by_feature = grouped(rows, lambda row: _lacking_feature(row, lacking))
    by_traffic = grouped(by_feature.pop("", []), what_would_decide)
    steps = [Step(*pair) for pair in by_traffic.items()]
    steps.sort(key=lambda step: (not step.traffic, -len(step.rows)))
    return Unobserved(steps, dict(sorted(by_feature.items())))


def what_would_decide(row: ClauseResult) -> str:
    if row.examined:
        return "The same traffic, once the cause of its notice is gone."
    return wording.guidance(row.id, row.revision).exercise


def _lacking(report: Report) -> set[str]:
    """Whoever tests only a client can choose another server, so nothing is lacking then."""
    if not any("server" in trace.parties for trace in report.traces):
        return set()
    used = {_area(row) for row in report.clauses if row.examined and "server" in row.by_party}
    lacking = {feature for area, feature in _UNDECLARED.items() if area not in used}
    if len(lacking) == len(_UNDECLARED):
        lacking.add(_REQUESTS)
    for feature in _DECLARED.values() if report.servers else ():
        if all(_lacks(server, feature) for server in report.servers):
            lacking.add(feature)
    return lacking


def _lacks(server: Server, feature: str) -> bool:
    declared = server.lists.get("capabilities")
    lists = [server.lists[name] for name in _LISTS.get(feature, ()) if name in server.lists]
    if any(listing.items for listing in lists):
        return False
    if declared and declared.whole and all(item.name != feature for item in declared.items):
        return True
    return bool(lists) and len(lists) == len(_LISTS[feature]) and all(one.whole for one in lists)


def _lacking_feature(row: ClauseResult, lacking: set[str]) -> str:
    clause = catalog.find(row.id, row.revision)
    if clause is None or row.examined:
        return ""
    area, rule = _area(row), clause.rule
    is_about_requests = area == _INPUT_REQUESTS or not _CHECKS_OF_ANY_REQUEST.isdisjoint(
        rule.checks
    )
    needs = [
        _DECLARED.get(area) or _UNDECLARED.get(area),
        *rule.capability.split(".")[1:2],
        _REQUESTS if is_about_requests else None,
    ]
    return next((feature for feature in needs if feature and feature in lacking), "")


def _area(row: ClauseResult) -> str:
    return row.id.partition("-")[0]
