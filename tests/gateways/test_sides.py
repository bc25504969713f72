"""The two traces of a gateway are paired, and what it dropped is reported."""

from datetime import UTC, datetime, timedelta

import pytest

from mcp_trace.run.options import parse_options
from mcp_trace.run.pipeline import run
from tests.traces import META, Trace

START = datetime(2026, 1, 1, tzinfo=UTC)
DONE = {"content": [{"type": "text", "text": "done"}]}
PROGRESS, LOG, CANCELLED = (f"notifications/{n}" for n in ("progress", "message", "cancelled"))


class Side(Trace):
    """A trace whose events take their times from a clock that it shares with the other side."""

    def __init__(self, clock, name, revision, http):
        super().__init__(revision, http)
        self.clock, self.name = clock, name

    def event(self, direction, kind, **members):
        self.clock.wait(0.001)
        return super().event(direction, kind, ts=self.clock.now.isoformat(), **members)

    def write(self, path):
        super().write(path)
        path.write_text(path.read_text().replace('"example"', f'"{self.name}"'))
        return str(path)


class Gateway:
    def __init__(self, folder, revision="2025-11-25", http=False):
        self.folder, self.now, self.sides = folder, START, {}
        self.kind = revision, http
        self.upstream, self.front = self.add("upstream"), self.add("front")

    def add(self, name):
        self.sides[name] = Side(self, name, *self.kind).open()
        return self.sides[name]

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)

    def call(self, progress=True, level=None, name="up_work", upstream=None):
        meta = {"progressToken": "front"} if progress else {}
        if level and self.front.stateless:
            meta[f"{META}logLevel"] = level
        elif level:
            self.front.call("logging/setLevel", {"level": level})
        params = {"name": name, "arguments": {"n": 1}, "_meta": meta}
        self.front.request("tools/call", params, id=len(self.front.events) + 100)
        meta = {"progressToken": 7} | ({f"{META}logLevel": "debug"} if self.front.stateless else {})
        (upstream or self.upstream).request("tools/call", params | {"name": "work", "_meta": meta})

    def progress(self, value, arrives_as=None):
        self.upstream.server_notify(PROGRESS, {"progressToken": 7, "progress": value})
        if arrives_as is not None:
            self.front.server_notify(PROGRESS, {"progressToken": "front", "progress": arrives_as})

    def log(self, level, data, arrives_as=None):
        self.upstream.server_notify(LOG, {"level": level, "data": data})
        if arrives_as is not None:
            self.front.server_notify(LOG, {"level": level, "data": arrives_as})

    def cancel(self, side):
        if side.stateless and side.http:
            side.close(by="client")
        else:
            side.notify(CANCELLED, {"requestId": side.last_id})

    def answer(self):
        self.upstream.result(DONE)
        self.front.result(DONE)

    def report(self, **options):
        paths = [side.write(self.folder / f"{name}.jsonl") for name, side in self.sides.items()]
        return run(parse_options({"traces": paths, **options}))

    def drops(self, **options):
        """For each clause that examined something, how many messages were dropped."""
        report = self.report(**options)
        assert report.errors == []
        return {
            row.id: sum(f.count for f in report.findings if f.clauses == [row.id])
            for row in report.clauses
            if row.id.startswith("FWD")
        }


@pytest.fixture(params=[(r, h) for r in ("2025-11-25", "2026-07-28") for h in (False, True)])
def g(request, tmp_path):
    return Gateway(tmp_path, *request.param)


@pytest.fixture
def plain(tmp_path):
    return Gateway(tmp_path)


def test_dropped_progress_is_a_notice_on_its_line(g):
    g.call()
    g.progress(1, arrives_as=1)
    g.progress(2)
    line = len(g.upstream.events)
    g.answer()
    report = g.report()
    (finding,) = (f for f in report.findings if f.clauses == ["FWD-501"])
    assert (finding.severity, str(finding.subject), finding.count) == ("notice", "tool up_work", 1)
    assert finding.occurrences[0].trace.endswith("upstream.jsonl")
    assert (finding.occurrences[0].line, report.exit_code) == (line, 0)


def test_rescaled_progress_was_forwarded(g):
    g.call()
    g.progress(1, arrives_as=50)
    g.answer()
    assert g.drops() == {"FWD-501": 0}


def test_progress_that_was_not_asked_for_is_not_owed(g):
    g.call(progress=False)
    g.progress(1)
    g.answer()
    assert g.drops() == {}


@pytest.mark.parametrize(("first", "drops"), [(0, {}), (None, {"FWD-501": 30})])
def test_a_flood_may_be_thinned_but_not_silenced(plain, first, drops):
    plain.call()
    for value in range(30):
        plain.progress(value, arrives_as=None if value else first)
    plain.answer()
    assert plain.drops() == drops


def test_a_dropped_log_is_reported(g):
    g.call(level="info")
    g.log("info", "one", arrives_as="one")
    g.log("error", "two")
    g.answer()
    assert g.drops() == {"FWD-502": 1}


def test_a_log_may_be_reworded_or_below_the_level(g):
    g.call(level="warning")
    g.log("info", "one")
    g.log("warning", "two", arrives_as={"msg": "[up] two"})
    g.answer()
    assert g.drops() == {"FWD-502": 0}


def test_no_log_is_owed_without_a_level(g):
    g.call()
    g.log("error", "one")
    g.answer()
    assert g.drops() == {}


