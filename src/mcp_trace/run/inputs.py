"""Judges the traces, logs and stored reports that the options name."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mcp_trace.engine.files import FileJudge, OnProgress, judge_files
from mcp_trace.errors import UsageError
from mcp_trace.report.judgement import Judgement, combine, from_report
from mcp_trace.report.stored import read_report
from mcp_trace.report.upgrade import upgraded
from mcp_trace.run.options import Options
from mcp_trace.run.paths import REPORT_SUFFIXES, TRACE_SUFFIXES, expand
from mcp_trace.run.secrets import secrets_of
from mcp_trace.secrets import Masker
from mcp_trace.trace.reader import read_log_pair


@dataclass(frozen=True)
class Inputs:
    options: Options
    judge_file: FileJudge
    roots: Sequence[Path]
    """If there are any, no trace or report outside these folders is read."""

    def judgements(self, progress: OnProgress | None) -> Iterator[Judgement]:
        options = self.options
        traces, errors = expand(options.traces, TRACE_SUFFIXES, self.roots)
        reports, more_errors = expand(options.reports, REPORT_SUFFIXES, self.roots)
        yield Judgement(errors=errors + more_errors)
        if options.contract:
            # Judged as today's traces too, the earlier ones would hide what is gone or broken.
            later = [self._apart_from(options.contract, paths) for paths in (traces, reports)]
            if any(later) or options.client_log:
                traces, reports = later
        yield from self._of_traces(traces, progress)
        yield from self._of_logs()
        yield from _of_reports(reports, options.files.get("json"))

    def as_contract(self, just_probed: Sequence[Judgement], pattern: str) -> Judgement:
        """Judges the traces that stand in for a contract."""
        traces, errors = expand([pattern], TRACE_SUFFIXES, self.roots)
        judged = list(judge_files(traces, self.judge_file, self.options.jobs, None))
        if any(new.span[0] and new.span == old.span for new in just_probed for old in judged):
            raise UsageError(_compared_with_itself(pattern))
        base = combine([Judgement(errors=errors), *judged])
        return replace(base, servers=Masker(secrets_of(base)).mask(base.servers))

    def notes(self, judgement: Judgement) -> list[str]:
        """Says so if the contract is made of the very traces that were judged."""
        contract, judged = self.options.contract, [trace.path for trace in judgement.traces]
        if not contract or not judged or self.options.reports:
            return []
        return [] if self._apart_from(contract, judged) else [_compared_with_itself(contract)]

    def _of_traces(self, traces: list[str], progress: OnProgress | None) -> Iterator[Judgement]:
        upstreams, errors = expand(self.options.upstream_traces, TRACE_SUFFIXES, self.roots)
        yield Judgement(errors=errors)
        if upstreams:
            traces = _without(traces, upstreams) + upstreams
        judged = judge_files(traces, self.judge_file, self.options.jobs, progress)
        if len(traces) > 1 or upstreams:
            from mcp_trace.engine.gateways.judge import with_gateways

            by_path = dict(zip(traces, judged, strict=True))
            judged = with_gateways(by_path, self.judge_file, upstreams)
        yield from judged

    def _of_logs(self) -> Iterator[Judgement]:
        client, server = self.options.client_log, self.options.server_log
        if client and server:
            read = partial(read_log_pair, client, server, self.options.limits)
            pair = self.judge_file.judge(client, read)
            if pair.readers:
                pair.readers[server] = pair.readers[client]
            yield pair
        elif client or server:
            yield Judgement(errors=["--client-log and --server-log go together; give both"])

    def _apart_from(self, contract: str, paths: list[str]) -> list[str]:
        base, _ = expand([contract], TRACE_SUFFIXES, self.roots)
        return _without(paths, base)


def _without(paths: list[str], others: list[str]) -> list[str]:
    real = set(map(os.path.realpath, others))
    return [path for path in paths if os.path.realpath(path) not in real]


def _of_reports(paths: list[str], output: str | None) -> Iterator[Judgement]:
    own, own_traces, other_traces = None, set[str](), set[str]()
    for path in paths:
        try:
            report = read_report(path)
        except UsageError as error:
            yield Judgement(errors=[str(error)])
            continue
        is_own = output and os.path.realpath(path) == os.path.realpath(output)
        own = path if is_own else own
        (own_traces if is_own else other_traces).update(trace.path for trace in report.traces)
        yield from_report(upgraded(report), path)
    if own_traces & other_traces:  # They would count twice, and fixed findings would return.
        cause = "an earlier merge's output is among the reports"
        yield Judgement(errors=[f"{own}: {cause}; delete it, and write it to another folder"])


def _compared_with_itself(contract: str) -> str:
    cause = "this run is compared with itself, so no change can show"
    return f"{contract}: {cause}; keep the earlier recording apart"
