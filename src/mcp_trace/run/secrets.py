"""Decides which of the values that the traces hold are masked wherever they are repeated."""

from mcp_trace.report.judgement import Judgement
from mcp_trace.secrets import Masker


def secrets_of(judgement: Judgement) -> set[str]:
    """A likely secret is none if a server lists it openly, as in a tool's name or an `enum`.

    Masking it there would make a contract or a baseline depend on which calls were recorded.
    """
    if not judgement.likely_secrets:
        return judgement.secrets
    listed = repr(Masker(judgement.secrets).mask([server.lists for server in judgement.servers]))
    return judgement.secrets | {value for value in judgement.likely_secrets if value not in listed}
