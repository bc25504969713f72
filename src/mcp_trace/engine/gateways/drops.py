"""Finds the progress, log and cancellation messages that a gateway did not pass on."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Final, NamedTuple

from mcp_trace.engine.gateways.pairing import Forwarded
from mcp_trace.engine.gateways.sides import Call, Log, Sent, Side

_RACE: Final = 0.5
"""Seconds for which a cancellation may be on its way."""
_FLOOD: Final = 10
"""More messages than this, and more than this in a second, may be thinned out."""


class Passage(NamedTuple):
    """A message that the gateway had to pass on."""

    call: Call
    """The request at the front that it is about."""
    side: Side
    message: Sent
    other_side: Side
    was_dropped: bool


def progress_is_forwarded(pairs: list[Forwarded]) -> Iterator[Passage]:
    # A gateway that retries a request, or asks several upstreams, has to choose what it reports.
    copies = Counter(pair.front for pair in pairs)
    for pair in pairs:
        front, upstream, _ = pair
        if copies[front] > 1 or not (front.wants_progress and upstream.wants_progress):
            continue
        due = [sent for sent in upstream.progress if _was_due(sent, pair)]
        arrived = {sent.key for sent in front.progress}
        # The values may be rescaled, so no more are lost than the counts differ by.
        lost = [sent for sent in due if sent.key not in arrived]
        lost = lost[: max(0, len(due) - len(front.progress))]
        if not (arrived and _is_flood(due)):
            dropped = set(lost)
            yield from (Passage(front, upstream.side, s, front.side, s in dropped) for s in due)


def log_is_forwarded(pairs: list[Forwarded]) -> Iterator[Passage]:
    origins = {pair.upstream: pair for pair in pairs}
    upstreams = dict.fromkeys(pair.upstream.side for pair in pairs)
    logs = [log for side in upstreams for log in side.logs]
    originals = {log.key for log in logs}
    arrived: Counter[object] = Counter()
    reworded: Counter[object] = Counter()
    for front in {pair.front.side for pair in pairs}:
        for log in front.logs:
            if log.key in originals:
                arrived[front, log.key] += 1
            elif log.calls:
                reworded.update((call, log.level) for call in log.calls)
            else:
                reworded[None, log.level] += 1
    due: defaultdict[Forwarded, list[Log]] = defaultdict(list)
    for log in logs:
        found = [origins[call] for call in log.calls if call in origins]
        is_certain = len(found) == len(log.calls) and len({p.front.side for p in found}) == 1
        if is_certain and all(_is_wanted(log, pair) for pair in found):
            due[found[0]].append(log)
    for (call, upstream, _), wanted in due.items():
        passages = []
        for log in wanted:
            has_arrived = (
                _take(arrived, (call.side, log.key))
                or _take(reworded, (call, log.level))
                or _take(reworded, (None, log.level))
            )
            passages.append(Passage(call, upstream.side, log, call.side, not has_arrived))
        if all(passage.was_dropped for passage in passages) or not _is_flood([*wanted]):
            yield from passages


def cancellation_is_forwarded(pairs: list[Forwarded]) -> Iterator[Passage]:
    for front, upstream, shift in pairs:
        if front.cancel is None or front.cancel.is_deliberate or not upstream.is_whole:
            continue
        if upstream.cancel or upstream.end + shift > front.cancel.time + _RACE:
            yield Passage(front, front.side, front.cancel, upstream.side, not upstream.cancel)


def _is_wanted(log: Log, pair: Forwarded) -> bool:
    if log.is_unattached and not pair.front.has_open_channel:
        return False
    return pair.front.level is not None and log.level >= pair.front.level and _was_due(log, pair)


def _was_due(sent: Sent, pair: Forwarded) -> bool:
    """Whether the client was still waiting, so that its trace would show the message."""
    front, upstream, shift = pair
    if not front.is_whole or front.is_deliberate or sent.seq > upstream.last_seq:
        return False
    if front.cancel or not front.is_answered:
        # An estimated shift gives only the earliest time, which cannot rule out a race.
        until = front.cancel.time if front.cancel else front.end
        return not shift and sent.time + _RACE < until
    return True


def _is_flood(messages: list[Sent]) -> bool:
    count = len(messages)
    return count > _FLOOD and not (messages[-1].time - messages[0].time) * _FLOOD > count


def _take(counts: Counter[object], key: object) -> bool:
    is_there = counts[key] > 0
    counts[key] -= is_there
    return is_there
