"""Tells who sent a JSON-RPC message, where the recording does not say."""

from collections.abc import Hashable
from typing import Any, Final

from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import CANCELLED, PROGRESS, VERSION_KEY
from mcp_trace.trace.events import TO_CLIENT, TO_SERVER, Direction
from mcp_trace.trace.formats.common import objects_in, opposite

_ONLY_CLIENTS_SEND: Final = frozenset(
    {
        *("initialize", "server/discover", "subscriptions/listen", "logging/setLevel"),
        *("tools/list", "tools/call", "prompts/list", "prompts/get", "completion/complete"),
        *("resources/list", "resources/templates/list", "resources/read"),
        *("resources/subscribe", "resources/unsubscribe"),
        *("notifications/initialized", "notifications/roots/list_changed"),
    }
)
_ONLY_SERVERS_SEND: Final = frozenset(
    {
        *("sampling/createMessage", "roots/list", "elicitation/create", "notifications/message"),
        *("notifications/tools/list_changed", "notifications/prompts/list_changed"),
        *("notifications/resources/list_changed", "notifications/resources/updated"),
        *("notifications/elicitation/complete", "notifications/subscriptions/acknowledged"),
    }
)
_CLIENT_RESULT_MEMBERS: Final = frozenset({"roots", "action", "model", "role"})
_SERVER_RESULT_MEMBERS: Final = frozenset(
    {
        *("serverInfo", "supportedVersions", "tools", "prompts", "messages", "completion"),
        *("resources", "resourceTemplates", "contents", "structuredContent", "isError"),
    }
)
_DIRECTIONS: Final[tuple[Direction, ...]] = (TO_SERVER, TO_CLIENT)


class Senders:
    """Follows a session, and gives each message's direction, or None if it could be either."""

    def __init__(self) -> None:
        # By sender: each unanswered request's id, with its progress token.
        self._open: dict[Direction | None, dict[Hashable, Hashable]] = {
            TO_SERVER: {},
            TO_CLIENT: {},
            None: {},
        }
        self._tokens: dict[Direction | None, set[Hashable]] = {side: set() for side in self._open}
        self._tasks: dict[Direction | None, set[Hashable]] = {side: set() for side in self._open}
        self._last_client_id: int | None = None
        self._highest_other_id = 0
        self.missed_a_request = False

    def direction_of(self, payload: Any) -> Direction | None:
        found = {self._follow(message) for message in objects_in(payload)} - {None}
        return found.pop() if len(found) == 1 else None

    def _follow(self, message: dict[str, Any]) -> Direction | None:
        method, key = message.get("method"), id_key(message.get("id"))
        if "method" not in message:
            return self._of_response(message, key)
        direction = self._of_method(message, method) if isinstance(method, str) else None
        if key is not None:
            direction = direction or self._by_numbering(message["id"])
            self._note_request(message, key, direction)
        return direction

    def _of_method(self, message: dict[str, Any], method: str) -> Direction | None:
        params = message.get("params")
        if method in _ONLY_SERVERS_SEND:
            return TO_CLIENT
        if method in _ONLY_CLIENTS_SEND or member(params, "_meta", VERSION_KEY) is not None:
            return TO_SERVER
        if method == CANCELLED:
            return _only_party_with(self._open, id_key(member(params, "requestId")))
        if method == PROGRESS:
            requester = _only_party_with(self._tokens, id_key(member(params, "progressToken")))
            return requester and opposite(requester)
        task_runner = _only_party_with(self._tasks, id_key(member(params, "taskId")))
        if method.startswith("tasks/"):
            return task_runner and opposite(task_runner)
        return task_runner if method == "notifications/tasks/status" else None

    def _by_numbering(self, request_id: Any) -> Direction | None:
        """An id is the client's if it continues the client's count and not the server's."""
        follows = type(request_id) is int and request_id - 1 == self._last_client_id
        return TO_SERVER if follows and request_id > self._highest_other_id + 1 else None

    def _note_request(
        self, message: dict[str, Any], key: Hashable, sender: Direction | None
    ) -> None:
        token = id_key(member(message, "params", "_meta", "progressToken"))
        self._open[sender][key] = token
        if token is not None:
            self._tokens[sender].add(token)
        if type(message["id"]) is int and sender == TO_SERVER:
            self._last_client_id = message["id"]
        elif type(message["id"]) is int:
            self._highest_other_id = max(self._highest_other_id, message["id"])

    def _of_response(self, message: dict[str, Any], key: Hashable) -> Direction | None:
        requester = _only_party_with(self._open, key)
        by_result = _by_result(message.get("result"))
        direction = opposite(requester) if requester else by_result
        if requester and by_result == requester:
            # The id says one party and the result the other: a request may be missing.
            direction = None
        if direction is None:
            # Of several requests with this id, we cannot tell which was answered.
            if not any(key in self._open[side] for side in _DIRECTIONS):
                self._open[None].pop(key, None)
            return None
        waiting = self._open[opposite(direction)]
        self.missed_a_request |= not waiting
        if (token := waiting.pop(key, None)) is not None:
            self._tokens[opposite(direction)].discard(token)
        if (task := id_key(member(message, "result", "task", "taskId"))) is not None:
            self._tasks[direction].add(task)
        return direction


def is_mcp_message(payload: Any) -> bool:
    """Whether a message has a method that only this protocol uses."""
    methods = [item.get("method") for item in objects_in(payload)]
    if "initialize" in methods:
        # The Language Server Protocol has one too.
        return member(payload, "params", "protocolVersion") is not None
    return any(isinstance(method, str) and method in _ONLY_CLIENTS_SEND for method in methods)


def _only_party_with(keys_by_party: dict[Direction | None, Any], key: Hashable) -> Direction | None:
    parties = [side for side, keys in keys_by_party.items() if key in keys]
    return parties[0] if len(parties) == 1 else None


def _by_result(result: Any) -> Direction | None:
    if not isinstance(result, dict):
        return None
    of_client = not _CLIENT_RESULT_MEMBERS.isdisjoint(result)
    of_server = not _SERVER_RESULT_MEMBERS.isdisjoint(result)
    if of_client:
        return None if of_server else TO_SERVER
    is_tool_result = isinstance(result.get("content"), list)
    return TO_CLIENT if of_server or is_tool_result else None
