from tests.clauses.asking import SAMPLE, SAMPLED, TEXT, ask, reply, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT

METHOD = "sampling/createMessage"
FULL = {"sampling": {"tools": {}, "context": {}}}
TOOLS = {"tools": [{"name": "weather", "inputSchema": {"type": "object"}}]}
USES = [{"type": "tool_use", "id": name, "name": "weather", "input": {}} for name in "ab"]
RESULTS = [{"type": "tool_result", "toolUseId": name, "content": [TEXT]} for name in "ab"]
USED = SAMPLED | {"content": USES, "stopReason": "toolUse"}


def sample(t, params=None, answer=None, client=FULL):
    ask(t.open(client=client), METHOD, SAMPLE | (params or {}))
    return reply(t, answer) if answer else t


def loop(*following):
    later = [{"role": role, "content": content} for role, content in following]
    return TOOLS | {
        "messages": [*SAMPLE["messages"], {"role": "assistant", "content": USES}, *later]
    }


def choice(mode):
    return TOOLS | {"toolChoice": {"mode": mode}}


@keeps("sampling_support_is_declared")
@keeps("sampling_support_is_declared", http=True, revisions=["2025-11-25", "2026-07-28"])
@keeps("included_context_is_declared")
@keeps("included_context_is_avoided")
@keeps("prompt_message_has_role_and_content")
@keeps("sampled_message_has_role_and_content")
def plain_sampling(t):
    sample(t, {"includeContext": "none"}, SAMPLED, {"sampling": {}})


@breaks("sampling_support_is_declared", also=["sampling_capability_declared"])
def served_undeclared(t):
    sample(t, None, SAMPLED, {})


@breaks("sampling_tools_are_declared", also=["tool_use_support_is_declared"])
@breaks("tool_use_support_is_declared", also=["sampling_tools_are_declared"])
def tools_undeclared(t):
    sample(t, TOOLS, USED, {"sampling": {}})


@keeps("sampling_tools_are_declared")
@keeps("tool_use_support_is_declared")
@keeps("required_tool_is_used")
def tool_is_used(t):
    sample(t, choice("required"), USED)


CONTEXT = {"includeContext": "thisServer"}
variants(breaks("included_context_is_declared"), sample, (CONTEXT, None, {"sampling": {}}))
variants(breaks("included_context_is_avoided"), sample, CONTEXT)

BALANCED, SHORT = loop(("user", RESULTS[::-1])), loop(("user", RESULTS[0]))
variants(keeps("tool_results_stand_alone"), sample, BALANCED)
variants(keeps("tool_uses_have_their_results"), sample, BALANCED)
variants(breaks("tool_results_stand_alone"), sample, loop(("user", [*RESULTS, TEXT])))
variants(
    breaks("tool_uses_have_their_results"),
    sample,
    SHORT,
    loop(),
    loop(("assistant", RESULTS)),
    loop(("user", TEXT), ("user", RESULTS)),
)


@breaks("unbalanced_sampling_is_refused", also=["tool_uses_have_their_results"])
def unbalanced_is_served(t):
    sample(t, SHORT, SAMPLED)


def unbalanced_gets(t, code):
    sample(t, SHORT).client_error(code)


for expect, code in ((keeps, -32602), (breaks, -32603), (silent, -1)):
    case = expect("unbalanced_sampling_is_refused", also=["tool_uses_have_their_results"])
    variants(case, unbalanced_gets, code)

variants(breaks("required_tool_is_used"), sample, (choice("required"), SAMPLED))
variants(
    silent("required_tool_is_used"),
    sample,
    (choice("required"), SAMPLED | {"stopReason": "maxTokens"}),
)
variants(breaks("barred_tool_is_not_used"), sample, (choice("none"), USED))
variants(keeps("barred_tool_is_not_used"), sample, (choice("none"), SAMPLED))
variants(
    breaks("prompt_message_has_role_and_content"),
    sample,
    {"messages": [{"role": "system", "content": TEXT}]},
    {"messages": [{"role": "user"}]},
)
variants(breaks("sampled_message_has_role_and_content"), sample, (None, SAMPLED | {"role": ABSENT}))
