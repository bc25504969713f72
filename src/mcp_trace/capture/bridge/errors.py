"""What can go wrong while relaying. Each message begins with its cause."""

from typing import Final

MAX_RELAYED_BYTES: Final = 64 * 1024 * 1024


class Failure(Exception):
    """One message could not be relayed. Its request is answered with an internal error."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the server: {what}")


class Disconnected(Failure):
    """The connection could not be made, or broke."""


class TooLong(Failure):
    def __init__(self) -> None:
        super().__init__(f"sent a message of more than {MAX_RELAYED_BYTES >> 20} MiB")


class Fatal(Exception):
    """The bridge cannot go on."""
