from mcp_trace.protocol.revisions import REVISIONS
from tests.clauses.asking import NOVEMBER, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_tools import midway
from tests.traces import META

PNG = {"type": "image", "data": "iVBO+/o=", "mimeType": "image/png"}
WAV = {"type": "audio", "data": "UklGRg==", "mimeType": "audio/ogg; codecs=opus"}
NOTE = {"uri": "notes://2024/a%20b?v=1", "mimeType": "text/plain"}


def prompting(t, content):
    messages = [{"role": "user", "content": content}]
    t.open().call("prompts/get", {"name": "look"}, {"messages": messages})


def embedding(t, resource):
    prompting(t, {"type": "resource", "resource": resource})


def reading(t, blob):
    t.open().call("resources/read", {"uri": NOTE["uri"]}, {"contents": [NOTE | {"blob": blob}]})


def returning(t, block):
    t.open().call("tools/call", {"name": "shot"}, {"content": [block]})


def sampling(t, block):
    params = {"messages": [{"role": "user", "content": block}], "maxTokens": 9}
    t.open().request("tools/call", {"name": "shot"})
    if not t.stateless:
        return t.server_request("sampling/createMessage", params)
    asked = {"look": {"method": "sampling/createMessage", "params": params}}
    return t.result({"resultType": "input_required", "inputRequests": asked})


def sampled(t, block):
    answer = {"role": "assistant", "model": "m", "content": block}
    if not sampling(t, PNG).stateless:
        return t.client_result(answer)
    return t.request("tools/call", {"name": "shot", "inputResponses": {"look": answer}})


@breaks("prompt_image_is_encoded", says='it has " " at offset 3')
def image_as_text(t):
    prompting(t, PNG | {"data": "not base64"})


@breaks("prompt_image_is_encoded", says="not a MIME type")
def file_extension_as_type(t):
    prompting(t, PNG | {"mimeType": "png"})


@keeps("prompt_image_is_encoded")
def sound_image(t):
    prompting(t, PNG)


@breaks("prompt_audio_is_encoded", says="padding")
def audio_without_padding(t):
    prompting(t, WAV | {"data": "UklGRg"})


@keeps("prompt_audio_is_encoded")
def type_with_a_parameter(t):
    prompting(t, WAV)


@breaks("prompt_resource_is_whole", says="neither")
def resource_without_a_body(t):
    embedding(t, NOTE)


@breaks("prompt_resource_is_whole", says="valid URI")
def path_as_uri(t):
    embedding(t, NOTE | {"uri": "docs/a.txt", "text": "a"})


@breaks("prompt_resource_is_whole", says="MIME type")
def resource_without_a_type(t):
    embedding(t, {"uri": NOTE["uri"], "text": "a"})


@keeps("prompt_resource_is_whole")
def empty_text(t):
    embedding(t, NOTE | {"text": ""})


@breaks("resource_blob_is_base64", says="URL-safe")
def url_safe_alphabet(t):
    reading(t, "iVBO-_o=")


@keeps("resource_blob_is_base64")
def empty_blob(t):
    reading(t, "")


@breaks("tool_media_is_encoded", says="data: URI")
def data_uri(t):
    returning(t, PNG | {"data": "data:image/png;base64,iVBO+/o="})


@breaks("tool_media_is_encoded", says="`content[0].resource.blob`")
def embedded_blob_as_text(t):
    returning(t, {"type": "resource", "resource": NOTE | {"blob": "b'abc'"}})


@keeps("tool_media_is_encoded")
def screenshot(t):
    returning(t, PNG)


@silent("tool_media_is_encoded")
def text_that_looks_like_a_block(t):
    returning(t, {"type": "text", "text": "", "data": "not base64"})


@breaks("sampling_media_is_encoded", says="not base64")
def server_sends_a_bad_image(t):
    sampling(t, PNG | {"data": "?"})


@breaks("sampling_media_is_encoded", says="not base64")
def client_returns_a_bad_image(t):
    sampled(t, PNG | {"data": "?"})


@keeps("sampling_media_is_encoded")
def images_both_ways(t):
    sampled(t, PNG)


@breaks("prompt_image_is_encoded", says="mimeType` is missing")
def image_of_no_type(t):
    prompting(t, {"type": "image", "data": PNG["data"]})


@breaks("tool_media_is_encoded", says="scheme")
def bare_path_as_the_uri_of_a_result(t):
    returning(t, {"type": "resource", "resource": {"uri": "/tmp/a.txt", "text": "a"}})


variants(breaks("resource_blob_is_base64", says="line breaks"), reading, "iVBO\r\n+/o=")
variants(keeps("prompt_resource_is_whole"), embedding, NOTE | {"text": "a", "blob": ""})
variants(
    breaks("prompt_resource_is_whole", says="both"), embedding, NOTE | {"text": "a", "blob": "YQ=="}
)
variants(breaks("prompt_resource_is_whole", says="uri` is missing"), embedding, {"text": "a"})
variants(breaks("prompt_resource_is_whole", says="must be an object"), embedding, "a.txt")


@breaks("tool_media_is_encoded", revisions=REVISIONS[2:], says='for tool "shot"')
def link_without_a_scheme(t):
    returning(t, {"type": "resource_link", "name": "a", "uri": "docs/a.txt"})


@breaks("sampling_media_is_encoded", revisions=REVISIONS[3:], says="not base64")
def image_as_text_inside_a_tool_result(t):
    sampling(t, {"type": "tool_result", "toolUseId": "a", "content": [PNG | {"data": "a b"}]})


@breaks("prompt_image_is_encoded", says='"look", `messages[0].content.data` is null')
def image_with_null_data(t):
    prompting(t, PNG | {"data": None})


@breaks("tool_media_is_encoded", http=True, revisions=NOVEMBER, says="In a tool result,")
def bad_image_from_a_task_older_than_the_recording(t):
    related = {f"{META}related-task": {"taskId": "older"}}
    result = {"content": [PNG | {"data": "?"}], "_meta": related}
    midway(t).call("tasks/result", {"taskId": "older"}, result)


@silent("sampling_media_is_encoded", revisions=REVISIONS[:4])
def members_of_a_later_revision_make_no_sampling_message(t):
    result = {"content": [PNG], "inputRequests": {}}
    t.open().call("tools/call", {"name": "shot"}, result)


@silent("prompt_image_is_encoded")
def prompt_has_text_in_place_of_an_image(t):
    prompting(t, {"type": "text", "text": "?", "data": "?"})


@silent("prompt_audio_is_encoded")
def prompt_has_an_image_and_no_audio(t):
    prompting(t, PNG)


@silent("prompt_resource_is_whole", revisions=REVISIONS[2:])
def prompt_only_links_to_a_resource(t):
    prompting(t, {"type": "resource_link", "name": "note", **NOTE})


@silent("resource_blob_is_base64")
def resource_is_text(t):
    t.open().call("resources/read", {"uri": NOTE["uri"]}, {"contents": [NOTE | {"text": "?"}]})
