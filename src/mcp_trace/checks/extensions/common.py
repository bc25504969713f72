"""What the checks of several extensions share."""

import base64

from mcp_trace.checks.members import member_name, part
from mcp_trace.checks.refusals import is_refused_otherwise
from mcp_trace.checks.verdicts import OK, Problem, Thing, Verdict, Verdicts, pointer, quote
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.names import KEYED_BY_ID, METHOD_NOT_FOUND
from mcp_trace.protocol.wire.shapes import Path, Shape
from mcp_trace.session.exchanges import is_same_caller
from mcp_trace.session.messages import status_of
from mcp_trace.session.subjects import Error, Response, Result, Subject


def judge_shape(shape: Shape, value: object, path: Path, where: str, owner: Thing) -> Verdicts:
    """`path` leads from the root of the message to `value`, and `where` names it in words."""
    if shape.accepts(value):
        yield OK
        return
    for fault in shape.explain(value, ()):
        steps = fault.path or path[-1:]
        lasting = (steps[0], *steps[2:]) if steps[0] in KEYED_BY_ID else steps
        text = f"In {where}, `{member_name(steps)}` {fault.words(quote)}."
        yield Problem(text, pointer(*path, *fault.path), owner._replace(part=part(lasting)))


def judge_served(answer: Response, declared: str) -> Verdict:
    """Judges the answer to a method that the server owes, because it `declared` something."""
    if isinstance(answer, Result):
        return OK
    if not isinstance(answer, Error) or answer.code != METHOD_NOT_FOUND or answer.request is None:
        return None
    if status_of(answer) != 404 and is_refused_otherwise(answer):
        return None
    text = f"The server declares {declared}, but does not know {answer.request.method}."
    return Problem(text, "/error/code", see=answer.request)


def judge_complete(answer: Result) -> Verdict:
    """The core's checks report a type that is missing, or that no extension could explain."""
    kind, call = answer.result.get("resultType"), answer.request
    if kind == "complete":
        return OK
    if call is None or type(kind) is not str:
        return None
    if kind != "input_required" and not (call.client_capabilities or {}).get("extensions"):
        return None
    text = f'The {call.method} result has the `resultType` {quote(kind)}, not "complete".'
    return Problem(text, "/result/resultType")


def have_other_callers(first: Subject, second: Subject) -> bool:
    """A server may keep from one caller what it showed to another."""
    if first.exchange is None or second.exchange is None:
        return False
    return not is_same_caller(first.exchange, second.exchange)


def bytes_of(content: Json) -> bytes | None:
    """What an item of `contents` holds. None if it is misshapen."""
    try:
        if type(text := content.get("text")) is str:
            return text.encode()
        if type(blob := content.get("blob")) is str:
            return base64.b64decode(blob, validate=True)
    except ValueError:
        pass
    return None
