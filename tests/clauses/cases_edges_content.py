"""Traces on either side of the guards in the checks on content blocks and capabilities."""

from mcp_trace.revisions import REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_capabilities import CALLER, COMPLETE
from tests.clauses.cases_content import NOTE, PNG, embedding, reading, returning, sampling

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


@silent("tools_capability_declared", also=CALLER)
def undeclared_call_is_refused_with_a_tool_error(t):
    t.open(server={}).call("tools/call", {"name": "add"}, {"content": [], "isError": True})


@breaks("client_calls_declared_capability", revisions=REVISIONS[1:])
def completion_is_asked_of_a_server_without_it(t):
    t.open(server={"prompts": {}}).request("completion/complete", COMPLETE).error(-32601)


@keeps("client_calls_declared_capability")
def declared_tools_are_listed(t):
    t.open().call("tools/list", result={"tools": []})
