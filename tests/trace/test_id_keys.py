"""Which request IDs are the same, in the judge and in the readers of other formats."""

from itertools import combinations

import pytest

from mcp_trace.protocol.ids import id_key
from mcp_trace.trace.events import TO_CLIENT, TO_SERVER
from mcp_trace.trace.formats.common import request_ids, response_ids
from mcp_trace.trace.formats.senders import Senders


@pytest.mark.parametrize(("whole", "written"), [(1, 1.0), (0, -0.0), (1000, 1e3)])
def test_a_whole_number_is_one_id_however_it_is_written(whole, written):
    assert {id_key(whole): "found"}[id_key(written)] == "found"


def test_values_of_different_json_types_are_different_ids():
    values = [1, "1", True, "True", 0, "", False, None, "None", 1.5, "1.5", [1], {"1": 1}]
    assert [(a, b) for a, b in combinations(values, 2) if id_key(a) == id_key(b)] == []


def test_large_integers_keep_every_digit():
    assert id_key(2**53) != id_key(2**53 + 1)


@pytest.mark.parametrize("request_id", [0, "", 1.0])
def test_readers_pair_a_response_with_its_request(request_id):
    asked = request_ids({"id": request_id, "method": "ping"})
    assert asked == response_ids({"id": id_key(request_id), "result": {}}) != []


@pytest.mark.parametrize(
    ("asked", "answered", "sender"),
    [(1.0, 1, TO_CLIENT), (0, 0, TO_CLIENT), ("", "", TO_CLIENT), (1, "1", None), (1, True, None)],
)
def test_a_log_without_directions_finds_who_answered(asked, answered, sender):
    senders = Senders()
    assert (
        senders.direction_of({"jsonrpc": "2.0", "id": asked, "method": "tools/list"}) == TO_SERVER
    )
    assert senders.direction_of({"jsonrpc": "2.0", "id": answered, "result": {}}) == sender
