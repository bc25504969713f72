"""One whole run: from options to a report."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mcp_trace.contract.difference import Rule
from mcp_trace.engine.files import FileJudge, OnProgress, judge_files
from mcp_trace.errors import UsageError
from mcp_trace.report.baseline import Baseline
from mcp_trace.report.compare import compare
from mcp_trace.report.contracts import joined
from mcp_trace.report.gate import Gate
from mcp_trace.report.judgement import Judgement, combine, from_report
from mcp_trace.report.model import COULD_NOT_JUDGE, Report
from mcp_trace.report.required_tools import with_required_tools
from mcp_trace.report.stored import read_report
from mcp_trace.report.upgrade import upgraded
from mcp_trace.run.contracts import place_on_contract, with_changes, write_contract
from mcp_trace.run.options import Options
from mcp_trace.run.outputs import is_stream, write_atomically, write_reports
from mcp_trace.run.paths import REPORT_SUFFIXES, TRACE_SUFFIXES, expand
from mcp_trace.run.sdks import with_sdks
from mcp_trace.secrets import Masker
from mcp_trace.trace.reader import read_log_pair


def run(
    options: Options,
    *,
    roots: Sequence[Path] = (),
    checkout: Path | None = None,
    also: Sequence[Judgement] = (),
    progress: OnProgress | None = None,
) -> Report:
    """Judges and gates. A fault in any file makes the report incomplete, and hides nothing else.

    With `roots`, no trace or report outside those folders is read. `also` adds judgements
    that were made elsewhere. Source paths are relative to `checkout`, or else to the source root.
    """
    parts = [*also, *_judgements(options, roots, progress)]
    judgement = combine(with_sdks(parts, options.source_root, checkout))
    if not (also or judgement.traces or judgement.errors):
        judgement.errors.append("no trace was named; give a file, a folder or a glob")
    judgement.errors += _options_without_effect(options)
    judgement = with_required_tools(judgement, options.require_tool)
    masker = Masker(judgement.secrets)
    judgement.servers = joined(masker.mask(judgement.servers))
    contract_lines: dict[str, int] = {}
    if options.contract:
        judge_base = partial(_base_judgement, options, roots, also)
        judgement, contract_lines = with_changes(judgement, options, options.contract, judge_base)
    gate = _gate(options)
    previous = None
    try:
        _place_findings(judgement, options, checkout, contract_lines)
        gate = replace(gate, baseline=_baseline(options, gate, judgement, masker))
        previous = read_report(options.compare) if options.compare else None
        if options.write_contract:
            write_contract(options.write_contract, gate.apply(judgement), options.allow_partial)
    except UsageError as error:
        judgement.errors.append(str(error))
    judged = [trace.path for trace in judgement.traces if not options.reports]
    if options.contract and judged and not _apart_from(options.contract, judged, roots):
        judgement.notes.append(_compared_with_itself(options.contract))
    report = replace(gate.apply(judgement), config=options.config_used)
    if options.readiness or judgement.readiness:
        from mcp_trace.run.readiness import completed

        lacking, root = judgement.without_readiness, options.source_root
        report = replace(report, readiness=completed(judgement.readiness, lacking, root, checkout))
    if previous is not None:
        report = replace(report, comparison=compare(previous, report, gate.parties))
    if judgement.readers:
        from mcp_trace.engine.context import with_context

        findings = with_context(report.findings, judgement.readers, judgement.secrets)
        report = replace(report, findings=findings)
    return _masked(report, masker)


def failed_report(error: str) -> Report:
    """The report of a run that could not start."""
    return Masker().mask(Gate().apply(Judgement(errors=[error])))


def publish(report: Report, options: Options) -> tuple[Report, list[str]]:
    """Writes the report's files, and returns it with the errors in doing so.

    After an error the other files are written again, so that none says that the run passed.
    A stream cannot be, so streams come last.
    """
    files, compact = options.files, options.compact
    streams = {format: path for format, path in files.items() if is_stream(path)}
    regular = {format: path for format, path in files.items() if format not in streams}
    errors = write_reports(report, regular, compact)
    errors += write_reports(with_errors(report, errors), streams, compact)
    if errors:
        report = with_errors(report, errors)
        write_reports(report, regular, compact)
    return report, errors


def with_errors(report: Report, errors: list[str]) -> Report:
    """The report of a run that went wrong after it had judged."""
    if not errors:
        return report
    return replace(
        report,
        verdict="incomplete",
        exit_code=max(report.exit_code, COULD_NOT_JUDGE),
        reason=failed_report(errors[0]).reason,
        errors=report.errors + errors,
    )


def file_judge(options: Options) -> FileJudge:
    return FileJudge(
        options.limits,
        options.strict_format,
        options.revision,
        options.advice_for,
        is_read_again=options.format == "html" or "html" in options.files,
    )


def _options_without_effect(options: Options) -> Iterator[str]:
    if options.fail_on_portability and not (options.portability or options.reports):
        yield "fail-on-portability has nothing to fail on; set portability too"
    if options.require_tool and options.party == "client":
        yield "require-tool judges the server; set party to server or both"
    # A config file serves runs with and without a contract.
    may_be_unused = options.write_contract or options.config_used
    if options.fail_on_change != "breaking" and not (options.contract or may_be_unused):
        yield "fail-on-change has nothing to fail on; set contract too"


def _gate(options: Options) -> Gate:
    return Gate(
        parties=("client", "server") if options.party == "both" else (options.party,),
        fail_on=options.fail_on,
        fail_on_portability=options.fail_on_portability,
        allow_partial=options.allow_partial,
        ignore=options.ignore,
        require=options.require,
        require_revision=options.require_revision,
    )


def _masked(report: Report, masker: Masker) -> Report:
    """The changes come from servers that are masked already, and a witness must stay as it is."""
    whole = {masker.mask(change["message"]): change["message"] for change in report.changes}
    masked = masker.mask(replace(report, servers=[], changes=[]))
    findings = [
        replace(f, message=whole[f.message]) if f.message in whole else f for f in masked.findings
    ]
    return replace(masked, findings=findings, servers=report.servers, changes=report.changes)


def _judgements(
    options: Options, roots: Sequence[Path], progress: OnProgress | None
) -> Iterator[Judgement]:
    traces, errors = expand(options.traces, TRACE_SUFFIXES, roots)
    reports, more_errors = expand(options.reports, REPORT_SUFFIXES, roots)
    yield Judgement(errors=errors + more_errors)
    if options.contract:
        # Judged as today's traces too, the earlier ones would hide what is gone or broken.
        later = [_apart_from(options.contract, paths, roots) for paths in (traces, reports)]
        if any(later) or options.client_log:
            traces, reports = later
    yield from _trace_judgements(traces, options, roots, progress)
    client, server = options.client_log, options.server_log
    if client and server:
        pair = file_judge(options).judge(
            client, lambda: read_log_pair(client, server, options.limits)
        )
        pair.readers |= {server: pair.readers[client]} if pair.readers else {}
        yield pair
    elif client or server:
        yield Judgement(errors=["--client-log and --server-log go together; give both"])
    yield from _stored_judgements(reports, options.files.get("json"))


def _trace_judgements(
    traces: list[str], options: Options, roots: Sequence[Path], progress: OnProgress | None
) -> Iterator[Judgement]:
    upstreams, errors = expand(options.upstream_traces, TRACE_SUFFIXES, roots)
    yield Judgement(errors=errors)
    if upstreams:
        named = set(map(os.path.realpath, upstreams))
        traces = [path for path in traces if os.path.realpath(path) not in named] + upstreams
    judge_file = file_judge(options)
    judged = judge_files(traces, judge_file, options.jobs, progress)
    if len(traces) > 1 or upstreams:
        from mcp_trace.engine.gateways.judge import with_gateways

        judged = with_gateways(dict(zip(traces, judged, strict=True)), judge_file, upstreams)
    yield from judged


def _apart_from(contract: str, paths: list[str], roots: Sequence[Path]) -> list[str]:
    base = set(map(os.path.realpath, expand([contract], TRACE_SUFFIXES, roots)[0]))
    return [path for path in paths if os.path.realpath(path) not in base]


def _compared_with_itself(contract: str) -> str:
    cause = "this run is compared with itself, so no change can show"
    return f"{contract}: {cause}; keep the earlier recording apart"


def _base_judgement(
    options: Options, roots: Sequence[Path], just_probed: Sequence[Judgement], pattern: str
) -> Judgement:
    """The traces that stand in for a contract."""
    traces, errors = expand([pattern], TRACE_SUFFIXES, roots)
    judged = list(judge_files(traces, file_judge(options), options.jobs, None))
    if any(new.span[0] and new.span == old.span for new in just_probed for old in judged):
        raise UsageError(_compared_with_itself(pattern))
    base = combine([Judgement(errors=errors), *judged])
    return replace(base, servers=Masker(base.secrets).mask(base.servers))


def _stored_judgements(paths: list[str], output: str | None) -> Iterator[Judgement]:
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


def _place_findings(
    judgement: Judgement, options: Options, checkout: Path | None, contract_lines: dict[str, int]
) -> None:
    if options.source_root and not os.path.isdir(options.source_root):
        raise UsageError(f"{options.source_root}: the source root is not a folder")
    root = Path(options.source_root or ".")
    if judgement.findings and (options.source_root or options.anchor):
        from mcp_trace.locate.place import place_in_checkout
        from mcp_trace.locate.unplaced import why_unplaced

        judgement.findings, errors = place_in_checkout(
            judgement.findings, root, options.anchor, checkout
        )
        judgement.errors += errors
        if options.source_root:
            # What has left the contract has left the source too.
            sought = [f for f in judgement.findings if f.clauses[0] != Rule.REMOVED.value]
            judgement.notes = why_unplaced(sought, root)
    place_on_contract(judgement, contract_lines, checkout or root)


def _baseline(options: Options, gate: Gate, judgement: Judgement, masker: Masker) -> Baseline:
    target = options.write_baseline
    if not (target or options.baseline):
        return Baseline()
    from mcp_trace.report.baseline_file import baseline_text, read_baseline

    sources = [target] if target and os.path.isfile(target) and os.path.getsize(target) else []
    if options.baseline and options.baseline != target:
        sources.append(options.baseline)
    # An entry that holds a secret matches its finding only if the two are masked alike.
    judgement.findings = masker.mask(judgement.findings)
    baseline = Baseline(masker.mask([e for path in sources for e in read_baseline(path).entries]))
    if not target:
        return baseline
    report = gate.apply(judgement)
    unproven = [gap for gap in report.gaps if gap.blocks and not options.allow_partial]
    if report.verdict == "incomplete" or unproven:  # Rewriting would drop what it failed to see.
        why = f"{target}: the baseline was left as it is, since the run is incomplete"
        raise UsageError(f"{why}: {unproven[0].cause}; see --allow-partial" if unproven else why)
    baseline = baseline.rewritten(report.findings, lambda entry: gate.in_scope(entry, judgement))
    try:
        write_atomically(target, baseline_text(baseline))
    except OSError as error:
        raise UsageError(f"{target}: the baseline could not be written: {error.strerror}") from None
    return baseline
