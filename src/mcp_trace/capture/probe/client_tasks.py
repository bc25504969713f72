"""The tasks that a server may ask the client to run."""

from datetime import UTC, datetime

from mcp_trace.capture.probe.errors import RpcError
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.names import INVALID_PARAMS, TASK_KEY


class ClientTasks:
    """A task has the status `working` until the server first polls it, and then completes."""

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
                raise RpcError(INVALID_PARAMS, "The client gave no such cursor.")
            return {"tasks": [dict(task) for task in self._tasks.values()]}
        task = self._tasks.get(str(params.get("taskId")))
        if task is None:
            raise RpcError(INVALID_PARAMS, "The client has no such task.")
        if task["status"] == "working":
            status = "cancelled" if method == "tasks/cancel" else "completed"
            task |= {"status": status, "lastUpdatedAt": _now()}
        elif method == "tasks/cancel":
            raise RpcError(INVALID_PARAMS, "The task has ended.")
        if method != "tasks/result":
            return dict(task)
        if task["status"] == "cancelled":
            raise RpcError(INVALID_PARAMS, "The task was cancelled.")
        return self._results[task["taskId"]]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
