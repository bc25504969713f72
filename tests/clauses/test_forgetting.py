"""A check that has had to forget part of a long session does not take that part for absent."""

from tests.clauses import cases_logging as logging
from tests.clauses.cases_lists import prompts
from tests.clauses.cases_pagination import page
from tests.clauses.cases_progress import DONE, report, work
from tests.clauses.cases_prompts import get
from tests.clauses.cases_resources import read, resources, templates
from tests.clauses.cases_subscriptions import acknowledge, deliver, listen
from tests.traces import LATEST_STATELESS, Trace, faults, judge

THOUSAND, TEN_THOUSAND = range(1001), range(10_001)
"""Each is one more than a memory holds."""


def test_the_first_of_many_prompts_may_fail_inside():
    t = prompts(Trace().open(), *(f"p{n}" for n in TEN_THOUSAND))
    assert faults(judge(get(t, "p0").error(-32603))) == []


def test_the_first_of_many_resources_may_be_empty():
    t = resources(Trace(LATEST_STATELESS).open(), *(f"note://{n}" for n in TEN_THOUSAND))
    assert faults(judge(read(t, "note://0").result({"contents": []}))) == []


def test_a_uri_may_fit_the_last_of_many_templates():
    t = templates(Trace().open(), *(f"table{n}://{{id}}" for n in THOUSAND))
    assert faults(judge(read(t, "table1000://7", deliberate=True).error(-32603))) == []


def test_the_first_of_many_cursors_was_issued():
    t = Trace().open()
    for n in TEN_THOUSAND:
        page(t, following=str(n))
    assert faults(judge(page(t, "0"))) == []


def test_the_first_of_many_progress_tokens_was_given():
    t = Trace().open()
    for n in THOUSAND:
        work(t, n)
    assert faults(judge(report(t, 1, 0))) == []


def test_the_first_of_many_requests_may_still_want_logs():
    t = logging.work(Trace(LATEST_STATELESS).open(), id="slow")
    for _ in THOUSAND:
        logging.work(t).result(DONE)
    assert faults(judge(logging.log(t))) == []


def test_the_first_of_many_subscriptions_may_deliver_and_be_cancelled():
    t = Trace(LATEST_STATELESS).open()
    for n in THOUSAND:
        acknowledge(listen(t, id=f"s{n}"), id=f"s{n}")
    deliver(t, id="s0").server_notify("notifications/cancelled", {"requestId": "s0"})
    assert faults(judge(t)) == []
