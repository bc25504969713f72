import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_trace.session.state.issued_ids import UsedIds


@given(st.lists(st.integers(-15, 15) | st.sampled_from(["1", "a", "", 2**70, 2**70 + 1])))
def test_it_answers_as_a_set_would(keys):
    used = UsedIds()
    assert [used.add(key) for key in keys] == [key not in keys[:n] for n, key in enumerate(keys)]
    others = [*range(-17, 17), "1", "b"]
    assert [key in used for key in others] == [key in keys for key in others]


def test_a_counter_takes_no_room_and_is_never_forgotten():
    used = UsedIds()
    tracemalloc.start()
    for number in range(50_000):
        used.add(number ^ 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000
    assert used.add(0) is False
    assert not used.has_forgotten


def test_a_gap_between_two_runs_stays_unused():
    used = UsedIds()
    for number in (1, 9, 3, 11):
        used.add(number)
    assert [number for number in range(13) if number in used] == [1, 3, 9, 11]


@pytest.mark.parametrize(
    "keys",
    [range(0, 30_000, 2), [str(number) for number in range(15_000)], ["a" * 1000], [None]],
    ids=["scattered", "strings", "long", "null"],
)
def test_it_tells_when_an_id_that_it_lacks_may_have_been_used(keys):
    used = UsedIds()
    for key in keys:
        used.add(key)
    assert keys[0] not in used
    assert used.has_forgotten


def test_scattered_ids_are_forgotten_oldest_first():
    used = UsedIds()
    for number in range(0, 60_000, 2):
        used.add(number)
        used.add(str(number))
    assert [used.add(key) for key in (0, "0", 59_998, "59998")] == [True, True, False, False]
