"""A finding's place in its session: a sequence diagram, and beside it the chosen message."""

from collections.abc import Iterator
from typing import Final

from mcp_trace.render import wording
from mcp_trace.render.html.markup import Content, Html, tag
from mcp_trace.report.model import Finding, Step

_NOT_AT_HAND: Final = (
    "The messages around this finding are not at hand. They are kept for the first open defects "
    "only, and a merged report has them only from jobs that wrote an HTML report too."
)


def diagram(finding: Finding) -> Content:
    first = finding.occurrences[0]
    if not finding.context:
        quoted = tag("pre", tag("span", first.excerpt)) if first.excerpt else None
        return tag("div.absent", quoted, tag("p.faint", _NOT_AT_HAND))
    parties = tag("div.parties", tag("span", "Client"), tag("span", "Server"), aria_hidden="true")
    related = None if first.related_line == first.line else first.related_line
    arrows = (_arrow(step, related) for step in finding.context)
    return tag(
        "div.session",
        tag("div.diagram", parties, arrows, role="group", aria_label="Sequence diagram"),
        tag("div.messages", (_message(step, first.trace) for step in finding.context)),
    )


def _arrow(step: Step, related_line: int | None) -> Iterator[Content]:
    remark = "related" if step.line == related_line else "on purpose" if step.deliberate else ""
    remark = "at fault" if step.at_fault else remark
    yield tag("div.gap", wording.plural(step.skipped, "other event")) if step.skipped else None
    yield tag(
        f"button.step.from-{step.sender}.is-{step.kind}{'.at-fault' * step.at_fault}",
        tag("span.line", str(step.line)),
        tag("span.arrow", tag("span", step.label), tag("em", remark) if remark else None),
        type="button",
        aria_label=f"Line {step.line}, {step.sender}: {step.label} {remark}".rstrip(),
        aria_pressed="true" if step.at_fault else "false",
        tabindex="0" if step.at_fault else "-1",
    )


def _message(step: Step, trace: str) -> Html:
    marked = set(step.marked)
    lines = (tag("mark" if n in marked else "span", line) for n, line in enumerate(step.text))
    sender = tag("b", f"From the {step.sender}")
    caption = tag("figcaption", sender, tag("span", f"{trace}:{step.line}"))
    return tag("figure", caption, tag("pre", lines, tabindex="0"), hidden=not step.at_fault)
