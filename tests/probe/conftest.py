import pytest

from tests.servers.launch import server_url  # noqa: F401


@pytest.fixture
def no_pause_for_notifications(monkeypatch):
    """The scripted server sends no notifications, so the probe need not wait for any."""
    monkeypatch.setattr("mcp_trace.capture.probe.steps.notifications._SETTLE_SECONDS", 0)
