"""The declaration of the skills extension, its requests, and the form of their answers."""

from typing import Final
from urllib.parse import unquote

from mcp_trace.checks.extensions.common import judge_complete, judge_served, judge_shape
from mcp_trace.checks.refusals import refused_with
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, pointer, quote
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.extensions import SKILLS, named_in
from mcp_trace.protocol.extensions import skills as shapes
from mcp_trace.protocol.extensions.skills import GET, MAIN_FILE, METHODS, READ_DIRECTORY
from mcp_trace.protocol.json_values import as_list, member
from mcp_trace.protocol.names import INVALID_PARAMS, RESOURCE_NOT_FOUND
from mcp_trace.session.listeners import request, response, result
from mcp_trace.session.messages import is_final, says
from mcp_trace.session.state.skills import Skills
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response, Result, Session

_DISCOVERY: Final = result("server/discover", by=SERVER)
_SAYS_MISSING: Final = (
    r"(unknown|no such|no|not a) (skill|directory|resource)\b"
    r"|(skill|directory|resource)\b.{0,300}(not found|does not exist)"
)


def uri_asked_for(answer: Response) -> str | None:
    uri = answer.request_param("uri")
    return uri if type(uri) is str else None


def reads_directories(session: Session) -> bool | None:
    if session.server_capabilities is None:
        return None
    return bool(member(named_in(session.server_capabilities), SKILLS, "directoryRead"))


def says_missing(answer: Response) -> bool:
    is_not_found = isinstance(answer, Error) and answer.code == RESOURCE_NOT_FOUND
    return is_not_found or says(answer, _SAYS_MISSING)


@check(on=_DISCOVERY)
def skills_come_with_resources(answer: Result) -> Verdict:
    declared = answer.result.get("capabilities")
    if SKILLS not in named_in(declared):
        return None
    if declares(declared, "resources"):
        return OK
    text = f"The server declares {SKILLS}, but not the resources capability."
    return Problem(text, "/result/capabilities/resources", SESSION)


@check(on=_DISCOVERY)
def skills_settings_have_their_shape(answer: Result) -> Verdicts:
    settings = named_in(answer.result.get("capabilities")).get(SKILLS)
    if type(settings) is dict:
        path = ("result", "capabilities", "extensions", SKILLS)
        yield from judge_shape(
            shapes.SETTINGS, settings, path, f"the settings of {SKILLS}", SESSION
        )


@check(on=response(*METHODS, by=SERVER))
def skill_methods_are_served(answer: Response) -> Verdict:
    if answer.request is None or SKILLS not in named_in(answer.session.server_capabilities):
        return None
    if answer.request.method != READ_DIRECTORY:
        return judge_served(answer, SKILLS)
    return judge_served(answer, "`directoryRead`") if reads_directories(answer.session) else None


@check(on=request(READ_DIRECTORY, by=CLIENT))
def directory_read_was_declared(call: Request) -> Verdict:
    declared = reads_directories(call.session)
    text = f"The client sent {READ_DIRECTORY} to a server that did not declare `directoryRead`."
    return Problem(text, "/method") if declared is False else declared


@check(on=request(*METHODS, by=CLIENT))
def skill_request_has_its_members(call: Request) -> Verdicts:
    shape, owner = shapes.PARAMETERS[call.method], named("method", call.method)
    yield from judge_shape(shape, call.params, ("params",), f"the {call.method} request", owner)
    uri = call.params.get("uri")
    if call.method == GET and type(uri) is str and not uri.endswith(MAIN_FILE):
        yield Problem(f"{GET} names {quote(uri)}, which is no SKILL.md.", "/params/uri")


@check(on=result(*METHODS, by=SERVER))
def skill_method_result_is_complete(answer: Result) -> Verdict:
    return judge_complete(answer)


@check(on=result(*METHODS, by=SERVER))
def skill_result_has_its_members(answer: Result) -> Verdicts:
    if answer.request and is_final(answer):
        method = answer.request.method
        shape, where = shapes.results()[method], f"the {method} result"
        yield from judge_shape(shape, answer.result, ("result",), where, named("method", method))


@check(on=result(GET, by=SERVER))
def skill_is_the_one_asked_for(answer: Result) -> Verdict:
    asked, given = uri_asked_for(answer), member(answer.result, "skill", "uri")
    if asked is None or type(given) is not str or not asked.endswith(MAIN_FILE):
        return None
    if unquote(asked).lower() == unquote(given).lower():
        return OK
    text = f"A request for the skill {quote(asked)} got {quote(given)}."
    return Problem(text, "/result/skill/uri", see=answer.request)


@check(on=response(GET, by=SERVER))
def unknown_skill_gets_invalid_params(answer: Response, skills: Skills) -> Verdict:
    """A listing may be partial, so a skill that it leaves out may well exist."""
    uri = uri_asked_for(answer)
    if uri is None or answer.request is None or member(answer.payload, "result", "skill"):
        return None
    is_made_up = answer.request.is_deliberate and uri not in skills.by_uri
    if not (is_made_up or says_missing(answer)):
        return None
    return refused_with(INVALID_PARAMS, answer, "for an unknown skill")


@check(on=response(READ_DIRECTORY, by=SERVER))
def what_is_no_directory_gets_invalid_params(answer: Response, skills: Skills) -> Verdict:
    uri = uri_asked_for(answer)
    if uri is None or answer.request is None or not reads_directories(answer.session):
        return None
    is_made_up = answer.request.is_deliberate and not skills.with_directory(uri.rstrip("/"))
    if not (is_made_up or uri in skills.by_file or uri in skills.by_uri or says_missing(answer)):
        return None
    return refused_with(INVALID_PARAMS, answer, "to list something that is no directory")


@check(on=result(READ_DIRECTORY, by=SERVER))
def directory_lists_its_direct_children(answer: Result, skills: Skills) -> Verdicts:
    """Outside skills, a server may give its children any URIs."""
    directory = (uri_asked_for(answer) or "").rstrip("/")
    if not (directory.startswith("skill://") or skills.with_directory(directory)):
        return
    parents = {uri.rpartition("/")[0] for uri in skills.by_file}
    for index, child in enumerate(as_list(answer.result.get("resources"))):
        if type(uri := member(child, "uri")) is not str:
            continue
        if uri.endswith("/"):
            fault = "ends in a slash"
        elif unquote(uri.rpartition("/")[0]) != unquote(directory):
            fault = "is no direct child of it"
        elif uri in parents and child.get("mimeType") != shapes.DIRECTORY_TYPE:
            fault = f"is a directory without the type {shapes.DIRECTORY_TYPE}"
        else:
            yield OK
            continue
        text = f"The listing of {quote(directory)} holds {quote(uri)}, which {fault}."
        yield Problem(text, pointer("result", "resources", index), named("resource", directory))
