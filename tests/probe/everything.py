"""The tools of server-everything that neither fetch a URL nor print the environment."""

_CALLS = (
    "echo",
    "get-sum",
    "get-tiny-image",
    'get-annotated-message={"messageType": "error", "includeImage": true}',
    "get-resource-links",
    "get-resource-reference",
    'get-resource-reference={"resourceType": "Blob"}',
    "get-structured-content",
    "get-roots-list",
    "toggle-simulated-logging",
    "toggle-subscriber-updates",
    'trigger-long-running-operation={"duration": 0.6, "steps": 3}',
    "trigger-sampling-request",
    "trigger-sampling-request-async",
    "trigger-elicitation-request",
    "trigger-elicitation-request-async",
    "trigger-url-elicitation",
    'trigger-url-elicitation={"url": "https://example.invalid/", "errorPath": true}',
    'simulate-research-query={"topic": "python", "ambiguous": true}',
)
HARMLESS_CALLS = [f"--call={call}" for call in _CALLS]
