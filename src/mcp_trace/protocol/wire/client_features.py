"""What a server asks of a client, and the answers: sampling, roots and elicitation."""

from mcp_trace.protocol.wire.parts import JULY_2026, NOVEMBER_2025, ROLE, Parts
from mcp_trace.protocol.wire.shapes import (
    BOOLEAN,
    FRACTION,
    INTEGER,
    NUMBER,
    OBJECT,
    STRING,
    STRINGS,
    Array,
    Either,
    Map,
    Members,
    Object,
    Shape,
    Tagged,
    any_of,
    is_array,
    is_object,
    one_of,
)


def sampling_params(parts: Parts) -> Members:
    priorities = ("costPriority?", "speedPriority?", "intelligencePriority?")
    preferences = Object(
        {"hints?": Array(Object({"name?": STRING}))}, dict.fromkeys(priorities, FRACTION)
    )
    choice = Object({"mode?": one_of("auto", "required", "none")})
    return {
        "messages": Array(Object(_sampling_message(parts))),
        "maxTokens": INTEGER,
        "modelPreferences?": preferences,
        "systemPrompt?": STRING,
        "includeContext?": one_of("none", "thisServer", "allServers"),
        "temperature?": NUMBER,
        "stopSequences?": STRINGS,
        "metadata?": OBJECT,
        **parts.since(NOVEMBER_2025, {"tools?": Array(parts.tool()), "toolChoice?": choice}),
    }


def sampling_result(parts: Parts) -> Members:
    return {**_sampling_message(parts), "model": STRING, "stopReason?": STRING}


def _sampling_message(parts: Parts) -> Members:
    if parts.revision < NOVEMBER_2025:
        return {"role": ROLE, "content": Tagged("type", parts.media_blocks())}
    use = Object({"id": STRING, "name": STRING, "input": OBJECT}, parts.meta)
    outcome = Object({"toolUseId": STRING}, parts.tool_outcome(), parts.meta)
    block = Tagged("type", {**parts.media_blocks(), "tool_use": use, "tool_result": outcome})
    content = Either(
        "a content block or an array of them", (is_object, block), (is_array, Array(block))
    )
    return {"role": ROLE, "content": content, **parts.meta}


def roots_result(parts: Parts) -> Members:
    return {"roots": Array(Object({"uri": STRING, "name?": STRING}, parts.meta))}


def elicitation_params(parts: Parts, common: Members) -> Shape:
    schema = Object(
        {"type": one_of("object"), "properties": Map(_form_field(parts)), "required?": STRINGS},
        parts.since(NOVEMBER_2025, {"$schema?": STRING}),
    )
    form = {**common, "message": STRING, "requestedSchema": schema}
    if parts.revision < NOVEMBER_2025:
        return Object(form)
    url = Object(
        common,
        {"mode": one_of("url"), "message": STRING, "url": STRING},
        parts.before(JULY_2026, {"elicitationId": STRING}),
    )
    return Either(
        "an object",
        (_means_url_mode, url),
        (is_object, Object(form, {"mode?": one_of("form")})),
    )


def _means_url_mode(params: object) -> bool:
    if type(params) is not dict:
        return False
    return params.get("mode") == "url" or ("url" in params and "requestedSchema" not in params)


def elicitation_result(parts: Parts) -> Members:
    value = any_of("a string, a number or a boolean", STRING, NUMBER, BOOLEAN)
    if parts.revision >= NOVEMBER_2025:
        value = any_of("a string, a number, a boolean or an array of strings", value, STRINGS)
    return {"action": one_of("accept", "decline", "cancel"), "content?": Map(value)}


def _form_field(parts: Parts) -> Shape:
    labels = {"title?": STRING, "description?": STRING}

    def field(default: Shape, members: Members) -> Shape:
        return Object(labels, members, parts.since(NOVEMBER_2025, {"default?": default}))

    options = Array(Object({"const": STRING, "title": STRING}))
    formats = one_of("email", "uri", "date", "date-time")
    text = field(STRING, {"minLength?": INTEGER, "maxLength?": INTEGER, "format?": formats})
    names = parts.before(NOVEMBER_2025, {"enumNames?": STRINGS})
    choices = {
        "enum": field(STRING, {"enum": STRINGS, **names}),
        **parts.since(NOVEMBER_2025, {"oneOf": field(STRING, {"oneOf": options})}),
    }
    number = field(NUMBER, {"minimum?": NUMBER, "maximum?": NUMBER})
    items = Either(
        "an object with `enum` or `anyOf`",
        ("anyOf", Object({"anyOf": options})),
        ("enum", Object({"type": one_of("string"), "enum": STRINGS})),
    )
    several = field(STRINGS, {"items": items, "minItems?": INTEGER, "maxItems?": INTEGER})
    kinds = {
        "string": Either("an object", *choices.items(), (is_object, text)),
        "number": number,
        "integer": number,
        "boolean": Object(labels, {"default?": BOOLEAN}),
        **parts.since(NOVEMBER_2025, {"array": several}),
    }
    return Tagged("type", kinds)


def input_request(parts: Parts) -> Shape:
    """A request as an `input_required` result holds it."""
    requests = {
        "sampling/createMessage": Object({"params": Object(sampling_params(parts))}),
        "elicitation/create": Object({"params": elicitation_params(parts, {})}),
        "roots/list": Object({"params?": Object(parts.meta)}),
    }
    return Tagged("method", requests)


def input_response(parts: Parts) -> Shape:
    sampled = Object(sampling_result(parts))
    return Either(
        "the result of an elicitation, of sampling or of listing roots",
        ("action", Object(elicitation_result(parts))),
        ("roots", Object(roots_result(parts))),
        (lambda value: type(value) is dict and ("role" in value or "model" in value), sampled),
    )
