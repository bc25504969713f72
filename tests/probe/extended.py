"""A stateless server with tasks, skills and apps. Its arguments name the faults that it has."""

import hashlib
import json
import sys
import uuid

FAULTS = sys.argv[1:]
PREFIX = "io.modelcontextprotocol/"
TASKS = f"{PREFIX}tasks"
EXTENSIONS = {TASKS: {}, f"{PREFIX}skills": {"directoryRead": True}, f"{PREFIX}ui": {}}
CACHED = {"ttlMs": 0, "cacheScope": "private"}
SKILL, VIEW = "skill://prune/SKILL.md", "ui://map"
TEXT = "---\nname: prune\ndescription: Cut.\n---\n"
DIGEST = hashlib.sha256(b"" if "digest" in FAULTS else TEXT.encode()).hexdigest()
ENTRY = {
    "uri": SKILL,
    "frontmatter": {"name": "prune", "description": "Cut."},
    "resources": [{"uri": SKILL, "digest": f"sha256:{DIGEST}", "size": len(TEXT)}],
}
VIEW_TYPE = "text/html" if "view-type" in FAULTS else "text/html;profile=mcp-app"
FILES = {SKILL: ("text/markdown", TEXT), VIEW: (VIEW_TYPE, "<!DOCTYPE html><title>Map</title>")}
DONE = {"content": [{"type": "text", "text": "Done."}]}
TIMES = dict.fromkeys(("createdAt", "lastUpdatedAt"), "2026-08-03T09:00:00Z")
tasks = {}


class Refusal(Exception):
    pass


def tools(extensions):
    view = {"_meta": {"ui": {"resourceUri": VIEW}}} if f"{PREFIX}ui" in extensions else {}
    schema = {"inputSchema": {"type": "object"}}
    survey = {"name": "survey", "annotations": {"readOnlyHint": True}}
    return [survey | schema | view, {"name": "uproot"} | schema | view]


def task(task_id):
    return {"taskId": task_id, "ttlMs": None, "pollIntervalMs": 1} | TIMES | tasks[task_id]


def about_task(method, params, extensions):
    if TASKS not in extensions and "undeclared" not in FAULTS:
        raise Refusal(-32021, {"requiredCapabilities": {"extensions": {TASKS: {}}}})
    if params.get("taskId") not in tasks:
        raise Refusal(-32602)
    if method == "tasks/get":
        return task(params["taskId"])
    ended = {"status": "completed", "result": DONE}
    tasks[params["taskId"]] = ended if method == "tasks/update" else {"status": "cancelled"}
    return {}


def call(params, extensions):
    if params.get("name") != "survey":
        raise Refusal(-32602)
    if TASKS not in extensions:
        return DONE
    task_id = str(uuid.uuid4())
    asked = {"folders": {"method": "roots/list"}}
    tasks[task_id] = {"status": "input_required", "inputRequests": asked}
    return {"resultType": "task"} | task(task_id)


def about_uri(method, uri):
    if method == "skills/get" and uri == SKILL:
        return {"skill": ENTRY} | CACHED
    if method == "resources/directory/read" and uri == "skill://prune":
        return {"resources": [{"uri": SKILL, "name": "prune"}]}
    if method == "resources/read" and uri in FILES:
        kind, text = FILES[uri]
        return {"contents": [{"uri": uri, "mimeType": kind, "text": text}]} | CACHED
    raise Refusal(-32602)


def serve(method, params):
    extensions = (
        params.get("_meta", {}).get(f"{PREFIX}clientCapabilities", {}).get("extensions", {})
    )
    offer = {"tools": {}, "resources": {}, "extensions": EXTENSIONS}
    fixed = {
        "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": offer},
        "tools/list": {"tools": tools(extensions)},
        "resources/list": {"resources": []},
        "resources/templates/list": {"resourceTemplates": []},
        "skills/list": {"skills": [ENTRY]},
    }
    if method in fixed:
        return fixed[method] | CACHED
    if method == "tools/call":
        return call(params, extensions)
    if method.startswith("tasks/"):
        return about_task(method, params, extensions)
    if "uri" in params:
        return about_uri(method, params["uri"])
    raise Refusal(-32601)


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        try:
            result = serve(request["method"], request.get("params", {}))
            reply = {"result": {"resultType": "complete"} | result}
        except Refusal as refusal:
            code, *data = refusal.args
            reply = {"error": {"code": code, "message": "Refused", "data": next(iter(data), {})}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
