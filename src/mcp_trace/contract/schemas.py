"""Classes the changes to a tool's schema, and finds a witness for each that breaks a caller.

A witness for an input is a call that the old schema accepts and the new one refuses. For an output
it is a result that the new schema allows and the old one refuses.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Final, Literal, NamedTuple

from mcp_trace.contract import phrases
from mcp_trace.contract.difference import Difference, Rule, of_description
from mcp_trace.contract.gap import REFUSALS, WORDING, Gap, Kind, Step
from mcp_trace.contract.gap_finder import GapFinder
from mcp_trace.protocol.pointers import escape_step
from mcp_trace.protocol.schemas.exact import ExactValidator, exact_validator
from mcp_trace.protocol.schemas.shapes import Document, TooComplex
from mcp_trace.report.contracts import ChangeClass
from mcp_trace.secrets import MASK

Side = Literal["inputSchema", "outputSchema"]

_MOST_CONFIRMATIONS: Final = 12
_GAVE_UP: Final = (TooComplex, RecursionError, OverflowError)


class _Meaning(NamedTuple):
    check: str
    level: ChangeClass
    """`breaking` holds only if a witness is found."""
    words: str


# The first schema of a gap is the old one for a narrower input or output, and else the new one.
_NARROWER_INPUT: Final = {
    Kind.VALUES: _Meaning("narrowed", "breaking", "{} no longer takes {old}"),
    Kind.LIMITS: _Meaning("limited", "breaking", "{} went from {old} to {new}"),
    Kind.REQUIRES: _Meaning("required", "breaking", "{} is now required"),
    Kind.REQUIRES_UNKNOWN: _Meaning("required", "breaking", "{} is new and required"),
    Kind.REFUSES: _Meaning("removed", "breaking", "{} is gone, and is refused"),
    Kind.IGNORES: _Meaning("ignored", "risky", "{} is gone, and may be silently ignored"),
    Kind.CLOSES: _Meaning("closed", "risky", "{} now refuses undeclared members"),
    Kind.RESTRICTS: _Meaning("closed", "risky", "{} now limits undeclared members"),
    Kind.FORMAT: _Meaning("format", "risky", "the format of {} went from {old} to {new}"),
}
_WIDER_INPUT: Final = {
    Kind.VALUES: _Meaning("widened", "safe", "{} now also takes {new}"),
    Kind.LIMITS: _Meaning("widened", "safe", "{} went from {old} to {new}"),
    Kind.REQUIRES: _Meaning("optional", "safe", "{} is now optional"),
    Kind.REFUSES: _Meaning("added", "safe", "{} is new and optional"),
    Kind.IGNORES: _Meaning("added", "safe", "{} is new and optional"),
    Kind.CLOSES: _Meaning("opened", "safe", "{} no longer refuses undeclared members"),
    Kind.RESTRICTS: _Meaning("opened", "safe", "{} has other limits on undeclared members"),
    Kind.FORMAT: _Meaning("format", "safe", "the format of {} went from {old} to {new}"),
}
_WIDER_OUTPUT: Final = {
    Kind.VALUES: _Meaning("widened", "breaking", "{} may now be {new}"),
    Kind.LIMITS: _Meaning("unlimited", "breaking", "{} went from {old} to {new}"),
    Kind.REQUIRES: _Meaning("optional", "breaking", "{} may now be absent"),
    Kind.REQUIRES_UNKNOWN: _Meaning("removed", "breaking", "{} is gone"),
    Kind.REFUSES: _Meaning("added", "risky", "{} is new, and the old schema refuses it"),
    Kind.IGNORES: _Meaning("added", "safe", "{} is new"),
    Kind.CLOSES: _Meaning("opened", "safe", "{} no longer rules out undeclared members"),
    Kind.RESTRICTS: _Meaning("opened", "risky", "{} has other limits on undeclared members"),
    Kind.FORMAT: _Meaning("format", "risky", "the format of {} went from {old} to {new}"),
}
_NARROWER_OUTPUT: Final = {
    Kind.VALUES: _Meaning("narrowed", "safe", "{} can no longer be {old}"),
    Kind.LIMITS: _Meaning("narrowed", "safe", "{} went from {old} to {new}"),
    Kind.REQUIRES: _Meaning("required", "safe", "{} is now always present"),
    Kind.REFUSES: _Meaning("dropped", "risky", "the optional {} is gone"),
    Kind.IGNORES: _Meaning("dropped", "risky", "the optional {} is gone"),
    Kind.CLOSES: _Meaning("closed", "safe", "{} now rules out undeclared members"),
    Kind.RESTRICTS: _Meaning("closed", "safe", "{} now limits undeclared members"),
    Kind.FORMAT: _Meaning("format", "safe", "the format of {} went from {old} to {new}"),
}


def compare_schemas(side: Side, old: Any, new: Any) -> list[Difference]:
    """Empty if both mean the same. None stands for a schema that is absent."""
    if json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):
        return []
    if side == "outputSchema" and (old is None or new is None):
        return [_output_removed(old) if new is None else _OUTPUT_ADDED]
    before, after = exact_validator(old), exact_validator(new)
    if before is None or after is None:
        which = "old" if after else "new"
        return [_undecided(side, f"the {which} one is invalid, too large or refers outside itself")]
    try:
        return _Comparison(side, (old, before), (new, after)).differences()
    except _GAVE_UP:
        return [_undecided(side, "it is too large or too deeply nested to compare")]


_OUTPUT_ADDED: Final = Difference(
    Rule.OTHER, "safe", "output_schema_added", "it has gained an output schema", "outputSchema"
)


def _output_removed(old: Any) -> Difference:
    removed = Difference(
        Rule.OUTPUT, "risky", "output_schema_removed", "its output schema is gone", "outputSchema"
    )
    if validator := exact_validator(old):
        wrong = ({name: value} for name in old.get("properties", ()) for value in (None, 0, ""))
        for value in ({}, *islice(wrong, 30), "text"):
            if validator.accepts(value) is False:
                return _proven(removed, "outputSchema", value)
    return removed


def _undecided(side: Side, why: str) -> Difference:
    words = f"the {side.removesuffix('Schema')} schema changed, and {why}"
    return Difference(_rule(side), "risky", "undecided", words, side)


def _rule(side: Side) -> Rule:
    return Rule.INPUT if side == "inputSchema" else Rule.OUTPUT


def _proven(difference: Difference, side: Side, witness: Any) -> Difference:
    shown = phrases.quoted(witness, 200)
    proof = f"the call {shown} was valid, and is now refused"
    if side == "outputSchema":
        proof = f"the result {shown} was ruled out, and is now allowed"
    return difference._replace(
        level="breaking", words=f"{difference.words}; {proof}", witness=witness
    )


class _Comparison:
    def __init__(
        self, side: Side, old: tuple[Any, ExactValidator], new: tuple[Any, ExactValidator]
    ) -> None:
        self._side = side
        self._is_input = side == "inputSchema"
        # Whoever sends the value keeps to one schema, and whoever receives it to the other.
        sent, received = (old, new) if self._is_input else (new, old)
        self._sender, self._receiver = sent[1], received[1]
        self._sent = Document(sent[0], self._sender.dialect)
        self._received = Document(received[0], self._receiver.dialect)

    def differences(self) -> list[Difference]:
        harmful = GapFinder(self._sent, self._received).gaps()
        others = GapFinder(self._received, self._sent).gaps()
        # One edit can show in both directions, as a new and required argument does.
        told = {gap.path for gap in harmful if gap.kind not in WORDING}
        others = [gap for gap in others if gap.kind not in WORDING and gap.path not in told]
        meanings = (_NARROWER_INPUT, _WIDER_INPUT)
        first, second = meanings if self._is_input else (_WIDER_OUTPUT, _NARROWER_OUTPUT)
        return [
            *(self._harmful(gap, first) for gap in harmful),
            *(
                self._worded(g, second[g.kind], not self._is_input)
                for g in others
                if g.kind in second
            ),
        ]

    def _harmful(self, gap: Gap, meanings: dict[Kind, _Meaning]) -> Difference:
        old, new = (gap.first, gap.second) if self._is_input else (gap.second, gap.first)
        name, part = self._name(gap.path), self._part(gap.path)
        if gap.kind is Kind.DESCRIPTION:
            return of_description(name, part, old, new)
        if gap.kind is Kind.DEFAULT:
            words = f"the default of {name} went from {old} to {new}"
            return Difference(Rule.WORDING, "risky", "default", words, part)
        difference = self._worded(gap, meanings[gap.kind], self._is_input)
        if difference.level != "breaking" or gap.kind not in REFUSALS:
            return difference
        with suppress(*_GAVE_UP):
            for witness in self._confirmed(gap.candidates()):
                return _proven(difference, self._side, witness)
        words = f"{difference.words}; no value was found that breaks, nor a proof that none does"
        return difference._replace(level="risky", check="undecided", words=words)

    def _confirmed(self, candidates: Iterable[Any]) -> Iterator[Any]:
        for value in islice(candidates, _MOST_CONFIRMATIONS):
            self._sent.spend(self._sender.size // 4)
            is_masked = MASK in json.dumps(value)  # The server's own schema has another value.
            is_sent = not is_masked and self._sender.accepts(value)
            if is_sent and self._receiver.accepts(value) is False:
                yield value

    def _worded(self, gap: Gap, meaning: _Meaning, first_is_old: bool) -> Difference:
        old, new = (gap.first, gap.second) if first_is_old else (gap.second, gap.first)
        words = meaning.words.format(self._name(gap.path), old=old, new=new)
        if gap.kind is Kind.LIMITS and old == new:
            words = f"the conditions on {self._name(gap.path)} changed"
        rule = Rule.OTHER if meaning.level == "safe" else _rule(self._side)
        return Difference(rule, meaning.level, meaning.check, words, self._part(gap.path))

    def _name(self, path: tuple[Step, ...]) -> str:
        """Such as "argument `rows[].tags`"."""
        marks = {
            "properties": ".{}",
            "prefixItems": "[{}]",
            "items": "[]",
            "propertyNames": ".<key>",
        }
        dotted = "".join(marks.get(step[0], ".*").format(*step[1:]) for step in path)
        if not dotted:
            return "the input" if self._is_input else "the output"
        return f"{'argument' if self._is_input else 'output'} `{dotted.removeprefix('.')}`"

    def _part(self, path: tuple[Step, ...]) -> str:
        words = (escape_step(word) for step in path for word in step)
        return "/".join((self._side, *words))
