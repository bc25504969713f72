"""Hands each message of the client to the scenario, or answers it as a sound server would."""

import asyncio

from mcp_trace.capture.serve import ordinary
from mcp_trace.capture.serve.calls import Call, Reply, Session, Stage
from mcp_trace.capture.serve.scenario import Scenario
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import Json, as_object, member
from mcp_trace.protocol.names import CANCELLED, INVALID_REQUEST, UNSUPPORTED_VERSION, VERSION_KEY
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, TRAITS


class Server:
    """It serves what it can, even of a faulty request, so that the client goes on to show more.

    On a revision without a handshake it also accepts `initialize`, as a server of both eras does.
    """

    def __init__(self, scenario: Scenario, stage: Stage) -> None:
        self._scenario = scenario
        self._tasks: set[asyncio.Task[None]] = set()
        self.stage = stage

    def receive(self, message: Json, session: Session, reply: Reply) -> asyncio.Task[None] | None:
        """Returns the work on a request. Any other message is dealt with at once."""
        if is_request(message):
            task = asyncio.create_task(self._serve(message, session, reply))
            key = id_key(message["id"])
            if message["method"] != "initialize":  # which cannot be cancelled
                session.working[key] = task
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            task.add_done_callback(lambda _: session.working.pop(key, None))
            return task
        if message.get("method") == CANCELLED:
            if work := session.working.get(id_key(member(message, "params", "requestId"))):
                work.cancel()
        elif (asked := session.asked.get(id_key(message.get("id")))) and not asked.done():
            asked.set_result(message)
        return None

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _serve(self, message: Json, session: Session, reply: Reply) -> None:
        offered = self.stage.revision
        declared = member(message, "params", "_meta", VERSION_KEY)
        if message["method"] == "initialize":
            self._shake_hands(as_object(message.get("params")), session)
        is_stateless = not TRAITS[offered].has_handshake and (declared or not session.revision)
        revision = offered if is_stateless else session.revision or offered
        call = Call(message, revision, session, self.stage, reply)
        if is_stateless and declared not in (None, offered):
            versions = {"supported": [offered], "requested": declared}
            call.refuse(UNSUPPORTED_VERSION, "Unsupported protocol version", versions, status=400)
        elif not (is_stateless or session.revision) and (declared or call.method != "ping"):
            call.refuse(INVALID_REQUEST, "Send initialize first", status=400)
        else:
            await self._dispatch(call)

    async def _dispatch(self, call: Call) -> None:
        self.stage.spoken.add(call.revision)
        handlers = self._scenario.handlers
        handler = handlers.get(call.method) if call.revision in self._scenario.revisions else None
        if handler or not (handlers or self._scenario.set_up):
            self.stage.was_provoked = True
        await (handler or ordinary.answer)(call)

    def _shake_hands(self, params: Json, session: Session) -> None:
        known = [date for date in HANDSHAKE_REVISIONS if date <= self.stage.revision]
        wanted = params.get("protocolVersion")
        session.revision = wanted if wanted in known else known[-1]
        session.capabilities = as_object(params.get("capabilities"))


def is_request(message: Json) -> bool:
    method = message.get("method")
    return isinstance(method, str) and "id" in message and not method.startswith("notifications/")
