"""Marks the findings that are a known behaviour of an SDK."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mcp_trace.report.model import Finding, Trace
from mcp_trace.report.sdks import SdkFault, distinct_faults
from mcp_trace.sdks.knowledge import Fault, faults, sdks
from mcp_trace.sdks.recognize import Locked, Recognized, recognize


def may_be_known(finding: Finding) -> bool:
    return any(describes(fault, finding) for fault in faults().values())


def attribute(
    findings: list[Finding], traces: list[Trace], locked: Sequence[Locked]
) -> list[Finding]:
    """Copies of `findings`, with `sdks` filled in. What a merged report knew is kept."""
    behind: dict[tuple[str, str], Recognized | None] = {}
    for trace in traces:
        for seen in trace.sdk_signs:
            match = recognize(seen, locked)
            # Two merged jobs may have traces of one name, from different SDKs.
            if behind.setdefault((trace.path, seen.party), match) != match:
                behind[trace.path, seen.party] = None

    def known(finding: Finding) -> Iterator[SdkFault]:
        yield from finding.sdks
        # The message is that of the first occurrence. A pair of logs is one trace of two files.
        path = traces[0].path if len(traces) == 1 else finding.occurrences[0].trace
        if match := behind.get((path, finding.party)):
            yield from _faults_of(match, finding, path)

    return [replace(finding, sdks=distinct_faults(known(finding))) for finding in findings]


def _faults_of(match: Recognized, finding: Finding, trace: str) -> Iterator[SdkFault]:
    source = f" and by {match.version_source}" if match.version_source else ""
    for name, fault in faults().items():
        is_its_code = fault.sdk == match.sdk and (match.is_high_level or not fault.high_level)
        if is_its_code and describes(fault, finding) and match.is_within(fault):
            yield SdkFault(
                id=name,
                sdk=sdks()[match.sdk].title,
                version=match.versions[0] if len(match.versions) == 1 else None,
                behaviour=fault.behaviour,
                remedy=fault.remedy,
                evidence=f"its wording in {trace}{source}",
            )


def describes(fault: Fault, finding: Finding) -> bool:
    is_same_check = finding.party == fault.party and finding.check in fault.checks
    return is_same_check and re.search(fault.message, finding.message) is not None
