"""Whether a tool's results fit its output schema."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from msgspec.structs import replace

from mcp_trace.checks.registry import check
from mcp_trace.checks.tools.misfits import misfit_problems
from mcp_trace.checks.verdicts import OK, Problem, Verdict, Verdicts, named, pointer, quote
from mcp_trace.protocol.json_values import Json, as_object, objects
from mcp_trace.protocol.schemas.fit import Fitter, fitter
from mcp_trace.protocol.tool_errors import failure_text, may_be_sdk_refusal, sdk_refusal
from mcp_trace.secrets import excerpt
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import response, result, session_end
from mcp_trace.session.memos import Memo, Recent
from mcp_trace.session.state.early_results import EarlyResults
from mcp_trace.session.state.extension_tasks import FINAL_REPORTS
from mcp_trace.session.state.tasks import TaskOrigins, is_task_handle
from mcp_trace.session.state.tools import ToolList
from mcp_trace.session.subjects import (
    SERVER,
    Error,
    Notification,
    Response,
    Result,
    Session,
    SessionEnd,
)

_STRUCTURED: Final = "structuredContent"
_FITS: Final[Sequence[Verdict]] = (OK,)


class OutputSchemas(Memo):
    """The output schema of each tool, compiled once for each definition."""

    def __init__(self) -> None:
        self._compiled: Recent[str, tuple[Json, Fitter | None]] = Recent()

    def fitter(self, name: str, schema: Json, revision: str) -> Fitter | None:
        known = self._compiled.get(name)
        if known is None or known[0] is not schema:
            self._compiled.put(name, known := (schema, fitter(schema, revision)))
        return known[1]


@check(
    on=(
        response("tools/call", by=SERVER),
        *FINAL_REPORTS,
        result("tools/list", by=SERVER),
        session_end(of=SERVER),
    ),
    needs=Evidence.ORDER,
)
def result_fits_output_schema(
    subject: Response | Notification | SessionEnd,
    tools: ToolList,
    schemas: OutputSchemas,
    early: EarlyResults,
    origins: TaskOrigins,
) -> Sequence[Verdict] | Verdicts | None:
    if isinstance(subject, SessionEnd):
        return _judge_early(subject.session, tools.definitions, tools, schemas, early)
    if isinstance(subject, Notification):
        return _judge_task(subject, tools, schemas, early, origins)
    if (call := subject.request) is None:
        return None
    if call.method == "tools/call":
        name = call.params.get("name")
        return _judge(subject, name, call.seq, tools, schemas, early) if type(name) is str else None
    if call.method == "tasks/get":
        return _judge_task(subject, tools, schemas, early, origins)
    if not isinstance(subject, Result) or call.seq < tools.changed_seq:
        return None
    return _judge_early(subject.session, _listed_once(subject), tools, schemas, early)


@check(on=response("tasks/result", by=SERVER), needs=Evidence.ORDER)
def task_result_fits_output_schema(
    answer: Response,
    origins: TaskOrigins,
    tools: ToolList,
    schemas: OutputSchemas,
    early: EarlyResults,
) -> Sequence[Verdict] | None:
    origin = origins.of(answer)
    if origin is None or origin.name is None:
        return None
    return _judge(answer, origin.name, origin.seq, tools, schemas, early)


def _judge(
    answer: Response,
    name: str,
    asked_seq: int,
    tools: ToolList,
    schemas: OutputSchemas,
    early: EarlyResults,
) -> Sequence[Verdict] | None:
    """Judges the answer now, or keeps it for a list that its client has yet to see."""
    tool = tools.definitions.get(name)
    # The definition on record may not be the one that served this call.
    if asked_seq < tools.changed_seq or name in tools.repeated:
        return None
    if tool is None:
        is_success = _is_success(answer)
        if not is_success and (problems := _judge_failure(answer, name, None)):
            return problems
        if is_success or may_be_sdk_refusal(_failure_text(answer)):
            early.keep(answer, name, asked_seq, is_success)
        return None
    verdicts = _judge_against(tool, answer, schemas)
    if verdicts and verdicts is not _FITS and _was_listed_only_for_others(answer, tools):
        early.keep(answer, name, asked_seq, is_success=False)
        return None
    return verdicts


def _judge_task(
    report: Response | Notification,
    tools: ToolList,
    schemas: OutputSchemas,
    early: EarlyResults,
    origins: TaskOrigins,
) -> Verdicts | None:
    """Where tasks are an extension, the report on a finished task holds the tool's result."""
    origin = None if report.session.traits.has_core_tasks else origins.of(report)
    if origin is None or origin.name is None:
        return None
    holder, key = ("result", report.key) if isinstance(report, Response) else ("params", None)
    task, at = report.payload[holder], f"{report.pointer}/{holder}"
    outcome = as_object(task["result"])
    inner = Result(report.event, report.sender, report.exchange, task, at, key, outcome)
    inner.session = report.session
    return _placed_on(inner, _judge(inner, origin.name, origin.seq, tools, schemas, early))


