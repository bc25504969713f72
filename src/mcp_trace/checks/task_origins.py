"""The old home of `mcp_trace.session.state.task_origins`."""

from mcp_trace.session.state.task_origins import TaskOrigins, is_task_handle, is_wrapped_task

__all__ = ["TASKS_REVISION", "TaskOrigins", "is_task_handle", "is_wrapped_task"]

TASKS_REVISION = "2025-11-25"
