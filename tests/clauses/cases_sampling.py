from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.clauses.asking import (
    CALL,
    DONE,
    FILLED,
    NOVEMBER,
    SAMPLE,
    SAMPLED,
    TEXT,
    ask,
    reply,
    variants,
)
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_tasks import CLIENT, task
from tests.traces import ABSENT

METHOD = "sampling/createMessage"
FULL = {"sampling": {"tools": {}, "context": {}}}
TOOLS = {"tools": [{"name": "weather", "inputSchema": {"type": "object"}}]}
USES = [{"type": "tool_use", "id": name, "name": "weather", "input": {}} for name in "ab"]
RESULTS = [{"type": "tool_result", "toolUseId": name, "content": [TEXT]} for name in "ab"]
USED = SAMPLED | {"content": USES, "stopReason": "toolUse"}
CONTEXT = {"includeContext": "thisServer"}


def loop(*following):
    later = [{"role": role, "content": content} for role, content in following]
    return TOOLS | {
        "messages": [*SAMPLE["messages"], {"role": "assistant", "content": USES}, *later]
    }


BALANCED, SHORT = loop(("user", RESULTS[::-1])), loop(("user", RESULTS[0]))


def sample(t, params=None, answer=None, client=FULL):
    ask(t.open(client=client), METHOD, SAMPLE | (params or {}))
    return reply(t, answer) if answer else t


@keeps("sampling_support_is_declared")
@keeps("sampling_support_is_declared", http=True, revisions=["2025-11-25", *STATELESS_REVISIONS])
@keeps("included_context_is_declared")
@keeps("included_context_is_avoided")
@keeps("prompt_message_has_role_and_content")
@keeps("sampled_message_has_role_and_content")
def plain_sampling(t):
    sample(t, {"includeContext": "none"}, SAMPLED, {"sampling": {}})


@breaks("sampling_support_is_declared", also=["sampling_capability_declared"])
def sampled_undeclared(t):
    sample(t, None, SAMPLED, {})


@breaks("sampling_tools_are_declared", also=["tool_use_support_is_declared"])
@breaks("tool_use_support_is_declared", also=["sampling_tools_are_declared"])
def tools_undeclared(t):
    sample(t, TOOLS, USED, {"sampling": {}})


def choice(mode):
    return TOOLS | {"toolChoice": {"mode": mode}}


@keeps("sampling_tools_are_declared")
@keeps("tool_use_support_is_declared")
@keeps("required_tool_is_used")
def tool_is_used(t):
    sample(t, choice("required"), USED)


@silent("sampling_tools_are_declared")
def sampling_without_tools(t):
    sample(t, None, SAMPLED)


@silent("sampling_tools_are_declared", also=["sampling_capability_declared"])
def undeclared_sampling_is_one_fault(t):
    sample(t, TOOLS, None, {})


variants(breaks("included_context_is_declared"), sample, (CONTEXT, None, {"sampling": {}}))
variants(breaks("included_context_is_avoided"), sample, CONTEXT)
variants(keeps("tool_results_stand_alone"), sample, BALANCED)
variants(breaks("tool_results_stand_alone"), sample, loop(("user", [*RESULTS, TEXT])))


@keeps("tool_results_stand_alone")
def lone_result_needs_no_array(t):
    use = {"type": "tool_use", "id": "a", "name": "weather", "input": {}}
    turns = (("user", TEXT), ("assistant", use), ("user", RESULTS[0]))
    sample(t, TOOLS | {"messages": [{"role": role, "content": block} for role, block in turns]})


@silent("tool_results_stand_alone")
def only_a_user_message_is_held_to_results_alone(t):
    sample(t, {"messages": [{"role": "assistant", "content": [*RESULTS, TEXT]}]})


variants(keeps("tool_uses_have_their_results"), sample, BALANCED)
variants(
    breaks("tool_uses_have_their_results"),
    sample,
    SHORT,
    loop(),
    loop(("assistant", RESULTS)),
    loop(("user", TEXT), ("user", RESULTS)),
)


@silent("tool_uses_have_their_results")
def conversation_uses_no_tool(t):
    turns = [{"role": role, "content": TEXT} for role in ("user", "assistant", "user")]
    sample(t, {"messages": turns})


