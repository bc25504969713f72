"""A scripted server whose tools work only with the right values."""

import json
import sys
from pathlib import Path

from scripted import Server, error, result

TEXT = {"type": "string"}
ZONE = TEXT | {"description": "A time zone, e.g. 'Europe/Oslo' or 'UTC'."}
# For each tool: its only argument, that argument's schema, and the value that works.
NEEDS = {
    "water_level": ("plant_id", TEXT, "p-7"),
    "get_bed": ("id", TEXT, "bed-42"),
    "list_beds": None,
    "weather": ("unit", {"enum": ["kelvin", "celsius"]}, "celsius"),
    "sunrise": ("zone", ZONE, "Europe/Oslo"),
    "sowing_time": ("crop", TEXT, "leek"),
    "read_file": ("path", TEXT, "plan.txt"),
    "fetch": ("page", TEXT, "never"),
    "delete_bed": ("bed_id", TEXT, "bed-42"),
}
ANSWERS = {
    "list_beds": [{"id": "bed-42", "page": "https://garden.invalid/42"}],
    "get_bed": {"plants": [{"id": "p-7"}]},
}
LISTS = {
    "prompts/list": {"prompts": [{"name": "sow", "arguments": [{"name": "crop"}]}]},
    "resources/list": {"resources": [{"name": "diary", "uri": "garden://page/1"}]},
    "resources/templates/list": {
        "resourceTemplates": [{"name": "pages", "uriTemplate": "garden://page/{number}"}]
    },
}


def definition(name):
    properties = dict([NEEDS[name][:2]]) if NEEDS[name] else {}
    return {
        "name": name,
        "inputSchema": {"type": "object", "properties": properties, "required": [*properties]},
        "annotations": {"readOnlyHint": name != "delete_bed"},
        "_meta": {"ui": {"resourceUri": "ui://garden/map"}} if name == "list_beds" else {},
    }


def call(name, arguments):
    if name not in NEEDS:
        return error(-32602, "No such tool.")
    needs = NEEDS[name]
    given = arguments.get(needs[0], "") if needs else None
    if name == "read_file" and Path(given).is_file():
        given = Path(given).name
    text = json.dumps(ANSWERS.get(name, "Done."))
    return result(content=[{"type": "text", "text": text}], isError=given != (needs and needs[2]))


class Garden(Server):
    def legacy(self, method, params):
        outcome = super().legacy(method, params)
        if method == "initialize":
            declared = ("tools", "prompts", "resources", "completions")
            outcome["result"]["capabilities"] = {name: {} for name in declared}
        return outcome

    def feature(self, method, params):
        if "cursor" in params:
            return error(-32602, "Bad cursor.")
        if method == "tools/list":
            return result(tools=[*map(definition, NEEDS)])
        if method == "tools/call":
            return call(params["name"], params.get("arguments", {}))
        if method == "completion/complete" and params["argument"]["name"] == "crop":
            return result(completion={"values": ["leek"]})
        if method == "resources/read" and not params["uri"].startswith("mcp"):
            return result(contents=[{"uri": params["uri"], "text": "Rain."}])
        return result(**LISTS[method]) if method in LISTS else error(-32602, "No such thing.")


if __name__ == "__main__":
    garden = Garden()
    for line in sys.stdin.buffer:
        if response := garden.answer(json.loads(line)):
            print(json.dumps(response), flush=True)