@pytest.mark.parametrize(
    ("is_forwarded", "runs_for", "drops"),
    [(False, 2, {"FWD-503": 1}), (True, 2, {"FWD-503": 0}), (False, 0.1, {})],
    ids=["dropped", "forwarded", "lost a race"],
)
def test_cancellation(g, is_forwarded, runs_for, drops):
    g.call()
    g.cancel(g.front)
    g.wait(runs_for)
    g.cancel(g.upstream) if is_forwarded else g.upstream.result(DONE)
    assert g.drops() == drops
    assert g.report(fail_on="warning", party="server").exit_code == drops.get("FWD-503", 0)


def test_each_of_several_upstreams_is_compared(plain):
    other = plain.add("other")
    plain.call()
    plain.progress(1, arrives_as=1)
    plain.answer()
    plain.upstream = other
    plain.call(name="other.work")
    plain.progress(1)
    plain.answer()
    assert [str(f.subject) for f in plain.report().findings if "FWD-501" in f.clauses] == [
        "tool other.work"
    ]


def client_faults(report):
    return [f.check for f in report.findings if f.party == "client" and f.severity != "notice"]


@pytest.mark.parametrize("deliberate", [True, None])
def test_a_forwarded_fault_is_excused_if_it_was_deliberate(plain, deliberate):
    plain.call()
    plain.answer()
    plain.front.request("logging/setLevel", {"level": "loud"}, deliberate=deliberate)
    plain.upstream.request("logging/setLevel", {"level": "loud"}).error(-32602)
    plain.front.error(-32602)
    plain.front.client("junk", raw=True, deliberate=deliberate)
    plain.upstream.client("junk", raw=True)
    assert len(client_faults(plain.report())) == (0 if deliberate else 2)


def test_a_gateways_own_fault_is_still_charged(plain):
    plain.call()
    plain.answer()
    plain.front.request("logging/setLevel", {"level": "loud"}, deliberate=True)
    plain.upstream.request("logging/setLevel", {"level": "LOUD"}).error(-32602)
    plain.front.error(-32602)
    assert len(client_faults(plain.report())) == 1


def test_two_clients_of_one_server_are_not_sides(g):
    g.front.name = g.upstream.name
    g.call()
    g.progress(1)
    g.answer()
    assert g.drops() == {}
    assert g.drops(upstream_traces=str(g.folder / "upstream.jsonl")) == {"FWD-501": 1}


def test_calls_that_mostly_cross_are_not_forwarded(plain):
    for is_nested in (True, False, False):
        plain.call()
        plain.progress(1)
        for side in (plain.upstream, plain.front)[:: 1 if is_nested else -1]:
            side.result(DONE)
    assert plain.drops() == {}


@pytest.mark.parametrize("ts", [None, "2020-01-01T00:00:00Z", "yesterday"])
def test_named_sides_need_no_common_clock(plain, ts):
    plain.call()
    plain.progress(1)
    plain.answer()
    for event in plain.upstream.events:
        event["ts"] = ts
    assert plain.drops() == {}
    assert plain.drops(upstream_traces=str(plain.folder / "upstream.jsonl")) == {"FWD-501": 1}


def test_an_upstream_without_a_front_is_an_error(plain):
    report = plain.report(upstream_traces=str(plain.folder))
    assert report.exit_code == 2 and "named as an upstream" in report.errors[0]


def test_a_front_that_lost_events_proves_no_drop(plain):
    plain.call()
    plain.progress(1)
    plain.answer()
    plain.front.events[-1]["lacks"] = ["events"]
    assert plain.drops() == {}


@pytest.mark.parametrize(("is_listening", "drops"), [(True, {"FWD-502": 1}), (False, {})])
def test_a_log_from_a_get_stream_is_owed_to_a_client_that_has_one(tmp_path, is_listening, drops):
    g = Gateway(tmp_path, http=True)
    for side in (g.upstream, g.front)[: 1 + is_listening]:
        side.http_request("GET").http_response(media="text/event-stream")
    stream = g.upstream.exchange
    g.call(level="info")
    g.upstream.server_notify(LOG, {"level": "error", "data": "one"}, exchange=stream)
    g.answer()
    assert g.drops() == drops


@pytest.mark.parametrize("is_front_late", [False, True])
def test_sides_are_compared_beyond_the_first_sample(plain, is_front_late):
    plain.call()
    plain.answer()
    for _ in range(1100):
        plain.upstream.call("ping")
    if is_front_late:
        plain.front = plain.add("front")
    plain.call()
    plain.progress(1)
    plain.answer()
    assert plain.drops() == {"FWD-501": 1}


def test_a_baseline_keeps_a_drop_that_a_run_of_one_side_cannot_see(plain):
    plain.call()
    plain.cancel(plain.front)
    plain.wait(2)
    plain.upstream.result(DONE)
    baseline = plain.folder / "baseline.toml"
    plain.report(write_baseline=str(baseline))
    del plain.sides["upstream"]
    plain.report(write_baseline=str(baseline))
    assert "FWD-503" in baseline.read_text()


def test_other_client_names_are_no_sign_on_one_server(plain):
    plain.front.name = plain.upstream.name
    plain.front.events[0]["payload"]["params"]["clientInfo"] = {"name": "other", "version": "1"}
    for _ in range(2):
        plain.call()
        plain.progress(1)
        plain.answer()
    assert plain.drops() == {}
