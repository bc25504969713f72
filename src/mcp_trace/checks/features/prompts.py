"""Checks of the prompt and completion requests that a server has to refuse."""

from typing import Final

from mcp_trace.checks.refusals import refused_with
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.json_values import as_list, as_object
from mcp_trace.protocol.names import INVALID_PARAMS, METHOD_NOT_FOUND
from mcp_trace.session.listeners import response, result
from mcp_trace.session.messages import is_final, says
from mcp_trace.session.state.listings import ListedItems
from mcp_trace.session.state.ordinary_errors import OrdinaryErrors
from mcp_trace.session.subjects import SERVER, Error, Request, Response, Result

_SAYS_UNKNOWN: Final = (
    r"(unknown|no such) prompt(?! arg)|invalid prompt name|no prompt (named|found)"
    r"|prompt:? (\S{1,200} )?(was )?(not found|does not exist)"
)
_MOST_COMPLETIONS: Final = 100


def _is_unknown(
    name: object, answer: Response, listed: ListedItems, ordinary: OrdinaryErrors
) -> bool:
    if type(name) is not str or answer.request is None:
        return False
    if says(answer, _SAYS_UNKNOWN):
        return True
    if listed.may_have_prompt(name) or ordinary.may_explain(answer):
        return False
    is_unlisted = "prompts/list" in listed.finished
    if isinstance(answer, Error):
        return is_unlisted or answer.request.is_deliberate
    return is_unlisted and answer.request.is_deliberate


def _missing_arguments(asked: Request) -> list[str] | None:
    """The required arguments that are absent, or None if we know of no required one."""
    name = asked.params.get("name")
    prompt = asked.session.prompts.get(name) if type(name) is str else None
    if prompt is None or "inputResponses" in asked.params or "requestState" in asked.params:
        return None
    declared = map(as_object, as_list(prompt.get("arguments")))
    required = [
        a["name"] for a in declared if a.get("required") is True and type(a.get("name")) is str
    ]
    given = as_object(asked.params.get("arguments"))
    return [argument for argument in required if argument not in given] if required else None


@check(on=response("prompts/get", by=SERVER))
def bad_prompt_request_gets_invalid_params(
    answer: Response, listed: ListedItems, ordinary: OrdinaryErrors
) -> Verdict:
    asked = answer.request
    if asked is None:
        return None
    name = asked.params.get("name")
    if _is_unknown(name, answer, listed, ordinary):
        return refused_with(INVALID_PARAMS, answer, f"for the unknown prompt {quote(name)}")
    if isinstance(answer, Error) and (
        _missing_arguments(asked) or says(answer, r"^missing required argument")
    ):
        fault = f"for the prompt {quote(name)} without a required argument"
        return refused_with(
            INVALID_PARAMS, answer, fault, thing=named("method", asked.method, "arguments")
        )
    return None


@check(on=response("prompts/get", by=SERVER))
def prompt_arguments_are_validated(answer: Response) -> Verdict:
    asked = answer.request
    missing = _missing_arguments(asked) if asked else None
    if asked is None or not missing:
        return None
    if isinstance(answer, Error):
        return OK
    if not is_final(answer):
        return None
    name = asked.params["name"]
    text = f"The prompt {quote(name)} was served without its required argument {quote(missing[0])}."
    return Problem(text, thing=named("prompt", name), see=asked)


@check(on=response("completion/complete", by=SERVER))
def bad_completion_request_gets_its_code(
    answer: Response, listed: ListedItems, ordinary: OrdinaryErrors
) -> Verdict:
    asked = answer.request
    if asked is None:
        return None
    if declares(answer.session.server_capabilities, "completions") is False:
        if not isinstance(answer, Error) or answer.code == INVALID_PARAMS:
            return None
        return refused_with(METHOD_NOT_FOUND, answer, "for completions, which are not offered,")
    for member in ("ref", "argument"):
        if asked.params.get(member) is None:
            return refused_with(INVALID_PARAMS, answer, f"for completions with no `{member}`")
    ref = as_object(asked.params["ref"])
    if ref.get("type") != "ref/prompt" or not _is_unknown(
        ref.get("name"), answer, listed, ordinary
    ):
        return None
    # An empty list hides which prompts exist, as the specification tells servers to do.
    is_harmless = isinstance(answer, Result) and _values(answer) == []
    fault = f"to complete the unknown prompt {quote(ref['name'])}"
    excuse = "An empty list does keep it from disclosing its prompts." if is_harmless else ""
    return refused_with(INVALID_PARAMS, answer, fault, excuse)


def _values(answer: Result) -> object:
    return as_object(answer.result.get("completion")).get("values")


@check(on=result("completion/complete", by=SERVER))
def completion_has_at_most_100_values(answer: Result) -> Verdict:
    values = _values(answer)
    if type(values) is not list:
        return None
    if len(values) <= _MOST_COMPLETIONS:
        return OK
    text = f"The completion has {len(values)} values; {_MOST_COMPLETIONS} is the most allowed."
    return Problem(text, "/result/completion/values")
