"""The specification's own JSON Schemas, as a second opinion on the shapes."""

import json

import jsonschema

from mcp_trace.protocol.revisions import STATELESS_REVISIONS, TRAITS
from mcp_trace.protocol.wire import messages


class Oracle:
    def __init__(self, shared, revision):
        self.revision = revision = TRAITS[revision].rules_of
        self._document = json.loads((shared / f"spec/schema/{revision}.json").read_text("utf-8"))
        self._holder = "$defs" if "$defs" in self._document else "definitions"
        self.types = self._document[self._holder]
        self._mend_generator_errors()

    def _mend_generator_errors(self):
        if "JSONValue" in self.types:
            self.types["JSONValue"] = {}
        if "ElicitResult" in self.types:
            value = self.types["ElicitResult"]["properties"]["content"]["additionalProperties"]
            value.get("anyOf", [value])[-1]["type"] = ["string", "number", "boolean"]

    def _ref(self, name):
        return {"$ref": f"#/{self._holder}/{name}"}

    def pairs(self):
        """Each kind of message: a name, our shape, and the schema for the same members."""
        requests = messages.requests(self.revision)
        calls = {**requests, **messages.notifications(self.revision)}
        for name, method in self.methods().items():
            is_request = method in requests
            yield method, calls[method], self._call(self.types[name], is_request)
            if is_request:
                answer = name.replace("Request", "Result")
                answer = answer if answer in self.types else "Result"
                shape = messages.results(self.revision)[method]
                yield f"{method} result", shape, self._result(answer)
        if "CreateTaskResult" in self.types:
            yield "task handle", messages.task_handle(), self._result("CreateTaskResult")
        if self.revision in STATELESS_REVISIONS:
            yield "input_required", messages.input_required(), self._result("InputRequiredResult")
            yield "extension", messages.extension_result(), self._result("Result")

    def methods(self):
        """The method of each type that a party may send as a JSON-RPC message."""
        found = {}
        for union in ("ClientRequest", "ServerRequest", "ClientNotification", "ServerNotification"):
            for member in self.types.get(union, {}).get("anyOf", []):
                name = member["$ref"].rpartition("/")[2]
                found[name] = self.types[name]["properties"]["method"]["const"]
        return found

    def _call(self, call, is_request):
        # The generator drops the inherited `_meta` wherever a method spells out its own `params`.
        inherited = self.types["Request" if is_request else "Notification"]["properties"]["params"]
        if self.revision == "2025-11-25":
            inherited = self._ref("RequestParams" if is_request else "NotificationParams")
        return {
            "properties": {"params": {"allOf": [call["properties"]["params"], inherited]}},
            "required": [name for name in call["required"] if name == "params"],
        }

    def _result(self, name):
        return {"properties": {"result": self._ref(name)}, "required": ["result"]}

    def validator(self, schema):
        return jsonschema.Draft202012Validator({**schema, self._holder: self.types})

    def member_names(self):
        names = {name for kind in self.types.values() for name in kind.get("properties", ())}
        return sorted(names)

    def example(self, schema, random, depth=0):
        """A value with most of the members that the schema names, to reach every one of them."""
        if "$ref" in schema:
            return self.example(self.types[schema["$ref"].rpartition("/")[2]], random, depth)
        if "anyOf" in schema:
            return self.example(random.choice(schema["anyOf"]), random, depth)
        if "allOf" in schema:
            parts = [self.example(part, random, depth) for part in reversed(schema["allOf"])]
            return {name: value for part in parts for name, value in part.items()}
        if "const" in schema or "enum" in schema:
            return random.choice(schema.get("enum") or [schema["const"]])
        kind = schema.get("type", "object")
        kind = random.choice(kind) if isinstance(kind, list) else kind
        if kind == "array":
            return [self.example(schema["items"], random, depth + 1)]
        if kind != "object":
            return {"string": "a", "integer": 1, "number": 0.5, "boolean": True, "null": None}[kind]
        members = dict(schema.get("properties", {}))
        if isinstance(schema.get("additionalProperties"), dict):
            members["key"] = schema["additionalProperties"]
        return {
            name: self.example(member, random, depth + 1)
            for name, member in members.items()
            if depth == 0 or name in schema.get("required", ()) or random.random() < 0.8
        }
