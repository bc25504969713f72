"""Binary data, MIME types and embedded resources, wherever content blocks occur."""

import re
from collections.abc import Iterable, Iterator
from typing import Final, Literal

from mcp_trace.checks.members import member_name, part
from mcp_trace.checks.registry import check
from mcp_trace.checks.tools.results import called_tool
from mcp_trace.checks.verdicts import OK, Problem, Verdicts, named, pointer, quote
from mcp_trace.protocol.json_values import Json, as_list, as_object
from mcp_trace.protocol.names import SAMPLING
from mcp_trace.protocol.wire.shapes import Path
from mcp_trace.session.listeners import notification, request, result
from mcp_trace.session.state.extension_tasks import FINAL_REPORTS, report_in
from mcp_trace.session.state.input_requests import Asking, task_named_in
from mcp_trace.session.subjects import SERVER, Notification, Result

Blocks = Iterable[tuple[Path, Json]]

_BASE64: Final = re.compile(r"[A-Za-z0-9+/]*+={0,2}")
_MIME_TYPE: Final = re.compile(r"[\w!#$&^.+-]++/[\w!#$&^.+-]++(?:[ \t]*+;.*)?", re.ASCII)
_URI_CHARACTERS: Final = r"[\w.~:/?#\[\]@!$&'()*+,;=-]"
_SCHEME: Final = r"[A-Za-z][A-Za-z0-9+.-]*+:"
_URI: Final = rf"(?a){_SCHEME}(?:{_URI_CHARACTERS}++|%[0-9A-Fa-f]{{2}})*+"
_PROMPT: Final = result("prompts/get", by=SERVER, having="messages")


class _ContentJudge:
    """Judges the content of one message. Its problems name the tool, prompt or resource."""

    def __init__(self, kind: str, name: object) -> None:
        self._thing = named(kind, name)
        self._label = name if kind == "method" else f"the result for {kind} {quote(name)}"

    def problem(self, path: Path, words: str, notice: bool = False) -> Problem:
        # The keys of `inputRequests` and `inputResponses` are IDs, which a fingerprint leaves out.
        stable = path[3:] if str(path[1]).startswith("input") else path
        text = f"In {self._label}, `{member_name(path[1:])}` {words}."
        thing = self._thing._replace(part=part(stable))
        return Problem(text, pointer(*path), thing, notice=notice)

    def base64(self, holder: Json, *path: str | int) -> Verdicts:
        data = holder.get(str(path[-1]))
        if type(data) is not str:
            return
        if _is_base64(data):
            yield OK
        elif _is_base64(data.replace("\r", "").replace("\n", "")):
            words = "is base64 with line breaks, which strict decoders refuse"
            yield self.problem(path, words, notice=True)
        else:
            yield self.problem(path, _why_not_base64(data))

    def mime_type(self, holder: Json, *path: str | int) -> Verdicts:
        value = holder.get("mimeType")
        if type(value) is str:
            words = f'is {quote(value)}, which is not a MIME type such as "image/png"'
            yield OK if _MIME_TYPE.fullmatch(value) else self.problem((*path, "mimeType"), words)

    def scheme(self, holder: Json, *path: str | int) -> Verdicts:
        uri = holder.get("uri")
        if type(uri) is str and not re.match(_SCHEME, uri):
            yield self.problem((*path, "uri"), f"is {quote(uri)}; a URI starts with a scheme")

    def media(self, blocks: Blocks, *kinds: str, is_required: bool = False) -> Verdicts:
        for path, block in blocks:
            if block.get("type") in kinds:
                for member in ("data", "mimeType") if is_required else ():
                    if type(block.get(member)) is not str:
                        seen = quote(block[member]) if member in block else "missing"
                        yield self.problem((*path, member), f"is {seen}; it must be a string")
                yield from self.base64(block, *path, "data")
                yield from self.mime_type(block, *path)

    def binary(self, blocks: Blocks) -> Verdicts:
        for path, block in blocks:
            if block.get("type") == "resource":
                resource = as_object(block.get("resource"))
                yield from self.base64(resource, *path, "resource", "blob")
                yield from self.scheme(resource, *path, "resource")
            elif block.get("type") == "resource_link":
                yield from self.scheme(block, *path)
            elif block.get("type") == "tool_result":
                inner = _blocks(block.get("content"), *path, "content")
                yield from self.binary(b for b in inner if b[1].get("type") != "tool_result")
            else:
                yield from self.media([(path, block)], "image", "audio")


def _is_base64(data: str) -> bool:
    return len(data) % 4 == 0 and _BASE64.fullmatch(data) is not None


def _why_not_base64(data: str) -> str:
    if data.startswith("data:"):
        return "is a data: URI; send only the base64 text that follows its comma"
    if _BASE64.fullmatch(data):
        return "is not base64: its length is no multiple of 4, so it is cut short or lacks padding"
    if _is_base64(data.replace("-", "+").replace("_", "/")):
        return "uses `-` or `_`, as URL-safe base64 does; use the standard alphabet, with + and /"
    valid = _BASE64.match(data)
    offset = valid.end() if valid else 0
    return f"is not base64: it has {quote(data[offset])} at offset {offset}"


