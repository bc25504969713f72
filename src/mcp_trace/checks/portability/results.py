"""Legal values in what a server sends that popular clients cannot read."""

import re
from typing import Any, Final

from mcp_trace.checks.members import member_name
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Thing, Verdict, named, pointer, quote
from mcp_trace.protocol.schemas.fit import fitter
from mcp_trace.protocol.schemas.native import encodable
from mcp_trace.protocol.schemas.walk import Path, Schema, subschemas
from mcp_trace.session.listeners import message, result
from mcp_trace.session.state.input_requests import target_of
from mcp_trace.session.state.tools import ToolList
from mcp_trace.session.subjects import SERVER, Message, Response, Result

_SURROGATE: Final = re.compile("[\ud800-\udfff]")
"""Decoding joins each whole pair into one character, so any that is left stood alone."""
_DATE: Final = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME: Final = r"\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d(:?\d\d)?)"
_FORMATS: Final = {
    "date": rf"^{_DATE}$",
    "time": rf"^{_TIME}$",
    "date-time": rf"^{_DATE}[Tt\s]{_TIME}$",
    "duration": r"^P[0-9YMWDTHS]+$",
    "email": r"^[^@\s]+@[^@\s]+\.[^@\s]+$",
    "ipv4": r"^(\d{1,3}\.){3}\d{1,3}$",
    "uri": r"^[A-Za-z][A-Za-z0-9+.-]*:[!-~]*$",
    "uuid": r"^(urn:uuid:)?[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$",
}
"""Whatever Ajv accepts in these formats matches, though it is laxer than the standard."""
_FORMAT_OF: Final = {pattern: name for name, pattern in _FORMATS.items()}


def _asserting_formats(schema: Schema) -> Schema | None:
    """A copy of a valid schema in which each known format is a pattern. None if it has none."""
    copy: Schema = encodable(schema)
    found = [inner for _, inner in subschemas(copy) if str(inner.get("format")) in _FORMATS]
    for inner in found:
        inner["pattern"] = _FORMATS[inner["format"]]
    return copy if found else None


@check(on=result("tools/call", by=SERVER, having="structuredContent"))
def result_fits_its_formats(answer: Result, tools: ToolList) -> Verdict:
    name = answer.request_param("name")
    schema = (tools.get(name) or {}).get("outputSchema")
    if type(schema) is not dict or answer.result.get("isError"):
        return None
    value, revision = answer.result["structuredContent"], answer.session.revision
    plain = fitter(schema, revision)
    asserting = _asserting_formats(schema) if plain and plain.check(value) is True else None
    strict = fitter(asserting, revision) if asserting else None
    misfit = strict.check(value) if strict else None
    if misfit is True or misfit is None:
        return misfit
    path = ("structuredContent", *misfit.path)
    wanted = _FORMAT_OF.get(misfit.demand) if misfit.keyword == "pattern" else None
    return Problem(
        f"In the result of tool {quote(name)}, `{member_name(path)}` is {quote(misfit.found)}, "
        f"which lacks its {f'format, {wanted}' if wanted else 'format'}. Clients that check "
        "`format` refuse it (reported in rhel-lightspeed/linux-mcp-server#576).",
        at=pointer("result", *path),
        thing=named("tool", name, "format"),
    )


def _lone_surrogate_in(payload: Any) -> Path | None:
    pending: list[tuple[Path, Any]] = [((), payload)]
    while pending:
        path, value = pending.pop()
        if type(value) is str and _SURROGATE.search(value):
            return path
        if type(value) is list:
            pending += (((*path, index), item) for index, item in enumerate(value))
        elif type(value) is dict:
            pending += (((*path, key), item) for key, item in value.items())
            pending += ((path, key) for key in value)  # Keys come first, so no path holds one.
    return None


@check(on=message(by=SERVER))
def text_has_no_lone_surrogate(sent: Message) -> Verdict:
    path = _lone_surrogate_in(sent.payload)
    if path is None:
        return OK
    asked = sent.request if isinstance(sent, Response) else None
    return Problem(
        f"The text in `{member_name(path)}` holds half of a surrogate pair, so the Python SDK "
        "cannot parse the message (reported in inkeep/open-knowledge#472).",
        at=pointer(*path),
        thing=Thing(*target_of(asked)) if asked else SESSION,
    )
