"""What makes two findings the same fault, in this run and the next."""

import hashlib
import json
from functools import lru_cache

from mcp_trace.protocol.variable_text import without_dates, without_ids_and_times
from mcp_trace.report.model import Finding, Party, Subject


@lru_cache(maxsize=1024)  # Many findings name the same part of different things.
def stable(kind: str, text: str) -> str:
    """A subject's text without what the next run would change.

    A date in a tool's name is its version, but one in a URI is usually the day of the run.
    """
    text = without_ids_and_times(text)
    return without_dates(text) if kind == "resource" else text


def stable_subject(subject: Subject | str) -> str:
    """The subject as a baseline holds it."""
    text = str(subject)
    return stable(text.partition(" ")[0], text)


def fingerprint(check: str, revision: str, party: Party, is_notice: bool, subject: Subject) -> str:
    name, part = stable(subject.kind, subject.name), stable(subject.kind, subject.part)
    identity = json.dumps([check, revision, party, is_notice, subject.kind, name, part])
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


def fingerprints(finding: Finding) -> set[str]:
    """Its own, and one for each check and subject under which any release reports it."""
    names = [(finding.check, finding.subject), *((f.check, f.subject) for f in finding.formerly)]
    is_notice = finding.severity == "notice"
    return {finding.fingerprint} | {
        fingerprint(check, finding.revision, finding.party, is_notice, subject)
        for check, subject in names
        if check
    }
