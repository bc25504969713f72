"""Values against schemas: right where it can be told, and silent and bounded where it cannot."""

import socket

import pytest

from mcp_trace.checks.verdicts import quote
from mcp_trace.protocol.schemas.fit import fitter

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
LOOK_AHEAD = {"type": "string", "pattern": r"^(?!\.)\w+$"}
TREE = {"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}}


def verdict(schema, value, revision="2025-11-25"):
    compiled = fitter(schema, revision)
    answer = compiled and compiled.check(value)
    return answer if answer in (True, None) else (answer.path, answer.words(quote))


def chain(length, branches, keyword="allOf", **beside):
    links = {
        str(n): {keyword: [{"$ref": f"#/$defs/{n + 1}"}] * branches, **beside}
        for n in range(length)
    }
    return {"$ref": "#/$defs/0", "$defs": {**links, str(length): {"type": "object"}}}


def nested(depth, wrap, value):
    for _ in range(depth):
        value = wrap(value)
    return value


def pet(kind, **properties):
    return {"type": "object", "properties": {"kind": {"const": kind}, **properties}}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"format": "email"}, "no address"),
        (DRAFT_7 | {"format": "date", "contentEncoding": "base64"}, "?"),
        ({"type": "integer", "maximum": 10**30}, 10**30),
        ({"multipleOf": 0.01}, 19.99),
        ({"maxLength": 1, "const": "\ud83d"}, "\ud83d"),
        ({"required": ["\ud83d"]}, {"\ud83d": 1}),
        (LOOK_AHEAD, "a"),
        (TREE, nested(60, lambda kid: {"kids": [kid, {}]}, {})),
        ({"$defs": {"a/b c": {}}, "$ref": "#/$defs/a~1b%20c"}, 1),
        ({"items": {"pattern": "^[a-z]+$"}}, ["word"] * 20_000),
    ],
)
def test_values_that_fit(schema, value):
    assert verdict(schema, value) is True


@pytest.mark.parametrize(
    ("schema", "value", "path", "words"),
    [
        ({"maximum": 10**30}, 10**30 + 1, (), f"is {10**30 + 1}, not at most {10**30}"),
        (pet("a") | {"additionalProperties": False}, {"x": 1}, ("x",), "is not allowed"),
        ({"additionalProperties": False}, {"\ud83d": 1}, ("\ud83d",), "is not allowed"),
        ({"additionalProperties": {"type": "null"}}, {"07": 1}, ("07",), "is 1, not null"),
        (LOOK_AHEAD, 1, (), "is 1, not a string"),
        ({"pattern": "^(a+)+$"}, "a" * 40 + "!", (), 'not a match for "^(a+)+$"'),
        (TREE, {"kids": [{}, {"kids": 1}]}, ("kids", 1, "kids"), "is 1, not an array"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, 1, (), "is 1, not a string or null"),
        ({"anyOf": [TREE, {"type": "null"}]}, {"kids": 1}, ("kids",), "is 1, not an array"),
        (
            {"oneOf": [pet("cat"), pet("dog", age={"minimum": 0})]},
            {"kind": "dog", "age": -1},
            ("age",),
            "is -1, not at least 0",
        ),
    ],
)
def test_values_that_do_not_fit(schema, value, path, words):
    found_at, said = verdict(schema, value)
    assert found_at == path
    assert said.endswith(words)


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"$ref": "#"}, 1),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"anyOf": [{"$ref": "#"}]}}}, 1),
        (chain(60, 2, "anyOf"), 1),
        (chain(60, 1, unevaluatedProperties=False), {}),
        (chain(5000, 1), 1),
        (nested(60, lambda s: {"allOf": [s], "unevaluatedProperties": False}, {}), {}),
        ({"anyOf": [{"items": {"$ref": "#"}, "minItems": 2}] * 2}, nested(60, lambda v: [v], [])),
        ({"pattern": "(a{1,30}){1,30}b"}, "a" * 1_000_000),
        ({"not": LOOK_AHEAD}, "."),
        ({"$dynamicAnchor": "a", "$dynamicRef": "#a"}, 1),
        ({"type": "number"}, float("nan")),
        ({"type": "int"}, 1),
        ({"$schema": "https://schemas.example/dialect", "type": "null"}, 1),
        (nested(2000, lambda s: {"not": s}, {}), 1),
    ],
    ids=lambda _: "",
)
def test_what_is_too_costly_or_unknown_is_not_judged(schema, value):
    assert verdict(schema, value) is None


def test_without_a_default_dialect_any_likely_reading_will_do():
    beside_a_reference = {"$ref": "#/definitions/any", "type": "null", "definitions": {"any": {}}}
    assert verdict(beside_a_reference, 1, "2025-06-18") is True
    assert verdict(beside_a_reference, 1) == ((), "is 1, not null")
    assert verdict({"const": 2}, 1, "2025-06-18") == ((), "is 1, not 2")


@pytest.mark.parametrize(
    "place",
    [
        lambda url: {"$ref": url},
        lambda url: {"$defs": {"unused": {"$ref": url}}},
        lambda url: {"$id": url + "/../own.json", "$ref": "null.json"},
        lambda url: {"$schema": url},
        lambda url: {"$defs": {"inner": {"$id": "urn:inner", "$schema": url}}},
    ],
)
def test_no_reference_reaches_the_disk_or_the_network(tmp_path, place):
    (path := tmp_path / "null.json").write_text('{"type": "null"}')
    assert verdict(place(path.as_uri()), 1) in (None, True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/null.json"
        assert verdict(place(url), 1) in (None, True)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_misfit_too_costly_to_explain_is_still_a_misfit():
    path, words = verdict({"anyOf": [{"type": "null"}] * 400}, [{"a": 1}] * 20_000)
    assert (path, words) == ((), "is too large to tell which member is at fault")


def test_a_misfit_in_a_long_result_is_found():
    row = {"properties": {key: {"anyOf": [{"type": "string"}, {"type": "null"}]} for key in "abc"}}
    rows = [dict.fromkeys("abc")] * 3000 + [{"b": 1}]
    assert verdict({"items": row}, rows) == ((3000, "b"), "is 1, not a string or null")
