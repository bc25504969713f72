"""One whole run: from options to a report."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mcp_trace.contract.difference import Rule
from mcp_trace.engine.files import FileJudge, OnProgress
from mcp_trace.errors import UsageError
from mcp_trace.report.compare import compare
from mcp_trace.report.contracts import joined
from mcp_trace.report.gate import Gate
from mcp_trace.report.judgement import Judgement, combine
from mcp_trace.report.model import COULD_NOT_JUDGE, Report
from mcp_trace.report.readiness import Readiness
from mcp_trace.report.required_tools import with_required_tools
from mcp_trace.report.stored import read_report
from mcp_trace.run.baselines import baseline_for
from mcp_trace.run.contracts import place_on_contract, with_changes, write_contract
from mcp_trace.run.inputs import Inputs
from mcp_trace.run.options import Options
from mcp_trace.run.outputs import is_stream, write_reports
from mcp_trace.run.sdks import with_sdks
from mcp_trace.run.secrets import secrets_of
from mcp_trace.secrets import Masker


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
    inputs = Inputs(options, file_judge(options), roots)
    parts = [*also, *inputs.judgements(progress)]
    judgement = combine(with_sdks(parts, options.source_root, checkout))
    if not (also or judgement.traces or judgement.errors):
        judgement.errors.append("no trace was named; give a file, a folder or a glob")
    judgement.errors += _options_without_effect(options)
    judgement = with_required_tools(judgement, options.require_tool)
    secrets = secrets_of(judgement)
    masker = Masker(secrets)
    judgement.servers = joined(masker.mask(judgement.servers))
    contract_lines: dict[str, int] = {}
    if options.contract:
        judge_base = partial(inputs.as_contract, also)
        judgement, contract_lines = with_changes(judgement, options, options.contract, judge_base)
    gate = _gate(options)
    previous = None
    try:
        _place_findings(judgement, options, checkout, contract_lines)
        gate = replace(gate, baseline=baseline_for(options, gate, judgement, masker))
        previous = read_report(options.compare) if options.compare else None
        if options.write_contract:
            write_contract(options.write_contract, gate.apply(judgement), options.allow_partial)
    except UsageError as error:
        judgement.errors.append(str(error))
    judgement.notes += inputs.notes(judgement)
    readiness = _readiness(judgement, options, checkout)
    report = replace(gate.apply(judgement), config=options.config_used, readiness=readiness)
    if previous is not None:
        report = replace(report, comparison=compare(previous, report, gate.parties))
    if judgement.readers:
        from mcp_trace.engine.context import with_context

        findings = with_context(report.findings, judgement.readers, secrets)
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


def _readiness(judgement: Judgement, options: Options, checkout: Path | None) -> Readiness | None:
    if not (options.readiness or judgement.readiness):
        return None
    from mcp_trace.run.readiness import completed

    return completed(
        judgement.readiness, judgement.without_readiness, options.source_root, checkout
    )


def _masked(report: Report, masker: Masker) -> Report:
    """The changes come from servers that are masked already, and a witness must stay as it is."""
    whole = {masker.mask(change["message"]): change["message"] for change in report.changes}
    masked = masker.mask(replace(report, servers=[], changes=[]))
    findings = [
        replace(f, message=whole[f.message]) if f.message in whole else f for f in masked.findings
    ]
    return replace(masked, findings=findings, servers=report.servers, changes=report.changes)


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
