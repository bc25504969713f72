"""The probe in front of FastMCP's proxy, and `record` behind it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sample_runs import json_report

FASTMCP = Path(__file__).parents[2] / ".tools/hooks/python-1/bin/python"
UPSTREAM = """
import json, sys

def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

for message in map(json.loads, sys.stdin):
    method, params = message.get("method"), message.get("params", {})
    results = {
        "initialize": {
            "protocolVersion": params.get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "upstream", "version": "1"},
        },
        "ping": {},
        "tools/list": {"tools": [{"name": "work", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "done"}]},
    }
    if (token := params.get("_meta", {}).get("progressToken")) is not None:
        send(method="notifications/progress", params={"progressToken": token, "progress": 1})
    if method in results:
        send(id=message["id"], result=results[method])
    elif "id" in message:
        send(id=message["id"], error={"code": -32601, "message": "Unknown"})
"""
GATEWAY = """
import sys
from fastmcp import FastMCP
from fastmcp.client.transports import StdioTransport
from fastmcp.server.proxy import ProxyClient

async def drop(progress, total, message):
    pass

client = ProxyClient(StdioTransport(sys.argv[1], sys.argv[2:]), progress_handler=drop)
FastMCP.as_proxy(client, name="gateway").run(show_banner=False)
"""


@pytest.mark.slow
@pytest.mark.skipif(not FASTMCP.exists(), reason="needs FastMCP in .tools/hooks/python-1")
def test_a_proxy_that_drops_progress_is_caught(tmp_path):
    ours = [sys.executable, "-m", "mcp_trace"]
    upstream = [*ours, "record", "-o", f"{tmp_path}/", "--", sys.executable, "-c", UPSTREAM]
    probe = [*ours, "probe", "-o", tmp_path / "front.jsonl", "--revision", "2025-11-25"]
    probe += ["--call", "work={}", "--", FASTMCP, "-c", GATEWAY, *upstream]
    done = subprocess.run(probe, capture_output=True, text=True, timeout=120, cwd=tmp_path)
    report = json_report("validate", tmp_path)
    drops = [f for f in report["findings"] if f["clauses"][0].startswith("FWD")]
    assert [(f["clauses"], f["subject"]["name"]) for f in drops] == [(["FWD-501"], "work")], done
    place = drops[0]["occurrences"][0]
    event = json.loads(Path(place["trace"]).read_text().splitlines()[place["line"] - 1])
    assert event["payload"]["method"] == "notifications/progress"