def _was_listed_only_for_others(answer: Response, tools: ToolList) -> bool:
    """Without sessions, the list on record may be another client's, and out of date."""
    call = answer.request
    return not (answer.session.traits.has_handshake or call is None or tools.shown_to(call))


def _listed_once(page: Result) -> dict[str, Json]:
    listed = objects(page.result.get("tools"), having="name")
    times = Counter(tool["name"] for tool in listed)
    return {tool["name"]: tool for tool in listed if times[tool["name"]] == 1}


def _judge_early(
    session: Session,
    definitions: dict[str, Json],
    tools: ToolList,
    schemas: OutputSchemas,
    early: EarlyResults,
) -> Verdicts:
    """Judges the results that were kept for these tools, unless the list has changed since."""
    for name in [name for name in early.names(session) if name in definitions]:
        for answer in early.take(session, name, since=tools.changed_seq):
            yield from _placed_on(answer, _judge_against(definitions[name], answer, schemas))


def _placed_on(answer: Response, verdicts: Sequence[Verdict] | None) -> Verdicts:
    for verdict in verdicts or ():
        yield replace(verdict, on=answer) if isinstance(verdict, Problem) else verdict


def _judge_against(
    tool: Json, answer: Response, schemas: OutputSchemas
) -> Sequence[Verdict] | None:
    name, schema = tool["name"], tool.get("outputSchema")
    if type(schema) is not dict:
        return None
    if not (isinstance(answer, Result) and _is_success(answer)):
        return _judge_failure(answer, name, schema)
    if _STRUCTURED not in answer.result:
        problem = Problem(
            f"Tool {quote(name)} declares an output schema, but succeeded without "
            "`structuredContent`.",
            at=pointer("result", _STRUCTURED),
            thing=named("tool", name, "outputSchema"),
        )
        return [problem] if "content" in answer.result else None
    compiled = schemas.fitter(name, schema, answer.session.revision)
    misfits = compiled.all_misfits(answer.result[_STRUCTURED]) if compiled else None
    if misfits is None:
        return None
    return list(misfit_problems(name, schema, misfits)) if misfits else _FITS


def _judge_failure(answer: Response, name: str, schema: Json | None) -> list[Problem] | None:
    """Most SDKs check the output themselves, and send an error in place of a misfit."""
    text = _failure_text(answer)
    arguments = answer.request_param("arguments")
    if (refusal := sdk_refusal(text, name, schema, arguments)) is None:
        return None
    problem = Problem(
        f"The output of tool {quote(name)} {'does' if refusal.is_certain else 'may'} not fit its "
        f"output schema, and the server's SDK refused it: {excerpt(text, 240)}.",
        at="/error/message" if isinstance(answer, Error) else "/result/content",
        thing=named("tool", name, "outputSchema"),
        notice=not refusal.is_certain,
    )
    return [problem]


def _is_success(answer: Response) -> bool:
    return (
        isinstance(answer, Result)
        and not answer.result.get("isError")
        and answer.result.get("resultType", "complete") == "complete"
        and not is_task_handle(answer)
    )


def _failure_text(answer: Response) -> str:
    if isinstance(answer, Error):
        return text if type(text := answer.error.get("message")) is str else ""
    outcome = as_object(answer.payload.get("result"))
    return failure_text(outcome) if outcome.get("isError") else ""