@silent("tool_uses_have_their_results")
def only_the_models_use_of_a_tool_is_owed_a_result(t):
    sample(t, {"messages": [{"role": "user", "content": USES}]})


@breaks("unbalanced_sampling_is_refused", also=["tool_uses_have_their_results"])
def unbalanced_is_served(t):
    sample(t, SHORT, SAMPLED)


def unbalanced_gets(t, code):
    sample(t, SHORT).client_error(code)


for expect, code in ((keeps, -32602), (breaks, -32603), (silent, -1)):
    case = expect("unbalanced_sampling_is_refused", also=["tool_uses_have_their_results"])
    variants(case, unbalanced_gets, code)


@silent("unbalanced_sampling_is_refused")
def balanced_sampling_is_served(t):
    sample(t, loop(("user", RESULTS)), SAMPLED)


@silent(
    "unbalanced_sampling_is_refused",
    also=["tool_uses_have_their_results", "sampling_tools_are_declared"],
)
def client_without_tools_refuses_as_it_likes(t):
    sample(t, SHORT, None, {"sampling": {}}).client_error(-32603)


variants(breaks("required_tool_is_used"), sample, (choice("required"), SAMPLED))
variants(
    silent("required_tool_is_used"),
    sample,
    (choice("required"), SAMPLED | {"stopReason": "maxTokens"}),
)


@silent("required_tool_is_used", also=["sampling_tools_are_declared"])
def client_without_tools_uses_none(t):
    sample(t, choice("required"), SAMPLED, {"sampling": {}})


@silent("required_tool_is_used", revisions=NOVEMBER)
def handle_of_a_task_is_not_the_models_turn(t):
    sample(t, choice("required") | {"task": {}}, {"task": task()}, CLIENT | FULL)


@silent("required_tool_is_used")
def no_tool_was_on_offer(t):
    sample(t, {"toolChoice": {"mode": "required"}}, SAMPLED)


variants(breaks("barred_tool_is_not_used"), sample, (choice("none"), USED))
variants(keeps("barred_tool_is_not_used"), sample, (choice("none"), SAMPLED))


@silent("barred_tool_is_not_used", revisions=STATELESS_REVISIONS)
def choice_of_tools_is_older_than_the_recording(t):
    t.open(client=FULL).call("tools/call", CALL | {"inputResponses": {"s1": USED}}, DONE)


variants(
    breaks("prompt_message_has_role_and_content"),
    sample,
    {"messages": [{"role": "system", "content": TEXT}]},
    {"messages": [{"role": "user"}]},
)
variants(breaks("sampled_message_has_role_and_content"), sample, (None, SAMPLED | {"role": ABSENT}))


@silent("sampled_message_has_role_and_content")
def answer_to_a_question_from_before_the_recording_is_no_sample(t):
    t.call("tools/call", CALL | {"inputResponses": {"who": FILLED}}, DONE)


@breaks("sampled_message_has_role_and_content", says="no `role`")
def answer_is_known_for_a_sample_by_its_question(t):
    sample(t, None, {"content": TEXT})


@silent("prompt_message_has_role_and_content", also=["result_has_its_shape"])
def message_that_is_no_object_is_a_fault_of_shape(t):
    sample(t, {"messages": ["Hello"]})


@silent("included_context_is_avoided", also=["included_context_is_declared"])
def undeclared_context_is_one_fault(t):
    sample(t, CONTEXT, client={"sampling": {}})


@silent(
    "included_context_is_declared",
    http=True,
    revisions=NOVEMBER,
    also=["included_context_is_avoided"],
)
def context_was_declared_before_the_recording(t):
    t.open(client=FULL).start_recording()
    ask(t, METHOD, SAMPLE | CONTEXT)


@silent("sampling_support_is_declared", http=True, revisions=NOVEMBER)
@silent("tool_use_support_is_declared", http=True, revisions=NOVEMBER)
def sampling_was_declared_before_the_recording(t):
    t.open(client=FULL).start_recording()
    reply(ask(t, METHOD, SAMPLE | TOOLS), USED)
