"""Legal tool definitions that popular clients have been reported to reject."""

import string
from collections.abc import Callable, Iterable, Iterator
from typing import Final

from mcp_trace.checks.members import member_name
from mcp_trace.checks.registry import check
from mcp_trace.checks.tools.listed import TOOL_LIST, listed_tools
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, quote
from mcp_trace.protocol.json_values import as_list, as_object, member
from mcp_trace.protocol.names import OPENERS, SERVER_INFO_KEY
from mcp_trace.protocol.schemas import dialects
from mcp_trace.protocol.schemas.fit import fitter
from mcp_trace.protocol.schemas.javascript import refused_under_u_flag
from mcp_trace.protocol.schemas.walk import DEFINITIONS, Path, Schema, subschemas
from mcp_trace.session.listeners import result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.tools import ToolList, is_last_page
from mcp_trace.session.subjects import SERVER, Result

_NAME_CHARACTERS: Final = frozenset(string.ascii_letters + string.digits + "_-")
_KEY_CHARACTERS: Final = _NAME_CHARACTERS | {"."}
_LONGEST_KEY: Final = 64
_LONGEST_JOINED_NAME: Final = 59
_MOST_TOOLS: Final = 128


def _advise(
    page: Result,
    find: Callable[[Schema], Iterable[Path]],
    words: str,
    report: str,
    which: str = "inputSchema",
) -> Verdicts:
    """Gives each tool one piece of advice, at the first place in its schema that `find` returns."""
    for listed in listed_tools(page):
        schema = listed.tool.get(which)
        if type(schema) is not dict:
            continue
        places = list(find(schema))
        if not places:
            yield OK
            continue
        path = (which, *places[0])
        more = f" The schema has {len(places)} such places." if len(places) > 1 else ""
        seen = f"In {listed.label}, `{member_name(path)}` {words} (reported in {report}).{more}"
        yield listed.problem(seen, *path)


def _with(keyword: str) -> Callable[[Schema], Iterator[Path]]:
    return lambda root: ((*path, keyword) for path, s in subschemas(root) if keyword in s)


@check(on=TOOL_LIST)
def input_schema_has_no_root_union(page: Result) -> Verdicts:
    def find(schema: Schema) -> list[Path]:
        return [(keyword,) for keyword in ("anyOf", "oneOf", "allOf") if keyword in schema]

    words = "stands at the root of the schema, where Claude refuses it"
    return _advise(page, find, words, "github/github-mcp-server#3126")


@check(on=TOOL_LIST)
def output_schema_is_not_draft_7(page: Result) -> Verdicts:
    def find(schema: Schema) -> list[Path]:
        return [("$schema",)] if dialects.declared(schema) == dialects.DRAFT_7 else []

    words = "declares draft-07, for which Claude Desktop refuses to call the tool"
    return _advise(page, find, words, "anthropics/claude-code#86142", "outputSchema")


@check(on=TOOL_LIST)
def property_key_is_plain(page: Result) -> Verdicts:
    def find(schema: Schema) -> Iterator[Path]:
        for key in as_object(schema.get("properties")):
            if not (0 < len(key) <= _LONGEST_KEY and _KEY_CHARACTERS.issuperset(key)):
                yield "properties", key

    words = "has a key that Claude refuses: it takes 1 to 64 ASCII letters, digits, `_`, `.` or `-`"
    return _advise(page, find, words, "anthropics/claude-code#79418")


class ServerName(Memo):
    name = ""


@remember(on=result(*OPENERS, by=SERVER))
def note_server_name(answer: Result, server: ServerName) -> None:
    server.name = _server_name(answer) or server.name


def _server_name(answer: Result) -> str:
    info = answer.result.get("serverInfo") or member(answer.result, "_meta", SERVER_INFO_KEY)
    name = as_object(info).get("name")
    return name if type(name) is str else ""


@check(on=TOOL_LIST)
def joined_tool_name_is_short(page: Result, server: ServerName) -> Verdicts:
    """Cursor prefixes the name that the user gave the server, which is likely its own name."""
    prefix = _server_name(page) or server.name
    for listed in listed_tools(page):
        if listed.name is None:
            continue
        if (length := len(prefix) + len(listed.name)) <= _LONGEST_JOINED_NAME:
            yield OK if prefix else None
            continue
        joined = f"With the server's name {quote(prefix)}, the" if prefix else "The"
        yield listed.problem(
            f"{joined} name of {listed.label} comes to {length} characters; Cursor may hide a "
            f"tool past {_LONGEST_JOINED_NAME} (reported in ComposioHQ/composio#2788).",
            "name",
        )


