"""`--contract` and `--write-contract`."""

import os
import shlex
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mcp_trace.contract.store import Contract, contract_text, looks_like_contract, read_contract
from mcp_trace.errors import UsageError
from mcp_trace.report.contracts import CLASSES, ContractComparison, is_about_contract, with_names
from mcp_trace.report.judgement import CountKey, Judgement, combine
from mcp_trace.report.model import Location, Report
from mcp_trace.run.options import Options
from mcp_trace.run.outputs import is_stream, write_atomically

_FAILING = {"breaking": CLASSES[:1], "risky": CLASSES[:2], "any": CLASSES}


def with_changes(
    judgement: Judgement, options: Options, path: str, judge_traces: Callable[[str], Judgement]
) -> tuple[Judgement, dict[str, int]]:
    """The judgement with the changes, and by fingerprint the contract's line for what is gone."""
    from mcp_trace.contract.findings import ContractCheck

    target = options.write_contract
    is_rewritten = target is not None and os.path.realpath(path) == os.path.realpath(target)
    judgement = _without_changes(judgement)
    if options.party == "client":
        judgement.errors.append("a contract is about the server; set party to server or both")
    try:
        contract = _read(path, judge_traces)
        if _never_worked(judgement) and not options.allow_partial:
            # The gate will not pass, and it names the cause better than we could here.
            skipped = ["Everything: the server gave no successful result."]
            return replace(
                judgement, contract=ContractComparison(path=path, not_compared=skipped)
            ), {}
        failing = () if is_rewritten else _FAILING[options.fail_on_change]
        accept = "" if is_rewritten else _accept_command(options, path, contract)
        added, lines = ContractCheck(contract, path, failing, accept).judge(judgement)
    except UsageError as error:
        # A contract that is about to be replaced need not be there, or be whole.
        return combine([judgement, Judgement(errors=[] if is_rewritten else [str(error)])]), {}
    return combine([judgement, added]), lines


def _never_worked(judgement: Judgement) -> bool:
    services = [trace.service for trace in judgement.traces if trace.service]
    has_refused_revision = any(server.refused for server in judgement.servers)
    return bool(services) and not has_refused_revision and not any(s.succeeded for s in services)


def _without_changes(judgement: Judgement) -> Judgement:
    """Reports that are merged may hold the changes against another contract."""

    def kept(counts: Counter[CountKey]) -> Counter[CountKey]:
        return Counter({key: n for key, n in counts.items() if not is_about_contract(key[0])})

    return replace(
        judgement,
        examined=kept(judgement.examined),
        violations=kept(judgement.violations),
        findings=[f for f in judgement.findings if not is_about_contract(f.clauses[0])],
        changes=[],
        contract=None,
    )


def place_on_contract(judgement: Judgement, lines: dict[str, int], top: Path) -> None:
    """What is gone has no line in the source, so its finding goes to the contract file."""
    file = Path(judgement.contract.path if judgement.contract else "").resolve()
    if lines and file.is_relative_to(top.resolve()):
        shown = file.relative_to(top.resolve()).as_posix()
        judgement.findings = [
            replace(f, source=Location(path=shown, line=lines[f.fingerprint]), anchor=None)
            if f.fingerprint in lines
            else f
            for f in judgement.findings
        ]


def write_contract(target: str, report: Report, allow_partial: bool) -> None:
    servers = with_names(report.servers)
    unwritten = f"{target}: the contract was not written"
    unproven = [gap.cause for gap in report.gaps if gap.blocks and not allow_partial]
    if report.verdict == "incomplete" or unproven:  # It would drop what this run failed to see.
        raise UsageError(": ".join([f"{unwritten}, since the run is incomplete", *unproven[:1]]))
    if not any(server.lists for server in servers):
        raise UsageError(f"{unwritten}, since the traces show no handshake and no list")
    try:
        head = _head(target) if os.path.isfile(target) and not is_stream(target) else b""
        if head.strip() and b'"servers"' not in head.replace(b"\0", b""):
            raise UsageError(f"{unwritten} over a file of another kind; name another file")
        write_atomically(target, contract_text(servers))
    except OSError as error:
        raise UsageError(f"{unwritten}: {error.strerror}") from None


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(400)


def _read(path: str, judge_traces: Callable[[str], Judgement]) -> Contract:
    """The path names a contract, a JSON report, or traces."""
    if os.path.isfile(path) and os.access(path, os.R_OK):
        if looks_like_contract(head := _head(path)) or not head.strip():
            return read_contract(path)
    elif os.path.exists(path) and not os.path.isdir(path):  # A pipe can be read only once.
        return read_contract(path)
    elif not os.path.exists(path) and not any(character in path for character in "*?["):
        raise UsageError(f"{path}: there is no such contract; write it with --write-contract")
    base = judge_traces(path)
    if faults := [*base.errors, *(trace.error for trace in base.traces if trace.error)]:
        raise UsageError(f"{path}: this is neither a contract nor a sound trace: {faults[0]}")
    if not base.servers:
        raise UsageError(f"{path}: this is no contract, and as a trace it shows no server")
    return Contract(with_names(base.servers))


def _accept_command(options: Options, path: str, contract: Contract) -> str:
    flags = ["--write-contract", path]
    if not contract.text:  # A trace of the base cannot be rewritten, so a baseline must accept.
        flags = [
            "--contract",
            path,
            "--write-baseline",
            options.baseline or "mcp-trace-baseline.json",
        ]
        if options.fail_on_change != "breaking":
            flags += ["--fail-on-change", options.fail_on_change]
    flags += ["--revision", options.revision] if options.revision else []
    flags += ["--allow-partial"] if options.allow_partial else []
    if options.traces or options.reports:
        words = ["validate", *options.traces] if options.traces else ["merge", *options.reports]
        return shlex.join(["mcp-trace", *words, *flags])
    if options.client_log and options.server_log:
        logs = ["--client-log", options.client_log, "--server-log", options.server_log]
        return shlex.join(["mcp-trace", "validate", *logs, *flags])
    return f"{shlex.join(['mcp-trace', 'probe', *flags])} [the arguments of this run]"
