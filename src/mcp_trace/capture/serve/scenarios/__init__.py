"""The table of scenarios."""

from typing import Final

from mcp_trace.capture.serve.auth import scenarios as auth
from mcp_trace.capture.serve.scenario import Scenario
from mcp_trace.capture.serve.scenarios import headers, inputs, results, sessions

ORDINARY: Final = Scenario("tools_call", "Answers every request as a sound server does.")
SCENARIOS: Final = {
    scenario.name: scenario
    for scenario in (
        ORDINARY,
        *sessions.SCENARIOS,
        *results.SCENARIOS,
        *inputs.SCENARIOS,
        *headers.SCENARIOS,
        *auth.SCENARIOS,
    )
}