@check(on=TOOL_LIST)
def tool_name_has_no_dot(page: Result) -> Verdicts:
    for listed in listed_tools(page):
        if listed.name and (separator := next((c for c in "./" if c in listed.name), None)):
            yield listed.problem(
                f"The name of {listed.label} contains {quote(separator)}, for which Copilot CLI "
                "before 1.0.40 fails every prompt (reported in github/copilot-cli#1879).",
                "name",
            )
        elif listed.name:
            yield OK


@check(on=TOOL_LIST)
def array_schema_has_items(page: Result) -> Verdicts:
    def find(root: Schema) -> Iterator[Path]:
        for path, schema in subschemas(root):
            if schema.get("type") == "array" and "items" not in schema:
                yield path

    words = "is an array without `items`, which VS Code refuses"
    return _advise(page, find, words, "microsoft/vscode-copilot-release#7462")


@check(on=TOOL_LIST)
def input_schema_has_properties(page: Result) -> Verdicts:
    def find(schema: Schema) -> list[Path]:
        return [] if "properties" in schema else [("properties",)]

    words = "is missing, and OpenAI's API refuses an input schema without it"
    return _advise(page, find, words, "openai/openai-agents-python#449")


@check(on=TOOL_LIST)
def schema_has_no_additional_properties(page: Result) -> Verdicts:
    words = "is a keyword that Gemini's `parameters` field refuses"
    return _advise(page, _with("additionalProperties"), words, "promptfoo/promptfoo#6902")


@check(on=TOOL_LIST)
def schema_type_is_not_a_list(page: Result) -> Verdicts:
    def find(root: Schema) -> Iterator[Path]:
        return ((*path, "type") for path, s in subschemas(root) if type(s.get("type")) is list)

    words = "is a list, which Gemini's `parameters` field refuses"
    return _advise(page, find, words, "n8n-io/n8n#15553")


@check(on=TOOL_LIST)
def tools_are_few_enough(page: Result, tools: ToolList) -> Verdict:
    earlier = tools.earlier_pages(page)
    count = len(earlier.lines if earlier else ()) + len(as_list(page.result["tools"]))
    if count <= _MOST_TOOLS:
        return OK if earlier is not None and is_last_page(page) else None
    return Problem(
        f"The server lists at least {count} tools; past {_MOST_TOOLS}, VS Code groups them, or "
        "fails if virtual tools are turned off "
        "(reported in microsoft/vscode-copilot-release#11653).",
        at="/result",
        thing=SESSION,
    )


@check(on=TOOL_LIST)
def input_schema_has_no_references(page: Result) -> Verdicts:
    words = "is a reference, which Copilot CLI did not resolve before 1.0.22, and may still not"
    return _advise(page, _with("$ref"), words, "github/copilot-cli#1876")


@check(on=TOOL_LIST)
def required_names_are_properties(page: Result) -> Verdicts:
    def find(root: Schema) -> Iterator[Path]:
        for path, schema in subschemas(root):
            # A branch such as {"required": ["a"]} speaks of the properties of its parent.
            if "properties" in schema or schema.get("type") == "object":
                for index, name in enumerate(as_list(schema.get("required"))):
                    if type(name) is str and name not in as_object(schema.get("properties")):
                        yield *path, "required", index

    words = "names something that `properties` lacks, which Gemini refuses"
    return _advise(page, find, words, "MarkusPfundstein/mcp-obsidian#105")


@check(on=TOOL_LIST)
def pattern_is_valid_under_the_u_flag(page: Result) -> Verdicts:
    for listed in listed_tools(page):
        for name in ("inputSchema", "outputSchema"):
            for steps, pattern in _patterns_in(as_object(listed.tool.get(name))):
                piece, path = refused_under_u_flag(pattern), (name, *steps)
                text = (
                    f"In {listed.label}, `{member_name(path)}` has {quote(piece)}, which "
                    "JavaScript refuses under Ajv's u flag (reported in n8n-io/n8n#35320)."
                )
                yield listed.problem(text, *path) if piece else OK


def _patterns_in(root: Schema) -> Iterator[tuple[Path, str]]:
    for path, schema in subschemas(root):
        if type(schema.get("pattern")) is str:
            yield (*path, "pattern"), schema["pattern"]
        for pattern in as_object(schema.get("patternProperties")):
            yield (*path, "patternProperties"), pattern


@check(on=TOOL_LIST)
def default_fits_its_schema(page: Result) -> Verdicts:
    def find(root: Schema) -> Iterator[Path]:
        for path, schema in subschemas(root):
            if "default" not in schema:
                continue
            inherited = ("$schema", *DEFINITIONS) if any(_with("$ref")(schema)) else ("$schema",)
            alone = {keyword: root[keyword] for keyword in inherited if keyword in root} | schema
            compiled = fitter(alone, page.session.revision)
            if compiled and compiled.check(schema["default"]) not in (True, None):
                yield *path, "default"

    words = "does not fit the schema that it stands in, so a call that sends it is invalid"
    return _advise(page, find, words, "modelcontextprotocol/php-sdk#298")
