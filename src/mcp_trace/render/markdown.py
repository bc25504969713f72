"""The job summary: the verdict, then the findings, then the clauses, folded."""

from typing import Final

from mcp_trace.render import markdown_clauses, probe_entries, readiness, tool_table, wording
from mcp_trace.render.changes import add_changes
from mcp_trace.render.markdown_page import Page
from mcp_trace.render.safe_markdown import code, code_block, prose
from mcp_trace.report.defects import Defect, defects
from mcp_trace.report.grouping import grouped
from mcp_trace.report.model import Change, Comparison, Config, Finding, Report, Trace, UnusedEntry
from mcp_trace.report.tools import passed_with_no_working_tool

_VERDICTS: Final = {
    "pass": "✅ MCP conformance: passed",
    "fail": "❌ MCP conformance: failed",
    "incomplete": "🚧 MCP conformance: incomplete",
}
_ICONS: Final = {"error": "❌", "warning": "⚠️", "notice": "💡"}
_SECTION_BYTES: Final = 70_000
_MAX_PER_CLAUSE: Final = 25
_EXCERPTS_PER_CLAUSE: Final = 3


def render(report: Report) -> str:
    page = Page()
    counts = wording.finding_counts(report)
    page.add(f"## {_VERDICTS[report.verdict]}", prose(report.reason, 1000))
    if report.config:
        _add_config(page, report.config)
    if passed_with_no_working_tool(report):
        page.add(f"> [!WARNING]\n> {tool_table.NONE_WORKED}")
    if report.traces:
        page.add((counts and f"**Findings: {counts}.** ") + wording.coverage_sentence(report))
    run_errors = [found.message for found in wording.run_errors(report)]
    _add_sentences(page, "Could not judge", wording.not_in_reason(run_errors, report))
    _add_sentences(page, "Left out", wording.further_gaps(report))
    _add_sentences(page, "Requirements not met", wording.not_in_reason(report.unmet, report))
    _add_open_findings(page, report)
    page.add_entries(report.notes, lambda note: f"> {prose(note)}", separator="\n\n")
    add_changes(page, report)
    tool_table.add_to_page(page, report)
    probe_entries.add_to_page(page, report)
    readiness.add_to_page(page, report)
    if report.comparison:
        _add_comparison(page, report.comparison)
    _add_accepted_and_ignored(page, report)
    _add_sentences(page, "What the recordings could not show", wording.notes(report))
    markdown_clauses.add_tables(page, report)
    if report.traces:
        page.open_details(wording.plural(len(report.traces), "trace"))
        page.add_entries(report.traces, _trace_entry, limit=200)
        page.close_details()
    return str(page)


def _add_config(page: Page, config: Config) -> None:
    settings = ", ".join(code(setting, 1000) for setting in config.loosenings)
    loosenings = f", **which loosens the gate:** {settings}" if settings else ""
    page.add(f"Options were read from {code(config.path)}{loosenings}.")


def _add_sentences(page: Page, title: str, sentences: list[str]) -> None:
    if sentences:
        page.add(f"### {title}")
        page.add_entries(sentences, lambda sentence: f"- {prose(sentence, 1000)}")


def _add_open_findings(page: Page, report: Report) -> None:
    new = {(c.fingerprint, c.revision) for c in (report.comparison or Comparison()).new}
    notices = report.open_findings("notice")
    sections = {
        "Errors": report.open_findings("error"),
        "Warnings": report.open_findings("warning"),
        "Portability advice": [f for f in notices if f.is_advice],
        "Notices": [f for f in notices if not f.is_advice],
    }
    for title, findings in sections.items():
        if not findings:
            continue
        page.add(f"### {title}")
        distinct = defects(findings)
        end, remaining = page.size + _SECTION_BYTES, len(distinct)
        for group in grouped(distinct, lambda d: (d.finding.key, d.finding.party)).values():
            if page.size > end:
                break
            _add_clause_findings(page, group, new)
            remaining -= len(group)
        page.left_out(remaining)


