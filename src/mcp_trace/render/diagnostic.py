"""Lays out one finding in the style of a compiler's error message."""

from typing import Final

from mcp_trace.render import wording
from mcp_trace.render.safe_text import log_line, short_line
from mcp_trace.report.defects import Defect
from mcp_trace.report.model import Finding

_ANSI_STYLES: Final = {
    "error": "1;31",
    "warning": "1;33",
    "notice": "1;36",
    "pass": "1;32",
    "frame": "1;34",
    "strong": "1",
    "faint": "2",
}


class LineBuilder:
    """Builds safe lines from plain strings and (style, string) pairs."""

    def __init__(self, color: bool = False) -> None:
        self._color = color

    def line(self, *parts: str | tuple[str, str]) -> str:
        styled = [("", part) if isinstance(part, str) else part for part in parts]
        texts = [short_line(text, 2000) for _, text in styled]
        plain = "".join(texts)
        # Two harmless parts can form a workflow command when they are joined.
        if not self._color or log_line(plain) != plain:
            return log_line(plain).rstrip()
        return "".join(
            f"\x1b[{_ANSI_STYLES[style]}m{text}\x1b[0m" if style and text else text
            for (style, _), text in zip(styled, texts, strict=True)
        )


def long_form(defect: Defect, builder: LineBuilder) -> list[str]:
    finding = defect.finding
    first = finding.occurrences[0]
    margin = " " * max(2, len(str(first.line)))
    arrow, bar = ("frame", f"{margin}--> "), ("frame", f"{margin} |")
    lines = [_headline(finding, builder)]
    if finding.source:
        lines.append(builder.line(arrow, f"{finding.source.path}:{finding.source.line}"))
    within = f", at {first.pointer}" if first.pointer else ""
    lines.append(
        builder.line(arrow, wording.trace_line(finding), ("faint", f" (seq {first.seq}{within})"))
    )
    if first.excerpt:
        number = ("frame", f"{first.line:>{len(margin)}} | ")
        lines += [builder.line(bar), builder.line(number, first.excerpt), builder.line(bar)]
    if finding.stderr:
        lines.append(builder.line(("frame", f"{margin} = "), ("strong", "standard error:")))
        lines += [builder.line(bar, " ", line) for line in finding.stderr]
    return lines + [
        builder.line(("frame", f"{margin} = "), ("strong", f"{label}: "), text)
        for label, text in _labelled_notes(defect)
        if text
    ]


def short_form(defect: Defect, builder: LineBuilder) -> list[str]:
    """Two lines, for a finding whose clause has been explained already."""
    finding = defect.finding
    source = f"{finding.source.path}:{finding.source.line}, " if finding.source else ""
    times = f" ({finding.count:,} times)" if finding.count > 1 else ""
    older = f"; likewise {defect.older_keys}" if defect.older else ""
    test = finding.occurrences[0].test
    seen = wording.trace_line(finding) + (f", in test {test}" if test else "")
    where = builder.line(("frame", "  --> "), source, seen, ("faint", times + older))
    sdks = [builder.line(("frame", "   = "), ("strong", "SDK: "), f.sentence) for f in finding.sdks]
    return [_headline(finding, builder), where, *sdks]


def _headline(finding: Finding, builder: LineBuilder) -> str:
    return builder.line(
        (finding.severity, f"{finding.severity}[{finding.key}]"),
        ("strong", f" {finding.party}: {finding.message}"),
    )


def _labelled_notes(defect: Defect) -> list[tuple[str, str]]:
    finding = defect.finding
    guidance = wording.guidance_for(finding)
    related = finding.occurrences[0].related_line
    # A rule's summary states the right behavior, so a NOT after it would seem to deny it.
    level = "" if finding.is_advice else f" ({guidance.level.removesuffix(' NOT')})"
    return [
        ("test", finding.occurrences[0].test or ""),
        ("related", f"line {related} of the same trace" if related else ""),
        ("seen", wording.recurrence(finding)),
        ("rule", guidance.summary and guidance.summary + level),
        ("also", ", ".join(finding.clauses[1:])),
        ("likewise", defect.older_keys),
        ("fix", guidance.fix),
        *(("SDK", fault.sentence) for fault in finding.sdks),
        ("report" if finding.is_advice else "spec", guidance.url),
    ]
