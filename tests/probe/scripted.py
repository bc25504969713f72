"""A small, sound server with no SDK, to which a test adds quirks.

usage: scripted.py [QUIRK...]
"""

import atexit
import json
import os
import sys
import time
from pathlib import Path

REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
MODERN = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
INFO = {"name": "scripted", "version": "1"}
CAPABILITIES = {"tools": {}}


def tool(name, read_only=True, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": read_only}}


PAGES = {
    None: {
        "tools": [tool("look", word={"type": "string"}), tool("erase", False)],
        "nextCursor": "2",
    },
    "2": {"tools": [tool("environment")]},
}


class Server:
    def __init__(self, *quirks):
        self.quirks = {name: value for name, _, value in (q.partition("=") for q in quirks)}

    def answer(self, message):
        """The response, or None."""
        if isinstance(message, list):
            return [self.answer(item) for item in message]
        method, params = message.get("method"), message.get("params", {})
        subject = params.get("name", method)
        if self.quirks.get("die-at") == subject:
            print(os.environ.get("PROBE_TEST_KEY", ""), file=sys.stderr)
            sys.exit("Traceback: the database is gone\n::error::\x1b[31m")
        if self.quirks.get("block-at") == subject:
            time.sleep(60)
        if method is None or "id" not in message or self.quirks.get("ignore") == subject:
            return None
        if "both" in self.quirks:  # the first request chooses the era
            del self.quirks["both"]
            self.quirks |= {"modern": ""} if method == "server/discover" else {}
        outcome = (
            self.modern(method, params) if "modern" in self.quirks else self.legacy(method, params)
        )
        id = str(message["id"]) if "text-ids" in self.quirks else message["id"]
        return {"jsonrpc": "2.0", "id": id, **outcome}

    def legacy(self, method, params):
        if method == "initialize":
            asked = params["protocolVersion"]
            known = asked in REVISIONS or "echo-version" in self.quirks
            version = self.quirks.get("only") or (asked if known else REVISIONS[0])
            declared = CAPABILITIES | ({"resources": {}} if "template" in self.quirks else {})
            return result(protocolVersion=version, capabilities=declared, serverInfo=INFO)
        return result() if method == "ping" else self.feature(method, params)

    def modern(self, method, params):
        meta = params.get("_meta", {})
        supported = (self.quirks["modern"] or MODERN).split(",")
        if not {VERSION_KEY, "io.modelcontextprotocol/clientCapabilities"} <= meta.keys():
            return error(-32602, f"This server speaks {MODERN}, which needs _meta.")
        if "needs-name" in self.quirks and "io.modelcontextprotocol/clientInfo" not in meta:
            return error(-32602, "Who is there?")
        if meta[VERSION_KEY] not in supported and "any-version" not in self.quirks:
            data = {"supported": supported, "requested": meta[VERSION_KEY]}
            return error(-32022, "Unsupported version.", data=data)
        if method == "server/discover":
            outcome = result(supportedVersions=supported, capabilities=CAPABILITIES)
        else:
            outcome = self.feature(method, params)
        if "result" in outcome:
            outcome["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
            outcome["result"]["_meta"] = {"io.modelcontextprotocol/serverInfo": INFO}
        return outcome

    def feature(self, method, params):
        if "template" in self.quirks and method.startswith("resources/"):
            return self.resources(method, params)
        if method == "tools/list":
            cursor = params.get("cursor")
            if "endless" in self.quirks:
                return result(tools=[], nextCursor=f"{cursor}+")
            return result(**PAGES[cursor]) if cursor in PAGES else error(-32602, "Bad cursor.")
        if method == "tools/call":
            if "locked" in self.quirks:
                return error(-32603, "The database is locked.")
            if log := self.quirks.get("log"):
                with open(log, "a") as file:
                    print("call", os.getpid(), file=file)
            if not params["name"].islower():
                return error(-32602, "No such tool.")
            if params["name"] == "look" and "word" not in params.get("arguments", {}):
                return result(content=[{"type": "text", "text": "No word."}], isError=True)
            seen = {name: os.environ[name] for name in os.environ if name.startswith("PROBE_TEST")}
            text = self.quirks.get("say") or json.dumps(seen)
            return result(content=[{"type": "text", "text": text}])
        return result() if "catch-all" in self.quirks else error(-32601, "No such method.")

    def resources(self, method, params):
        if "cursor" in params:
            return error(-32602, "Bad cursor.")
        if method == "resources/templates/list":
            return result(resourceTemplates=[{"name": "t", "uriTemplate": self.quirks["template"]}])
        return result(resources=[]) if method == "resources/list" else error(-32002, "Not found.")


def result(**members):
    return {"result": members}


def error(code, message, **members):
    return {"error": {"code": code, "message": message, **members}}


def hold_lock(server):
    """Each of these quirks names a lock file, and says what a second process does about it."""
    if log := server.quirks.get("log"):
        with open(log, "a") as file:
            print("start", file=file)
    for quirk in ("lock-exits", "lock-waits", "lock-prints", "lock-fails"):
        while path := server.quirks.get(quirk):
            try:
                Path(path).touch(exist_ok=False)
                return atexit.register(os.remove, path)
            except FileExistsError:
                if quirk == "lock-exits":
                    sys.exit("Another instance is running.")
                if quirk == "lock-prints":
                    print("Another instance is running.")
                if quirk == "lock-fails":
                    server.quirks["locked"] = ""
                if quirk != "lock-waits":
                    break
                time.sleep(0.02)
    return None


def main():
    server = Server(*sys.argv[1:])
    hold_lock(server)
    time.sleep(float(server.quirks.get("start-in", 0)))
    if "crash" in server.quirks:
        sys.exit("ModuleNotFoundError: no module named 'weather'")
    for line in sys.stdin:
        while "flood" in server.quirks:
            print("x" * 100_000)
        if "junk" in server.quirks:
            print("Listening...")
        if (response := server.answer(json.loads(line))) is not None:
            print(json.dumps(response), flush=True)


if __name__ == "__main__":
    main()
