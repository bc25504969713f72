import pytest

from mcp_trace.capture.routing import header_value, param_headers, routing_headers


def marked(name, kind="string"):
    return {"type": kind, "x-mcp-header": name}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("eu west", "eu west"),
        ("", ""),
        (-7, "-7"),
        (42.0, "42"),
        (False, "false"),
        ("é", "=?base64?w6k=?="),
        (" a", "=?base64?IGE=?="),
        ("a\n", "=?base64?YQo=?="),
        ("=?base64?a?=", "=?base64?PT9iYXNlNjQ/YT89?="),
    ],
)
def test_header_value(value, text):
    assert header_value(value) == text


@pytest.mark.parametrize(
    ("method", "name"),
    [("prompts/get", "n"), ("resources/read", "u"), ("tasks/get", "t"), ("tools/list", None)],
)
def test_the_name_comes_from_the_methods_own_member(method, name):
    message = {"method": method, "params": {"name": "n", "uri": "u", "taskId": "t"}}
    assert routing_headers(message).get("Mcp-Name") == name


def test_arguments_that_are_present_become_headers():
    properties = {
        "place": {"properties": {"zone": marked("Zone", "integer")}},
        "unset": marked("Unset", ["string", "null"]),
        "absent": marked("Absent"),
        "x-mcp-header": {"type": "object", "default": {"x-mcp-header": ""}},
    }
    arguments = {"place": {"zone": 0}, "unset": None}
    call = {"method": "tools/call", "params": {"name": "t", "arguments": arguments}}

    assert routing_headers(call, param_headers({"properties": properties})) == {
        "Mcp-Method": "tools/call",
        "Mcp-Name": "t",
        "Mcp-Param-Zone": "0",
    }


@pytest.mark.parametrize(
    ("properties", "reason"),
    [
        ({"a": marked("")}, "is empty"),
        ({"a": marked("A B")}, "not a valid HTTP header name"),
        ({"a": marked("A", "number")}, 'type "number"'),
        ({"a": marked("A", "null")}, "never a string"),
        ({"a": {"x-mcp-header": "A", "anyOf": [{"type": "array"}]}}, 'type "array"'),
        ({"a": marked("A"), "b": marked("a")}, "repeats another"),
        ({"a": {"items": marked("A")}}, "under `items`"),
        ({"a": {"anyOf": [{"properties": {"b": marked("A")}}]}}, "under `anyOf`"),
    ],
)
def test_invalid_annotations(properties, reason):
    with pytest.raises(ValueError, match=reason):
        param_headers({"properties": properties})


@pytest.mark.parametrize(
    "parameter",
    [
        {},
        {"enum": ["eu", "us"]},
        {"anyOf": [{"type": "string"}, {"type": "null"}]},
        {"type": "string", "x-vendor": {"x-mcp-header": "not an annotation"}},
    ],
)
def test_a_tool_is_kept_unless_its_schema_shows_a_fault(parameter):
    schema = {"properties": {"region": parameter | {"x-mcp-header": "Region"}}}
    assert param_headers(schema) == {("region",): "Region"}
