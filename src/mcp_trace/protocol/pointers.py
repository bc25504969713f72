"""Writes and reads JSON pointers, as RFC 6901 defines them."""


def pointer(*steps: str | int) -> str:
    return "".join("/" + escape_step(str(step)) for step in steps)


def steps_of(pointer: str) -> list[str]:
    return [unescape_step(step) for step in pointer.split("/")[1:]]


def escape_step(step: str) -> str:
    return step.replace("~", "~0").replace("/", "~1")


def unescape_step(step: str) -> str:
    return step.replace("~1", "/").replace("~0", "~")
