"""The capabilities that the probe declares as a client."""

from typing import Any, Final

from mcp_trace.protocol.json_values import Json, as_object, member
from mcp_trace.protocol.names import ELICITATION, ROOTS, SAMPLING
from mcp_trace.protocol.revisions import Traits

CAPABILITY_OF: Final = {SAMPLING: "sampling", ELICITATION: "elicitation", ROOTS: "roots"}

# The probe repeats some calls with these reduced sets, to see whether the server respects them.
NO_CAPABILITIES: Final[Json] = {}
BASIC_CAPABILITIES: Final[Json] = {"sampling": {}, "elicitation": {"form": {}}}
REDUCED_SETS: Final = (NO_CAPABILITIES, BASIC_CAPABILITIES)


def full_capabilities(traits: Traits) -> Json:
    """Everything that a client of this revision can declare."""
    declared: Json = {"roots": {"listChanged": True} if traits.has_handshake else {}}
    if traits.has_core_tasks:
        requests: Json = {"sampling": {"createMessage": {}}, "elicitation": {"create": {}}}
        declared["tasks"] = {"list": {}, "cancel": {}, "requests": requests}
    declared["sampling"] = {"tools": {}, "context": {}} if traits.has_sampling_tools else {}
    if traits.has_elicitation:
        declared["elicitation"] = {"form": {}, "url": {}} if traits.has_url_elicitation else {}
    return declared


def sets_that_forbid(request: Any) -> list[Json]:
    """The reduced sets under which the server may not send this request."""
    if str(member(request, "method")) not in CAPABILITY_OF:
        return []
    params = as_object(member(request, "params"))
    needs_more_than_basics = (
        params.get("mode") == "url"
        or params.get("includeContext") not in (None, "none")
        or params.keys() & {"tools", "toolChoice", "task"}
    )
    return list(REDUCED_SETS) if needs_more_than_basics else [NO_CAPABILITIES]
