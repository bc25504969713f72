"""The tasks that a 2025-11-25 server may ask the client to run."""

from datetime import UTC, datetime
from typing import Final

from mcp_trace.capture.probe.protocol import Json, Refusal
from mcp_trace.protocol.names import INVALID_PARAMS, TASK_KEY

CAPABILITY: Final[Json] = {
    "list": {},
    "cancel": {},
    "requests": {"sampling": {"createMessage": {}}, "elicitation": {"create": {}}},
}
METHODS: Final = ("tasks/get", "tasks/result", "tasks/cancel", "tasks/list")


class OwnTasks:
    """A task works until the server first asks after it, and has then completed."""

    def __init__(self) -> None:
        self._tasks: dict[str, Json] = {}
        self._results: dict[str, Json] = {}

    def create(self, result: Json) -> Json:
        id, now = f"probe-task-{len(self._tasks) + 1}", _now()
        times = {"createdAt": now, "lastUpdatedAt": now, "ttl": None, "pollInterval": 100}
        self._tasks[id] = {"taskId": id, "status": "working", **times}
        self._results[id] = result | {"_meta": {TASK_KEY: {"taskId": id}}}
        return {"task": dict(self._tasks[id])}

    def answer(self, method: str, params: Json) -> Json:
        if method == "tasks/list":
            if params.get("cursor") is not None:
                raise Refusal(INVALID_PARAMS, "The client gave no such cursor.")
            return {"tasks": [dict(task) for task in self._tasks.values()]}
        task = self._tasks.get(str(params.get("taskId")))
        if task is None:
            raise Refusal(INVALID_PARAMS, "The client has no such task.")
        if task["status"] == "working":
            status = "cancelled" if method == "tasks/cancel" else "completed"
            task |= {"status": status, "lastUpdatedAt": _now()}
        elif method == "tasks/cancel":
            raise Refusal(INVALID_PARAMS, "The task has ended.")
        if method != "tasks/result":
            return dict(task)
        if task["status"] == "cancelled":
            raise Refusal(INVALID_PARAMS, "The task was cancelled.")
        return self._results[task["taskId"]]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