def _add_clause_findings(page: Page, group: list[Defect], new: set[tuple[str, str]]) -> None:
    """The findings of one clause and party, which share one explanation."""
    first, guidance = group[0].finding, wording.guidance_for(group[0].finding)
    key = f"[{first.key}]({guidance.url})" if guidance.url else code(first.key, 80)
    page.add(f"#### {_ICONS[first.severity]} {key}: {wording.describe_breach(first)}")

    def entry(index: int) -> str:
        defect = group[index]
        is_new = any((f.fingerprint, f.revision) in new for f in (defect.finding, *defect.older))
        return _finding_entry(defect, index < _EXCERPTS_PER_CLAUSE, is_new)

    page.add_entries(range(len(group)), entry, limit=_MAX_PER_CLAUSE)
    explained = (("Rule", guidance.summary), ("Fix", guidance.fix))
    page.add("<br>\n".join(f"**{label}:** {prose(text)}" for label, text in explained if text))


def _finding_entry(defect: Defect, with_excerpt: bool, is_new: bool) -> str:
    finding = defect.finding
    first = finding.occurrences[0]
    where = f"Seen at {code(wording.trace_line(finding))}"
    if finding.source:
        source = code(f"{finding.source.path}:{finding.source.line}")
        where = f"In {source}, seen at {code(wording.trace_line(finding))}"
    facts = [
        where,
        f"test {code(first.test)}" if first.test else "",
        first.pointer and code(first.pointer),
        f"{finding.count:,} times" if finding.count > 1 else "",
        f"see also line {first.related_line}" if first.related_line else "",
    ]
    also = f" Also breaks {prose(', '.join(finding.clauses[1:]))}." if finding.clauses[1:] else ""
    mark = "**New:** " if is_new else ""
    entry = f"- {mark}{prose(finding.message) or 'No message.'}{also}<br>\n"
    entry += f"  {' · '.join(filter(None, facts))}"
    if defect.older:
        entry += f"<br>\n  Likewise {', '.join(code(f.key, 80) for f in defect.older)}"
    entry += "".join(f"<br>\n  **SDK:** {prose(fault.sentence, 1000)}" for fault in finding.sdks)
    if with_excerpt and first.excerpt:
        entry += "\n" + code_block(f"{first.line} | {first.excerpt}", indent="  ")
    if with_excerpt and finding.stderr:
        lines = (f"stderr | {line}" for line in finding.stderr)
        entry += "\n" + code_block(*lines, indent="  ")
    return entry


def _add_comparison(page: Page, comparison: Comparison) -> None:
    new, fixed, lost = comparison.new, comparison.fixed, comparison.no_longer_observed
    page.add("### Since the earlier report")
    page.add(f"{len(new):,} new, {len(fixed):,} fixed, {len(lost):,} no longer observed.")
    page.add_entries(new, _change_entry, head="**New**\n\n")
    page.add_entries(fixed, _change_entry, head="**Fixed**\n\n")
    page.add_entries(lost, code, limit=200, head="**No longer observed:** ", separator=", ")


def _change_entry(change: Change) -> str:
    key = code(f"{change.clauses[0]}@{change.revision}", 80)
    return f"- {key} ({change.party} {change.severity}): {prose(change.message)}"


def _add_accepted_and_ignored(page: Page, report: Report) -> None:
    accepted, ignored = wording.accepted_and_ignored(report)
    for title, findings in (("Accepted by the baseline", accepted), ("Ignored", ignored)):
        if findings:
            page.add(f"### {title}")
            page.add_entries(findings, _accepted_or_ignored_entry, limit=100)
    if report.unused_baseline:
        page.add("### Unused baseline entries")
        page.add_entries(report.unused_baseline, _unused_entry)


def _accepted_or_ignored_entry(finding: Finding) -> str:
    entry = f"- {code(finding.key, 80)} ({finding.party} {finding.severity}): "
    reason = f"<br>\n  Reason: {prose(finding.accepted)}" if finding.accepted else ""
    return entry + prose(finding.message) + reason


def _unused_entry(entry: UnusedEntry) -> str:
    key = code(f"{entry.clause}@{entry.revision}", 80)
    why = prose(wording.why_unused(entry))
    return f"- **{entry.why.capitalize()}:** {key} for {code(entry.subject)}. {why}"


def _trace_entry(trace: Trace) -> str:
    facts = [wording.plural(trace.events, "event"), wording.plural(trace.sessions, "session")]
    facts += [
        prose(", ".join(trace.revisions), 100),
        "**not judged in full**" if trace.error else "",
    ]
    return f"- {code(trace.path)}: {', '.join(filter(None, facts))}"
