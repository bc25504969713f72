"""Finds which traces are the sides of one gateway, and which request became which."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from mcp_trace.engine.gateways.sides import Call, Sent, Side
from mcp_trace.protocol.names import OPENERS

_LONGEST_DELAY: Final = 5.0
"""Seconds within which a message that gets no answer must reach the upstream, to be its copy."""
_MOST_CANDIDATES: Final = 100
_ENOUGH_SIGNS: Final = 3
_SIGNS_PER_DOUBT: Final = 3


class Forwarded(NamedTuple):
    front: Call
    upstream: Call
    shift: float = 0.0
    """Added to a time of the upstream, it gives the earliest that this can be at the front."""


@dataclass
class Pairing:
    sides: dict[tuple[Side, Side], list[Forwarded]] = field(default_factory=dict)
    """For each front and upstream, the requests that the one may have forwarded to the other."""

    def certain(self) -> list[Forwarded]:
        """The requests with one possible origin. In a chain of gateways, that is the nearest."""
        pairs = [
            pair
            for (front, upstream), found in self.sides.items()
            if not any(f is front and (middle, upstream) in self.sides for f, middle in self.sides)
            for pair in found
        ]
        origins = Counter(pair.upstream for pair in pairs)
        return [pair for pair in pairs if origins[pair.upstream] == 1]

    def forwarded_faults(self) -> dict[str, set[int]]:
        """For each upstream's trace, the `seq` of each copy of a deliberate fault."""
        faults: defaultdict[str, set[int]] = defaultdict(set)
        for (front, upstream), pairs in self.sides.items():
            copies = [pair.upstream.seq for pair in pairs if pair.front.is_deliberate]
            shift = pairs[0].shift
            faults[upstream.path].update(copies, _other_faults(front, upstream, shift))
        return {path: found for path, found in faults.items() if found}


def pair_by_evidence(sides: list[Side]) -> Pairing:
    nested = _nested(sides, sides)
    explained = {pair.upstream for pairs in nested.values() for pair in pairs}
    return Pairing(
        {
            (front, upstream): pairs
            for (front, upstream), pairs in nested.items()
            # Only a tester marks its faults, and a tester is no gateway.
            if not upstream.has_deliberate_faults
            and _has_enough_signs(front, upstream, pairs)
            and len(nested.get((upstream, front), ())) * _SIGNS_PER_DOUBT <= len(pairs)
            and _explains(front, upstream, explained)
        }
    )


def pair_as_told(fronts: list[Side], upstreams: list[Side]) -> Pairing:
    """Where the clocks are missing or disagree, equal requests are paired in their order."""
    nested = _nested(fronts, upstreams)
    ordered: defaultdict[tuple[Side, Side], list[Forwarded]] = defaultdict(list)
    for pair in _in_order(fronts, upstreams):
        ordered[pair.front.side, pair.upstream.side].append(pair)
    for sides, pairs in ordered.items():
        if _count_named(nested.get(sides, [])) * 2 < _count_named(pairs) or sides not in nested:
            nested[sides] = pairs
    return Pairing(nested)


def _count_named(pairs: list[Forwarded]) -> int:
    return sum(bool(pair.upstream.name) for pair in pairs)


def _by_key(sides: list[Side]) -> dict[Hashable, list[Call]]:
    calls: defaultdict[Hashable, list[Call]] = defaultdict(list)
    for side in sides:
        for call in side.calls:
            calls[call.key].append(call)
    return calls


def _nested(fronts: list[Side], upstreams: list[Side]) -> dict[tuple[Side, Side], list[Forwarded]]:
    by_start = {
        key: sorted((call for call in calls if call.time > 0), key=lambda call: call.time)
        for key, calls in _by_key(fronts).items()
    }
    nested: defaultdict[tuple[Side, Side], list[Forwarded]] = defaultdict(list)
    for inner in (call for side in upstreams for call in side.calls):
        equal = by_start.get(inner.key, [])
        stop = bisect_right(equal, inner.time, key=lambda call: call.time)
        for outer in equal[max(0, stop - _MOST_CANDIDATES) : stop]:
            if outer.side is not inner.side and _holds(outer, inner) and _is_renamed(outer, inner):
                nested[outer.side, inner.side].append(Forwarded(outer, inner))
    return dict(nested)


