"""The changes against a contract, for the job summary and the terminal."""

import difflib
from collections import Counter
from collections.abc import Iterator
from typing import Final

from mcp_trace.render.diagnostic import LineBuilder
from mcp_trace.render.markdown_page import Page
from mcp_trace.render.safe_markdown import code, code_block, prose, row
from mcp_trace.report.contracts import CLASSES, ContractChange
from mcp_trace.report.model import Report

_ICONS: Final = {"breaking": "❌", "risky": "⚠️", "safe": "✅"}
_STYLES: Final = {"breaking": "error", "risky": "warning", "safe": "pass"}
_MARKDOWN_MARKS: Final = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
_TEXT_MARKS: Final = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
_MOST_IN_TERMINAL: Final = 40
_MOST_WORDS: Final = 1000
_MOST_RUNS: Final = 40
_CONTEXT_WORDS: Final = 5


def add_changes(page: Page, report: Report) -> None:
    if report.contract is None:
        return
    changes = shown_changes(report)
    page.add(
        "### Changes to the contract",
        f"Since {code(report.contract.path)}: {change_counts(changes)}.",
    )
    head = "| Class | Change |\n|---|---|\n"
    page.add_entries(changes, _row, limit=500, max_bytes=200_000, head=head)
    page.add_entries(
        report.contract.not_compared, lambda text: f"- {prose(text)}", head="**Not compared**\n\n"
    )
    if changes and report.contract.accept:
        page.add("To accept these changes, run:", code_block(report.contract.accept))
    elif changes:
        page.add("This run accepted them, by writing the contract anew.")


def change_lines(report: Report, builder: LineBuilder) -> list[str]:
    if report.contract is None:
        return []
    changes = shown_changes(report)
    lines = [
        builder.line(
            ("strong", f"Since the contract {report.contract.path}: "), change_counts(changes)
        )
    ]
    # A change that is an open finding has been shown in full already.
    told = {finding.message for finding in report.findings if finding.is_open}
    rest = [c for c in changes if c["message"] not in told or "before" in c]
    for change in rest[:_MOST_IN_TERMINAL]:
        level = change["class"]
        lines.append(builder.line("  ", (_STYLES[level], f"{level}: "), change["message"]))
        if runs := word_diff(change):
            marked = (_TEXT_MARKS[mark].format(words) for mark, words in runs)
            lines.append(builder.line("    ", ("faint", " ".join(marked))))
    if len(rest) > _MOST_IN_TERMINAL:
        lines.append(f"  and {len(rest) - _MOST_IN_TERMINAL:,} more, in the JSON report")
    lines += (builder.line("  not compared: ", text) for text in report.contract.not_compared)
    if changes and report.contract.accept:
        lines.append(builder.line("  ", ("strong", "To accept: "), report.contract.accept))
    elif changes:
        lines.append("  This run accepted them, by writing the contract anew.")
    return lines


def shown_changes(report: Report) -> list[ContractChange]:
    """A rename is one change, and is told under the old name."""
    return [change for change in report.changes if "renamed_from" not in change]


def change_counts(changes: list[ContractChange]) -> str:
    counts = Counter(change["class"] for change in changes)
    words = ", ".join(f"{counts[level]:,} {level}" for level in CLASSES if counts[level])
    return f"{words} {'change' if len(changes) == 1 else 'changes'}" if changes else "no change"


def _row(change: ContractChange) -> str:
    marked = (_MARKDOWN_MARKS[mark].format(prose(words, 400)) for mark, words in word_diff(change))
    cell = "<br>".join(filter(None, (prose(change["message"]), " ".join(marked))))
    return row(f"{_ICONS[change['class']]} {change['class']}", cell)


def word_diff(change: ContractChange) -> list[tuple[str, str]]:
    """Runs of words that are the `same`, `removed` or `added`. A long run of the same is cut."""
    before, after = change.get("before", "").split(), change.get("after", "").split()
    runs = [(mark, " ".join(words)) for mark, words in _runs(before, after) if words]
    return runs if len(runs) <= _MOST_RUNS else [*runs[:_MOST_RUNS], ("same", "…")]


def _runs(before: list[str], after: list[str]) -> Iterator[tuple[str, list[str]]]:
    matcher = difflib.SequenceMatcher(None, before[:_MOST_WORDS], after[:_MOST_WORDS])
    for action, start, end, new_start, new_end in matcher.get_opcodes():
        words = before[start:end]
        if action != "equal":
            yield from (("removed", words), ("added", after[new_start:new_end]))
        elif len(words) > 2 * _CONTEXT_WORDS + 1:
            yield "same", [*words[:_CONTEXT_WORDS], "…", *words[-_CONTEXT_WORDS:]]
        else:
            yield "same", words
