"""Adds to the judgements of single traces what only the two sides of a gateway show together."""

import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Final, NamedTuple

from mcp_trace.engine.files import FileJudge
from mcp_trace.engine.gateways import drops
from mcp_trace.engine.gateways.pairing import Forwarded, Pairing, pair_as_told, pair_by_evidence
from mcp_trace.engine.gateways.sides import Side, read_side, seconds
from mcp_trace.protocol.names import CANCELLED, NAMED_CALLS, PROGRESS
from mcp_trace.report.identity import fingerprint, stable
from mcp_trace.report.judgement import Judgement
from mcp_trace.report.model import MAX_OCCURRENCES, Finding, Occurrence, Severity, Subject
from mcp_trace.secrets import excerpt, mask_for_fingerprint
from mcp_trace.trace.events import Event
from mcp_trace.trace.reader import read_events

_MOST_EVENTS: Final = 100_000
"""Traces that are compared share this many events, which bounds memory."""
_FEWEST_EVENTS: Final = 500
_SAMPLE: Final = 2000
"""Traces that show no sign of a gateway in this many events are read no further."""


class _Rule(NamedTuple):
    clause: str
    check: Callable[[list[Forwarded]], Iterator[drops.Passage]]
    severity: Severity
    method: str
    text: str


_RULES: Final = (
    _Rule(
        "FWD-501",
        drops.progress_is_forwarded,
        "notice",
        PROGRESS,
        "The gateway dropped progress on {call}, which its client had asked for.",
    ),
    _Rule(
        "FWD-502",
        drops.log_is_forwarded,
        "notice",
        "notifications/message",
        "The gateway dropped a log message during {call}, at a level that its client wanted.",
    ),
    _Rule(
        "FWD-503",
        drops.cancellation_is_forwarded,
        "warning",
        CANCELLED,
        "The gateway dropped the cancellation of {call}, and left it running upstream.",
    ),
)


def with_gateways(
    judged: dict[str, Judgement], judge_file: FileJudge, upstreams: Collection[str]
) -> Iterator[Judgement]:
    """Takes the judgement of each path. `upstreams` are the paths that the user named as such."""
    # A pipe cannot be read twice.
    files = {path: judged[path] for path in judged if path != "-" and os.path.isfile(path)}
    paired: set[str] = set()
    for group in [list(files)] if upstreams else _simultaneous(files):
        most = max(_FEWEST_EVENTS, _MOST_EVENTS // max(1, len(group)))
        read = partial(_read_sides, group, judge_file)
        if upstreams:
            sides = read(most)
            behind = [side for side in sides if side.path in upstreams]
            pairing = pair_as_told([side for side in sides if side not in behind], behind)
        else:
            sides = read(min(most, _SAMPLE))
            pairing = pair_by_evidence(sides)
            start = max(seconds(files[path].span[0]) for path in group)
            # A sample that ends before another trace begins says nothing about the two.
            if any(side.is_cut and (pairing.sides or side.last_time < start) for side in sides):
                pairing = pair_by_evidence(read(most))
        for path, faults in pairing.forwarded_faults().items():
            judged[path] = judge_file.judge(path, partial(_marked, path, judge_file, faults))
        _add_notes(pairing, judged, most)
        paired.update(upstream.path for _, upstream in pairing.sides)
        yield _judge_drops(pairing.certain())
    yield from judged.values()
    if upstreams and not paired:
        cause = "no request in it could be paired with one in a file of the gateway's front"
        yield Judgement(errors=[f"{min(upstreams)}: it is named as an upstream, but {cause}"])


def _simultaneous(judged: dict[str, Judgement]) -> Iterator[list[str]]:
    """The groups of traces whose times overlap. No other trace is read again."""
    spans = {path: tuple(map(seconds, judgement.span)) for path, judgement in judged.items()}
    groups: list[list[str]] = []
    latest = -math.inf
    for (start, end), path in sorted((s, path) for path, s in spans.items() if s[0] < s[1]):
        if start > latest:
            groups.append([])
        groups[-1].append(path)
        latest = max(latest, end)
    return (group for group in groups if len({spans[path] for path in group}) > 1)


def _read_sides(paths: list[str], judge_file: FileJudge, most: int) -> list[Side]:
    return [read_side(path, _read(path, judge_file), judge_file.revision, most) for path in paths]


def _read(path: str, judge_file: FileJudge) -> Iterable[Event]:
    return read_events(path, judge_file.limits, strict=judge_file.strict)


def _marked(path: str, judge_file: FileJudge, faults: set[int]) -> Iterator[Event]:
    for event in _read(path, judge_file):
        if event.seq in faults:
            event.deliberate = True
        yield event


def _add_notes(pairing: Pairing, judged: dict[str, Judgement], most: int) -> None:
    for front, upstream in pairing.sides:
        note = f"It was judged as the upstream side of the gateway in {front.path}."
        if front.is_cut or upstream.is_cut:
            note += f" Only the first {most:,} events of each were compared."
        traces = judged[upstream.path].traces
        traces[0] = replace(traces[0], notes=[*traces[0].notes, note])


def _judge_drops(pairs: list[Forwarded]) -> Judgement:
    judgement = Judgement()
    for rule in _RULES:
        dropped: dict[tuple[str, Subject], list[drops.Passage]] = {}
        for passage in rule.check(pairs):
            call = passage.call
            judgement.examined[rule.clause, call.revision, "server"] += 1
            if passage.was_dropped:
                is_breach = rule.severity != "notice"
                judgement.violations[rule.clause, call.revision, "server"] += is_breach
                kind = NAMED_CALLS[call.method][0] if call.name else "method"
                name = mask_for_fingerprint(stable(kind, call.name or call.method))
                subject = Subject(kind=kind, name=name)
                dropped.setdefault((call.revision, subject), []).append(passage)
        judgement.findings += [_finding(rule, *key, found) for key, found in dropped.items()]
    return judgement


def _finding(rule: _Rule, revision: str, subject: Subject, found: list[drops.Passage]) -> Finding:
    check, first = rule.check.__name__, found[0]
    call = f"{subject.kind} {excerpt(first.call.name or first.call.method, 80)}"
    return Finding(
        clauses=[rule.clause],
        revision=revision,
        severity=rule.severity,
        party="server",
        message=f"{rule.text.format(call=call)} It is missing from {first.other_side.path}.",
        fingerprint=fingerprint(check, revision, "server", rule.severity == "notice", subject),
        count=len(found),
        occurrences=[_occurrence(rule, p) for p in found[:MAX_OCCURRENCES]],
        check=check,
        subject=subject,
    )


def _occurrence(rule: _Rule, passage: drops.Passage) -> Occurrence:
    sent, shown = passage.message, excerpt({"method": rule.method})
    return Occurrence(trace=passage.side.path, line=sent.line, seq=sent.seq, excerpt=shown)
