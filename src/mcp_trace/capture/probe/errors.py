"""The ways in which a request, a session or a whole probe can end early."""

from collections.abc import Callable


class ProbeError(Exception):
    """The probe cannot do what the user asked. The message says why, and holds no secret."""


class NeverListened(ProbeError):
    """The command did not open the URL's port. `output` gives the last lines that it printed."""

    def __init__(self, why: str, output: Callable[[], list[str]]) -> None:
        super().__init__(why)
        self.output = output


class StopProbe(Exception):
    """The probe ends here, and what it has recorded is still judged. The message says why."""

    def __init__(self, why: str, remedy: str = "", *, is_users_limit: bool = False) -> None:
        super().__init__(why)
        self.remedy = remedy
        self.is_users_limit = is_users_limit


class SessionLost(Exception):
    """The server hung or went away. The message says how, such as "exited with status 1"."""


class RpcError(Exception):
    """The probe answers the server's request with this JSON-RPC error."""

    def __init__(self, code: int, message: str) -> None:
        self.error = {"code": code, "message": message}