def _blocks(content: object, *path: str | int) -> Iterator[tuple[Path, Json]]:
    if type(content) is dict:
        yield path, content
    for index, block in enumerate(as_list(content)):
        if type(block) is dict:
            yield (*path, index), block


def _message_blocks(holder: Json, *path: str | int) -> Iterator[tuple[Path, Json]]:
    for index, message in enumerate(as_list(holder.get("messages"))):
        yield from _blocks(as_object(message).get("content"), *path, "messages", index, "content")


def _judge_for(answer: Result, kind: str, key: str) -> _ContentJudge:
    return _ContentJudge(kind, answer.request_param(key))


@check(on=_PROMPT)
def prompt_image_is_encoded(answer: Result) -> Verdicts:
    blocks = _message_blocks(answer.result, "result")
    return _judge_for(answer, "prompt", "name").media(blocks, "image", is_required=True)


@check(on=_PROMPT)
def prompt_audio_is_encoded(answer: Result) -> Verdicts:
    blocks = _message_blocks(answer.result, "result")
    return _judge_for(answer, "prompt", "name").media(blocks, "audio", is_required=True)


@check(on=_PROMPT)
def prompt_resource_is_whole(answer: Result) -> Verdicts:
    for path, block in _message_blocks(answer.result, "result"):
        if block.get("type") == "resource":
            judge = _judge_for(answer, "prompt", "name")
            yield from _embedded(judge, block.get("resource"), (*path, "resource"))


def _embedded(judge: _ContentJudge, resource: object, path: Path) -> Verdicts:
    if type(resource) is not dict:
        yield judge.problem(path, "must be an object that holds the resource")
        return
    bodies = [resource[key] for key in ("text", "blob") if type(resource.get(key)) is str]
    if not bodies:
        yield judge.problem(path, "has neither a `text` nor a `blob` string")
    elif len(bodies) == 2 and all(bodies):
        yield judge.problem(path, "has both `text` and `blob`; send one of them")
    uri = resource.get("uri")
    if type(uri) is not str or not re.fullmatch(_URI, uri):
        seen = quote(uri) if "uri" in resource else "missing"
        yield judge.problem((*path, "uri"), f"is {seen}; it must be a valid URI, with a scheme")
    if bodies and resource.get("mimeType") is None:
        words = "is missing; a resource in a prompt must state its MIME type"
        yield judge.problem((*path, "mimeType"), words)
    yield from judge.mime_type(resource, *path)
    yield from judge.base64(resource, *path, "blob")


@check(on=result("resources/read", by=SERVER, having="contents"))
def resource_blob_is_base64(answer: Result) -> Verdicts:
    for path, item in _blocks(as_list(answer.result["contents"]), "result", "contents"):
        if "blob" in item:
            yield from _judge_for(answer, "resource", "uri").base64(item, *path, "blob")


@check(on=[result("tools/call", "tasks/result", by=SERVER, having="content"), *FINAL_REPORTS])
def tool_media_is_encoded(answer: Result | Notification) -> Verdicts | None:
    if isinstance(answer, Result) and "content" in answer.result:
        content = answer.result["content"]
        for block in as_list(content):
            if type(block) is dict and block.get("type") != "text":
                return _judge_tool(called_tool(answer), content, "result")
        return None
    if answer.session.traits.has_core_tasks:
        return None
    at, report = report_in(answer) or ("", {})
    task = task_named_in(report, answer)
    name = task.call.params.get("name") if task and task.call else None
    return _judge_tool(name, as_object(report.get("result")).get("content"), at, "result")


def _judge_tool(name: object, content: object, *path: str) -> Verdicts:
    owner = ("tool", name) if type(name) is str else ("method", "a tool result")
    return _ContentJudge(*owner).binary(_blocks(as_list(content), *path, "content"))


@check(
    on=[
        request(SAMPLING),
        result(SAMPLING),
        request(having="inputResponses"),
        result(having="inputRequests"),
        notification(having="inputRequests"),
    ]
)
def sampling_media_is_encoded(message: Asking) -> Verdicts:
    root: Literal["params", "result"] = "result" if isinstance(message, Result) else "params"
    body, judge = as_object(message.payload.get(root)), _ContentJudge("method", SAMPLING)
    if message.session.traits.has_server_requests:
        call = message.request if isinstance(message, Result) else message
        if call and call.method == SAMPLING:
            yield from judge.binary(_message_blocks(body, root))
            yield from judge.binary(_blocks(body.get("content"), root, "content"))
        return
    for key, asked in as_object(body.get("inputRequests")).items():
        params = as_object(as_object(asked).get("params"))
        yield from judge.binary(_message_blocks(params, root, "inputRequests", key, "params"))
    for key, answer in as_object(body.get("inputResponses")).items():
        if "role" in as_object(answer):  # The `content` of an elicitation is the user's data.
            path = (root, "inputResponses", key, "content")
            yield from judge.binary(_blocks(answer.get("content"), *path))
