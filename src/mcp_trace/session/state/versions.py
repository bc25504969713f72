"""The versions that the server of a stateless session has said it supports."""

from mcp_trace.protocol.json_values import as_list, member
from mcp_trace.protocol.names import UNSUPPORTED_VERSION
from mcp_trace.protocol.revisions import (
    HANDSHAKE_REVISIONS,
    REVISIONS,
    STATELESS_REVISIONS,
    could_be_a_revision,
)
from mcp_trace.session.listeners import error, result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.subjects import SERVER, Error, Request, Result


class SupportedVersions(Memo):
    def __init__(self) -> None:
        self.versions: list[str] = []
        self.line = 0
        """The line on which the server listed them."""
        self.refusal: Error | None = None
        """The latest error -32022 that lists versions."""

    @property
    def includes_legacy(self) -> bool:
        return any(version in HANDSHAKE_REVISIONS for version in self.versions)

    @property
    def is_stateless_only(self) -> bool:
        return bool(self.versions) and min(self.versions) >= STATELESS_REVISIONS[0]


def listed_in(answer: Error) -> list[str]:
    """The versions that an error lists as supported."""
    return _strings(member(answer.error, "data", "supported"))


def _strings(value: object) -> list[str]:
    return [item for item in as_list(value) if type(item) is str]


@remember(on=[error(by=SERVER, codes=(UNSUPPORTED_VERSION,)), result("server/discover", by=SERVER)])
def note_supported_versions(answer: Error | Result, supported: SupportedVersions) -> None:
    if isinstance(answer, Error):
        versions = listed_in(answer)
        supported.refusal = answer if versions else supported.refusal
    else:
        versions = _strings(answer.result.get("supportedVersions"))
    if versions:
        supported.versions, supported.line = versions, answer.event.line


def is_invented(version: str, asked: Request) -> bool:
    """Whether no server can implement the version: it is implausible, or the probe made it up."""
    if version in REVISIONS:
        return False
    return asked.is_deliberate or not could_be_a_revision(version)
