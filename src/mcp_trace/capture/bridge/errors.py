"""What can go wrong while relaying. Each message begins with its cause."""


class Failure(Exception):
    """One message could not be relayed. Its request is answered with an internal error."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the server: {what}")


class Disconnected(Failure):
    """The connection could not be made, or broke."""


class Fatal(Exception):
    """The bridge cannot go on."""
