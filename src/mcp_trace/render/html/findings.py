"""The page's findings: a folded card for each defect, and the filters above them."""

import re
from collections.abc import Iterable, Iterator
from typing import Final

from mcp_trace.render import wording
from mcp_trace.render.html.diagram import diagram
from mcp_trace.render.html.markup import Content, Html, left_out, prose, section, tag
from mcp_trace.report.defects import Defect, defects
from mcp_trace.report.model import Comparison, Finding, Report

_MOST_CARDS: Final = 1000
_MOST_UNFOLDED: Final = 3


def shown_defects(report: Report) -> list[Defect]:
    return _all_defects(report)[:_MOST_CARDS]


def anchor(finding: Finding) -> str:
    return "finding-" + re.sub(r"[^0-9A-Za-z-]", "", finding.fingerprint)


def render(report: Report) -> Html:
    found = _all_defects(report)
    shown = found[:_MOST_CARDS]
    if not shown:
        caveat = ", but the run is incomplete" if report.verdict == "incomplete" else ""
        nothing = tag("p.empty", f"Nothing was found{caveat}.")
        return section("findings", "Findings", nothing, _earlier_runs(report))
    new = {change.fingerprint for change in (report.comparison or Comparison()).new}
    revisions = {f.revision for defect in shown for f in (defect.finding, *defect.older)}
    filters = tag(
        "div.filters.needs-script",
        tag(
            "input", type="search", name="text", placeholder="Search", aria_label="Search findings"
        ),
        choice("kind", "All kinds", dict.fromkeys(_kind(defect.finding) for defect in shown)),
        choice("party", "Both parties", sorted({defect.finding.party for defect in shown})),
        choice("revision", "All revisions", sorted(revisions, reverse=True)),
        tag("output.faint"),
        data_for="#findings .finding",
    )
    # A longer list is easier to scan when it is folded.
    unfolded = _MOST_UNFOLDED if len(shown) <= _MOST_UNFOLDED else 1
    cards = (_card(defect, index < unfolded, new) for index, defect in enumerate(shown))
    more = left_out(len(found) - len(shown))
    return section("findings", "Findings", filters, cards, more, _earlier_runs(report))


def choice(name: str, everything: str, values: Iterable[str]) -> Html:
    """A filter on the `data-` attribute of that name. Its first option lets everything through."""
    options = (tag("option", value) for value in values)
    return tag("select", tag("option", everything), options, name=name, aria_label=name.title())


def _all_defects(report: Report) -> list[Defect]:
    groups = [f for f in report.findings if f.is_open], *wording.accepted_and_ignored(report)
    return [defect for group in groups for defect in defects(group)]


def _kind(finding: Finding) -> str:
    if not finding.is_open:
        return "ignored" if finding.ignored else "accepted"
    return "advice" if finding.is_advice else finding.severity


def _card(defect: Defect, is_unfolded: bool, new: set[str]) -> Html:
    finding = defect.finding
    every, source = [finding, *defect.older], finding.source
    facts = [
        finding.key,
        finding.party,
        f"{len(every)} revisions" if defect.older else "",
        f"{source.path}:{source.line}" if source else wording.trace_line(finding),
        "new" if any(f.fingerprint in new for f in every) else "",
    ]
    summary = tag(
        "summary",
        tag("span.chip", _kind(finding)),
        tag("span.message", prose(finding.message)),
        tag("span.where", (tag("span", fact) for fact in facts if fact)),
    )
    rows = ((tag("dt", name), tag("dd", text)) for name, text in _explanation(defect) if text)
    # Under `merge`, the job that kept the messages may have judged another revision.
    with_messages = next((f for f in every if f.context), finding)
    return tag(
        f"details.finding.{_kind(finding)}",
        summary,
        tag("div.body", tag("dl", rows), diagram(with_messages)),
        id=anchor(finding),
        open=is_unfolded and finding.is_open,
        data_kind=_kind(finding),
        data_party=finding.party,
        data_revision=",".join(f.revision for f in every),
    )


def _explanation(defect: Defect) -> list[tuple[str, Content]]:
    finding = defect.finding
    guidance, first = wording.guidance_for(finding), finding.occurrences[0]
    level = "" if finding.is_advice else f" ({guidance.level.removesuffix(' NOT')})"
    title = "The report behind it" if finding.is_advice else "Specification"
    link = tag("a", title, href=guidance.url) if guidance.url else None
    seen = [
        tag("code", wording.trace_line(finding)),
        first.pointer and [" at ", tag("code", first.pointer)],
        f", {wording.recurrence(finding)}" if finding.count > 1 else "",
        ". ",
        tag("a", "Link to this finding", href=f"#{anchor(finding)}"),
    ]
    stderr = tag("pre", (tag("span", line) for line in finding.stderr))
    return [
        ("Accepted", finding.accepted),
        ("Fix", guidance.fix and prose(guidance.fix)),
        *(("SDK", prose(fault.sentence)) for fault in finding.sdks),
        ("Rule", guidance.summary and [prose(guidance.summary), level, " ", link]),
        ("Also", ", ".join(finding.clauses[1:])),
        ("Likewise", defect.older_keys),
        ("Test", first.test and tag("code", first.test)),
        ("Seen", seen),
        ("Stderr", stderr if finding.stderr else None),
    ]


def _earlier_runs(report: Report) -> Iterator[Html]:
    since = report.comparison or Comparison()
    lists = {
        "Fixed since the earlier report": [
            f"{change.clauses[0]}@{change.revision}: {change.message}" for change in since.fixed
        ],
        "No longer observed": since.no_longer_observed,
        "Unused baseline entries": [
            f"{entry.clause}@{entry.revision} {entry.subject}. {wording.why_unused(entry)}"
            for entry in report.unused_baseline
        ],
    }
    for title, entries in lists.items():
        if entries:
            items = tag("ul", (tag("li", prose(entry)) for entry in entries[:_MOST_CARDS]))
            more = left_out(len(entries) - _MOST_CARDS)
            yield tag("details.more", tag("summary", f"{title} ({len(entries):,})"), items, more)
