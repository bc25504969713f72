"""The table of scenarios."""

from typing import Final

from mcp_trace.capture.serve.scenario import Scenario

ORDINARY: Final = Scenario("tools_call", "Answers every request as a sound server does.")
SCENARIOS: Final = {
    scenario.name: scenario
    for scenario in (
        ORDINARY,
        # Each module's `SCENARIOS` follow.
    )
}
