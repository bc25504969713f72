import pytest

from mcp_trace.trace.errors import TraceError
from mcp_trace.trace.limits import Limits
from mcp_trace.trace.reader import read_events


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes text or bytes to a file, and gives its path."""
    folder = tmp_path_factory.mktemp("traces")

    def save(content, name="a trace é.jsonl"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(folder / name)

    return save


@pytest.fixture(scope="session")
def read(save):
    def read(content, strict=False, **limits):
        return list(read_events(save(content), Limits(**limits), strict=strict))

    return read


@pytest.fixture(scope="session")
def refusal(save):
    """Reads a file that must be refused, and gives the error and the events before it."""

    def refusal(content, strict=False, **limits):
        events = []
        with pytest.raises(TraceError) as caught:
            events.extend(read_events(save(content), Limits(**limits), strict=strict))
        return caught.value, events

    return refusal
