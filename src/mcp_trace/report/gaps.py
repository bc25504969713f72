"""Finds what a run failed to show. A run with a blocking gap cannot pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from mcp_trace.protocol.names import OPENERS
from mcp_trace.report.judgement import Judgement
from mcp_trace.report.model import Failure, Gap, Party, Service, Trace

_MOST_IN_A_SENTENCE: Final = 3

_Services = list[tuple[str, Service]]
"""What the server did in each trace, with the trace's path."""


def find_gaps(judgement: Judgement, parties: Sequence[Party]) -> list[Gap]:
    """The gaps, with the blocking ones first."""
    traces = judgement.traces
    services = [(trace.path, trace.service) for trace in traces if trace.service]
    gaps = [
        *judgement.empty_jobs,
        *_unjudged_parties(traces, parties),
        *(_unserved(services) if "server" in parties and services else ()),
        *_of_recordings(traces),
    ]
    return sorted(dict.fromkeys(gaps), key=lambda gap: not gap.blocks)


def why_partial(gaps: list[Gap]) -> str:
    first = gaps[0]
    more = f" (and {len(gaps) - 1} more)" if len(gaps) > 1 else ""
    remedy = f"{first.remedy}, or " if first.remedy else ""
    return f"The run is incomplete: {first.cause}{more}; {remedy}accept that with --allow-partial."


def what_was_left_out(gaps: list[Gap]) -> str:
    """A sentence to follow the verdict's own, with a space before it."""
    causes = [gap.cause for gap in gaps[:_MOST_IN_A_SENTENCE]]
    if more := len(gaps) - len(causes):
        causes.append(f"and {more} more")
    return f" The run is partial: {'; '.join(causes)}." if gaps else ""


def _unserved(services: _Services) -> Iterator[Gap]:
    """One trace in which something works is enough, since another may test only refusals."""
    succeeded = {method for _, service in services for method in service.succeeded}
    first = next(((path, s.first_failure) for path, s in services if s.first_failure), None)
    if not succeeded or (succeeded == {"ping"} and first and first[1].method == "initialize"):
        seen = f" ({_described(*first)})" if first else ""
        yield Gap(
            kind="server",
            cause=f"the server gave no successful result{' but to ping' * bool(succeeded)}{seen}",
            remedy="check that it is up and that both directions are recorded",
        )
        return
    failed = [(path, failure) for path, service in services for failure in service.failed_lists]
    firsts = {(f.method, f.server, f.is_later_page): (path, f) for path, f in reversed(failed)}
    never_worked = [
        _list_gap(path, failure, services)
        for _, (path, failure) in sorted(firsts.items())
        if not any(service.disproves(failure) for _, service in services)
    ]
    yield from never_worked
    outage = next(((path, s.outage) for path, s in services if s.outage), None)
    if outage and succeeded.issubset(OPENERS) and not never_worked:
        yield Gap(
            kind="server",
            cause=f"the server opened sessions but served nothing ({_described(*outage)})",
            remedy="check its log and where it keeps its sessions",
        )
    unserved = (
        (path, s.first_failure) for path, s in services if s.first_failure and not s.succeeded
    )
    if down := next(((path, f) for path, f in unserved if _is_outage(f)), None):
        # It may have been another server, or a test of how a client takes an outage.
        cause = f"one trace shows only a server that was down ({_described(*down)})"
        yield Gap(kind="server", cause=cause, blocks=False)


def _list_gap(path: str, failure: Failure, services: _Services) -> Gap:
    names = {name for _, s in services for names in s.listed.values() for name in names}
    has_others = failure.server and names - {"", failure.server}
    which = f'server "{failure.server}"' if has_others else "the server"
    fault, remedy = "never worked", f"make {failure.method} succeed or stop declaring it"
    if failure.is_later_page:
        fault, remedy = "never reached its end", "make each nextCursor lead to the next page"
    cause = f"a list that {which} declares {fault} ({_described(path, failure)})"
    return Gap(kind="server", cause=cause, remedy=remedy)


def _is_outage(failure: Failure) -> bool:
    """An older server may ignore `server/discover`, or answer it with any status."""
    is_absent = failure.method == "initialize" and failure.outcome in ("HTTP 404", "no answer")
    return is_absent or failure.outcome in ("HTTP 502", "HTTP 503", "HTTP 504")


def _described(path: str, failure: Failure) -> str:
    asked = f"the next page of {failure.method}" if failure.is_later_page else failure.method
    return f"{asked} got {failure.outcome} at {path}:{failure.line}"


def _unjudged_parties(traces: list[Trace], parties: Sequence[Party]) -> Iterator[Gap]:
    """A job that ran with `--party` has dropped the other party's findings for good."""
    for party in parties:
        judged = {(trace.path, trace.events) for trace in traces if party in trace.parties}
        if paths := [t.path for t in traces if t.sessions and (t.path, t.events) not in judged]:
            yield Gap(
                kind="party",
                cause=f"the {party} was not judged in {_named(paths)}",
                remedy="run that job without --party",
                # The probe never judges its own client, so that alone is no reason to refuse.
                blocks=party == "server" or len(parties) == 1,
            )


def _of_recordings(traces: list[Trace]) -> Iterator[Gap]:
    paths: dict[Gap, list[str]] = {}
    for trace in traces:
        for gap in trace.gaps:
            paths.setdefault(gap, []).append(trace.path)
    for gap, found in paths.items():
        yield replace(gap, cause=f"in {_named(found)}, {gap.cause}")


def _named(paths: list[str]) -> str:
    return paths[0] + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
