"""Our shapes and the specification's schemas agree on real, example and mutated messages."""

import json
import os
from collections import Counter, defaultdict
from random import Random

import pytest

from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.protocol.wire import messages
from mcp_trace.protocol.wire.shapes import MISSING
from tests.traces import LATEST_STATELESS
from tests.wire.mutations import mutated
from tests.wire.oracle import Oracle

ROUNDS = int(os.environ.get("WIRE_ROUNDS", "60"))
"""Mutations for each kind of message in each revision."""
LONGEST_SEED = 3000


def body(message):
    return {name: message[name] for name in ("params", "result") if name in message}


@pytest.fixture(scope="module")
def seeds(shared):
    """Messages by kind. Each is tried on every revision, whichever it was written for."""
    found = defaultdict(dict)

    def add(kind, message):
        text = json.dumps(body(message))
        if body(message) and len(text) < LONGEST_SEED:
            found[kind][text] = body(message)

    for path in sorted((shared / "corpus/recorded").glob("*.jsonl")):
        asked = {}
        for line in path.read_text("utf-8").split("\n")[:-1]:
            event = json.loads(line)
            if isinstance(message := event.get("payload"), dict):
                key = (repr(message.get("id")), event["direction"] == "client-to-server")
                if "method" in message:
                    asked[key] = message["method"]
                    add(message["method"], message)
                else:
                    add(f"{asked.get((key[0], not key[1]))} result", message)
    methods = Oracle(shared, LATEST_STATELESS).methods()
    for path in sorted((shared / "spec/examples-2026-07-28").glob("*/*.json")):
        name, value = path.parent.name, json.loads(path.read_text("utf-8"))
        if name in methods:
            add(methods[name], value)
        elif name.removesuffix("Params") in methods:
            add(methods[name.removesuffix("Params")], {"params": value})
        elif name.replace("Result", "Request") in methods:
            add(f"{methods[name.replace('Result', 'Request')]} result", {"result": value})
        elif name == "InputRequiredResult":
            add("input_required", {"result": value})
    return {kind: list(values.values()) for kind, values in found.items()}


def is_at(message, fault):
    for step in fault.path[:-1]:
        message = message[step]
    last = fault.path[-1]
    return last not in message if fault.found is MISSING else message[last] is fault.found


@pytest.mark.parametrize("revision", REVISIONS)
def test_we_know_the_methods_of_the_schema_and_no_others(shared, revision):
    ours = {*messages.requests(revision), *messages.notifications(revision)}
    assert ours == set(Oracle(shared, revision).methods().values())
    assert set(messages.results(revision)) == set(messages.requests(revision))


@pytest.mark.parametrize("revision", REVISIONS)
def test_verdicts_agree(shared, seeds, revision):
    oracle, verdicts = Oracle(shared, revision), Counter()
    names = oracle.member_names()
    for kind, shape, schema in oracle.pairs():
        random, theirs = Random(f"{revision} {kind}"), oracle.validator(schema)
        real = seeds.get(kind, [])
        tried = [{}, *random.sample(real, min(len(real), ROUNDS // 4))]
        for turn in range(ROUNDS):
            seed = random.choice(real) if real and turn % 2 else oracle.example(schema, random)
            tried.append(mutated(seed, random, names))
        for message in tried:
            is_valid = theirs.is_valid(message)
            faults = list(shape.faults(message))
            assert shape.accepts(message) == is_valid == (not faults), (kind, message, faults)
            assert all(is_at(message, fault) for fault in faults), (kind, message, faults)
            verdicts[is_valid] += 1
    assert min(verdicts[True], verdicts[False]) > verdicts.total() / 5
