"""One finding, laid out as a compiler would."""

from typing import Final

from mcp_trace.render import digest
from mcp_trace.render.defects import Defect
from mcp_trace.render.safe_text import log_line, short_line
from mcp_trace.report.model import Finding

_CODES: Final = {
    "error": "1;31",
    "warning": "1;33",
    "notice": "1;36",
    "pass": "1;32",
    "frame": "1;34",
    "strong": "1",
    "faint": "2",
}


class Pen:
    """Builds safe lines from plain strings and (style, string) pairs."""

    def __init__(self, color: bool = False) -> None:
        self._color = color

    def line(self, *parts: str | tuple[str, str]) -> str:
        styled = [("", part) if isinstance(part, str) else part for part in parts]
        texts = [short_line(text, 2000) for _, text in styled]
        plain = "".join(texts)
        # Parts that are harmless alone can form a command where they meet.
        if not self._color or log_line(plain) != plain:
            return log_line(plain).rstrip()
        return "".join(
            f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and text else text
            for (style, _), text in zip(styled, texts, strict=True)
        )


def in_full(defect: Defect, pen: Pen) -> list[str]:
    finding = defect.finding
    first = finding.occurrences[0]
    margin = " " * max(2, len(str(first.line)))
    arrow, bar = ("frame", f"{margin}--> "), ("frame", f"{margin} |")
    lines = [_headline(finding, pen)]
    if finding.source:
        lines.append(pen.line(arrow, f"{finding.source.path}:{finding.source.line}"))
    within = f", at {first.pointer}" if first.pointer else ""
    lines.append(
        pen.line(arrow, digest.trace_line(finding), ("faint", f" (seq {first.seq}{within})"))
    )
    if first.excerpt:
        number = ("frame", f"{first.line:>{len(margin)}} | ")
        lines += [pen.line(bar), pen.line(number, first.excerpt), pen.line(bar)]
    return lines + [
        pen.line(("frame", f"{margin} = "), ("strong", f"{label}: "), text)
        for label, text in _remarks(defect)
        if text
    ]


def in_brief(defect: Defect, pen: Pen) -> list[str]:
    """For a finding whose clause has been explained already."""
    finding = defect.finding
    source = f"{finding.source.path}:{finding.source.line}, " if finding.source else ""
    times = f" ({finding.count:,} times)" if finding.count > 1 else ""
    older = f"; likewise {defect.older_keys}" if defect.older else ""
    where = pen.line(
        ("frame", "  --> "), source, digest.trace_line(finding), ("faint", times + older)
    )
    return [_headline(finding, pen), where]


def _headline(finding: Finding, pen: Pen) -> str:
    return pen.line(
        (finding.severity, f"{finding.severity}[{finding.key}]"),
        ("strong", f" {finding.party}: {finding.message}"),
    )


def _remarks(defect: Defect) -> list[tuple[str, str]]:
    finding = defect.finding
    guidance = digest.guidance_for(finding)
    related = finding.occurrences[0].related_line
    # A summary says what holds, so a NOT after it would read as its denial.
    level = "" if finding.is_advice else f" ({guidance.level.removesuffix(' NOT')})"
    return [
        ("related", f"line {related} of the same trace" if related else ""),
        ("seen", digest.recurrence(finding)),
        ("rule", guidance.summary and guidance.summary + level),
        ("also", ", ".join(finding.clauses[1:])),
        ("likewise", defect.older_keys),
        ("fix", guidance.fix),
        (digest.link_label(finding), guidance.url),
    ]
