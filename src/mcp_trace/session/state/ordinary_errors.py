"""The errors that faultless requests got."""

from typing import Final

from mcp_trace.protocol.names import INVALID_PARAMS, LISTS
from mcp_trace.session.listeners import error
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.messages import error_text
from mcp_trace.session.subjects import SERVER, Error, Response

_MOST_CHARACTERS: Final = 500


class OrdinaryErrors(Memo):
    """A faulty request that gets one of these errors shows nothing about its fault."""

    def __init__(self) -> None:
        self.errors: Recent[tuple[str, int | None, str], None] = Recent(100)

    def may_explain(self, answer: Response) -> bool:
        if not isinstance(answer, Error) or answer.code == INVALID_PARAMS:
            return False
        return _key(answer) in self.errors


def _key(answer: Error) -> tuple[str, int | None, str]:
    feature = answer.request.method.partition("/")[0] if answer.request else ""
    return feature, answer.code, error_text(answer)[:_MOST_CHARACTERS]


@remember(on=error(*LISTS, "prompts/get", "resources/read", by=SERVER))
def note_ordinary_error(answer: Error, ordinary: OrdinaryErrors) -> None:
    asked = answer.request
    if asked and not asked.is_deliberate and asked.params.get("cursor") is None:
        ordinary.errors.put(_key(answer), None)
