"""The contract file."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any, Final, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from mcp_trace.errors import UsageError
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.report.contracts import Item, Listing, Server, with_names
from mcp_trace.report.user_files import first_fault, line_of, parse_json, read_text

FORMAT: Final = 1
_REMEDY: Final = "restore it, or write it again with --write-contract"


@with_config(ConfigDict(extra="forbid"))
@dataclass
class ContractFile:
    format: Literal[1]
    servers: list[Server]


@dataclass(frozen=True)
class Contract:
    servers: list[Server]
    text: str = ""
    """The contract file's text; empty for a contract that was taken from a trace or a report."""

    def line_of(self, server: str, list_name: str, name: str) -> int:
        """The line of an item, or else of what should hold it."""
        found = 0
        key = '"name"\\s*:\\s*{}' if list_name != "revisions" else "{}"
        for pattern, word in (('"name"\\s*:\\s*{}', server), ("{}\\s*:", list_name), (key, name)):
            quoted = re.escape(json.dumps(word, ensure_ascii=False))
            match = re.compile(pattern.format(quoted)).search(self.text, found)
            found = match.start() if match else found
        return line_of(self.text, "", found)


def contract_text(servers: list[Server]) -> str:
    document = {"format": FORMAT, "servers": [_stored_server(server) for server in servers]}
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return f"{text}\n"


def _stored_server(server: Server) -> dict[str, Any]:
    lists = {name: _stored_listing(listing) for name, listing in server.lists.items()}
    return {"name": server.name} | _without_empty(
        revisions=server.revisions,
        refused=[{"revision": refusal.revision} for refusal in server.refused],
        succeeded=server.succeeded,
        served=server.served,
        lists=lists,
    )


def _stored_listing(listing: Listing) -> dict[str, Any]:
    def stored(item: Item) -> dict[str, Any]:
        return {"name": item.name} | _without_empty(
            revisions=[] if item.revisions == listing.revisions else item.revisions,
            conditional=item.conditional,
            definition=item.definition,
        )

    items = [stored(item) for item in listing.items]
    return _without_empty(whole=listing.whole, partial=listing.partial) | {"items": items}


def _without_empty(**members: Any) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value}


def looks_like_contract(head: bytes) -> bool:
    """Whether a file starts as a contract or a report does, even a damaged one, and no trace."""
    head = head.replace(b"\0", b"")
    first = re.search(rb'"(format|servers|direction|jsonrpc|log|seq)"\s*:', head)
    return first is not None and first[1] in (b"format", b"servers")


def read_contract(path: str) -> Contract:
    """A JSON report serves too."""
    text = read_text(path, "contract")
    document = parse_json(path, text)
    if not isinstance(document, dict) or not {"format", "servers"} <= document.keys():
        raise UsageError(f"{path}:1: this is not a contract; write one with --write-contract")
    if type(document["format"]) is int and document["format"] > FORMAT:
        line = line_of(text, '"format"')
        cause = f"this contract has format {document['format']}, which is newer than this release"
        raise UsageError(f"{path}:{line}: {cause}; upgrade mcp-trace to read it")
    if is_report := "verdict" in document:
        document = {name: document[name] for name in ("format", "servers")}
    try:
        servers = TypeAdapter(ContractFile).validate_python(document).servers
    except ValidationError as error:
        where, fault = first_fault(error)
        place = f"{path}:{_line_at(text, document, where)}"
        cause = f"the contract's {'/'.join(map(str, where))} {fault}"
        raise UsageError(f"{place}: {cause}; {_REMEDY}") from None
    if not servers:
        raise UsageError(f"{path}:1: the contract holds no server; {_REMEDY}")
    filled = [_checked(server, path, text) for server in servers]
    return Contract(with_names(filled), "" if is_report else text)


def _checked(server: Server, path: str, text: str) -> Server:
    """The server, with the revisions that the file leaves out."""
    lists = {}
    named = {*server.revisions, *(refusal.revision for refusal in server.refused)}
    for name, listing in server.lists.items():
        if not listing.revisions:
            line = line_of(text, f'"{name}"')
            raise UsageError(f"{path}:{line}: the list of {name} names no revision; {_REMEDY}")
        items = [replace(i, revisions=i.revisions or listing.revisions) for i in listing.items]
        lists[name] = replace(listing, items=items)
        named.update(listing.revisions, *(item.revisions for item in items))
    if unknown := named - {*REVISIONS}:
        line = line_of(text, f'"{min(unknown)}"')
        raise UsageError(f"{path}:{line}: revision {min(unknown)} is unknown; upgrade mcp-trace")
    return replace(server, lists=lists)


def _line_at(text: str, document: Any, where: tuple[int | str, ...]) -> int:
    """About where a member stands, going by the names on the way to it."""
    offset, value = 0, document
    for step in where:
        try:
            value = value[step]
        except (LookupError, TypeError):
            break
        word = value.get("name") if type(step) is int and type(value) is dict else step
        offset = max(offset, text.find(json.dumps(word, ensure_ascii=False), offset))
    return line_of(text, "", offset)
