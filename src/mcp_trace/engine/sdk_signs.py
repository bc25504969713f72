"""Notes the wording by which a party's SDK can be recognized."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Final

from mcp_trace.protocol.json_values import member
from mcp_trace.report.sdks import SdkSigns
from mcp_trace.sdks.knowledge import signs
from mcp_trace.session.listeners import error, request, result
from mcp_trace.session.memos import ReportMemo, remember
from mcp_trace.session.state.server_name import Server, note_server_name
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Message, Party, Request, Result

_MOST_SEARCHED: Final = 100
"""An SDK's wording shows early, so only this many messages of each kind are searched."""
_KEPT_AT_EACH_END: Final = 10_000
_DESCRIPTIONS: Final = (
    "initialize",
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
)


class Wording(ReportMemo):
    def __init__(self) -> None:
        self._signs: dict[tuple[Party, str], set[str]] = {}
        self._searched: Counter[tuple[Party, str]] = Counter()
        self.versions: set[str] = set()

    def search(self, message: Message, kind: str, name: str, prefix: str = "") -> None:
        party = message.sender
        self._searched[party, kind] += 1
        if self._searched[party, kind] > _MOST_SEARCHED:
            return
        with suppress(RecursionError, ValueError):
            text = prefix + json.dumps(message.payload, separators=(",", ":"))
            if len(text) > 2 * _KEPT_AT_EACH_END:
                text = text[:_KEPT_AT_EACH_END] + text[-_KEPT_AT_EACH_END:]
            self._signs.setdefault((party, name), set()).update(
                sign_name
                for sign_name, sign in signs().items()
                if sign.party == party and kind in sign.on and re.search(sign.pattern, text)
            )

    def signs(self) -> list[SdkSigns]:
        """Where a trace has several servers or clients, only the signs that all of them show."""
        found = []
        for party in (CLIENT, SERVER):
            by_name = {name: seen for (p, name), seen in self._signs.items() if p == party}
            # A refusal can come outside any session, and so before the server has a name.
            unnamed = by_name.pop("", set())
            shared = set.intersection(*by_name.values()) if by_name else set()
            if shared := shared | (unnamed if len(by_name) < 2 else set()):
                has_version = party == SERVER and len(self.versions) == 1
                version = min(self.versions) if has_version else None
                found.append(SdkSigns(party=party, signs=sorted(shared), version=version))
        return found


@remember(on=result(*_DESCRIPTIONS, by=SERVER), after=note_server_name)
def note_description_wording(answer: Result, wording: Wording, server: Server) -> None:
    wording.search(answer, answer.request.method if answer.request else "", server.name)
    version = member(answer.result, "serverInfo", "version")
    if type(version) is str and len(wording.versions) < 2:
        wording.versions.add(version[:40])


@remember(on=result("tools/call", by=SERVER, having="isError"))
def note_tool_error_wording(answer: Result, wording: Wording, server: Server) -> None:
    if answer.result.get("isError") is True:
        wording.search(answer, "tools/call", server.name)


@remember(on=error(by=SERVER))
def note_error_wording(answer: Error, wording: Wording, server: Server) -> None:
    wording.search(answer, "error", server.name)


@remember(on=request("initialize", by=CLIENT))
def note_client_wording(asked: Request, wording: Wording) -> None:
    agent = asked.exchange.header("user-agent") if asked.exchange else None
    wording.search(asked, "initialize", asked.client_identity, f"{(agent or '')[:200]} ")