def _holds(outer: Call, inner: Call) -> bool:
    """Whether the times fit a request that was forwarded. `outer` did not begin later."""
    if outer.cancel:
        return inner.time <= outer.cancel.time
    if outer.is_answered:
        return inner.is_answered and inner.end <= outer.end
    return inner.time <= min(outer.end, outer.time + _LONGEST_DELAY)


def _is_renamed(outer: Call, inner: Call) -> bool:
    """Whether the names are equal, but for a prefix or suffix that names the upstream."""
    ours, theirs = outer.name, inner.name.rpartition("://")[2]
    if ours == inner.name or not theirs or theirs not in ours:
        return ours == inner.name
    prefix, suffix = ours.removesuffix(theirs), ours.removeprefix(theirs)
    is_prefixed = prefix != ours and re.fullmatch(r".*[\W_]", prefix)
    return bool(is_prefixed or (suffix != ours and re.fullmatch(r"[\W_].*", suffix)))


def _in_order(fronts: list[Side], upstreams: list[Side]) -> Iterator[Forwarded]:
    """Pairs the requests that each side holds equally often."""
    outer_calls = _by_key(fronts)
    for side in upstreams:
        inner_calls: defaultdict[Hashable, list[Call]] = defaultdict(list)
        for call in side.calls:
            inner_calls[call.key, call.name].append(call)
        for inner in inner_calls.values():
            outer = [c for c in outer_calls.get(inner[0].key, []) if _is_renamed(c, inner[0])]
            if len(outer) == len(inner) and len({(c.side, c.name) for c in outer}) == 1:
                for front, upstream in zip(outer, inner, strict=True):
                    yield Forwarded(front, upstream, front.time - upstream.time)


def _has_enough_signs(front: Side, upstream: Side, pairs: list[Forwarded]) -> bool:
    """One request can lie within another's by chance, so several signs must agree."""
    is_handshake_forwarded = any(p.front.method in OPENERS and p.front.is_answered for p in pairs)
    is_other_server = _differ(front.servers, upstream.servers)
    proofs = {
        outer
        for outer, inner, _ in pairs
        if outer.method not in OPENERS
        and (
            (is_other_server or is_handshake_forwarded)
            if outer.cancel or not outer.is_answered
            else outer.outcome == inner.outcome
        )
    }
    signs = len(proofs) + 2 * is_handshake_forwarded
    if is_other_server:  # Otherwise two names of clients are what unrelated recordings have.
        signs += 1 + _differ(front.clients, upstream.clients)
    # Lists and pings are alike in all sessions, so they prove nothing alone.
    is_telling = any(call.name or call.is_deliberate for call in proofs)
    return signs >= _ENOUGH_SIGNS and (is_telling or any(_other_faults(front, upstream, 0.0)))


def _differ(ours: set[str], theirs: set[str]) -> bool:
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _explains(front: Side, upstream: Side, explained: set[Call]) -> bool:
    """Whether nearly all that the upstream was asked to do meanwhile came through a front."""
    start = front.calls[0].time
    end = max(call.end for call in front.calls if call.end > 0 or call is front.calls[0])
    calls = [c for c in upstream.calls if c.name and not (c.time < start or c.time > end)]
    known = sum(call in explained for call in calls)
    return (len(calls) - known) * _SIGNS_PER_DOUBT <= known


def _other_faults(front: Side, upstream: Side, shift: float) -> Iterator[int]:
    """The copies of the deliberate faults that are no requests. Each fault has one at most."""
    faults: defaultdict[Hashable, list[Sent]] = defaultdict(list)
    for sent in reversed(front.others):
        if sent.is_deliberate:
            faults[sent.key].append(sent)
    # A shift that is estimated may put a copy a little before its original.
    earliest = -_LONGEST_DELAY if shift else 0.0
    for copy in upstream.others:
        waiting, time = faults[copy.key], copy.time + shift
        while waiting and time - waiting[-1].time > _LONGEST_DELAY:
            waiting.pop()
        if waiting and not time - waiting[-1].time < earliest:
            waiting.pop()
            yield copy.seq
