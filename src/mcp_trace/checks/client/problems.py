"""Builds the problems that point into an input request or an input response."""

from mcp_trace.checks.members import part
from mcp_trace.checks.verdicts import SESSION, Problem, Thing, pointer
from mcp_trace.session.state.input_requests import InputRequest
from mcp_trace.session.state.input_responses import InputResponse


def request_problem(
    ask: InputRequest, text: str, *steps: str | int, notice: bool = False
) -> Problem:
    """`steps` lead from `params` to the member at fault."""
    return Problem(text, pointer(*ask.path, *steps), Thing(*ask.target, part(steps)), notice=notice)


def response_problem(reply: InputResponse, text: str, *steps: str | int) -> Problem:
    """`steps` lead from the result to the member at fault."""
    line = reply.ask.line if reply.ask else None
    return Problem(text, pointer(*reply.path, *steps), SESSION, see=line)
