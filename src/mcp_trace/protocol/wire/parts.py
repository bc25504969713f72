"""The objects that several messages share."""

from typing import Final

from mcp_trace.protocol.names import LOG_LEVELS
from mcp_trace.protocol.revisions import TRAITS
from mcp_trace.protocol.wire.shapes import (
    ANYTHING,
    BOOLEAN,
    FRACTION,
    INTEGER,
    NULL,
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
    one_of,
)

MARCH_2025: Final = "2025-03-26"
JUNE_2025: Final = "2025-06-18"
NOVEMBER_2025: Final = "2025-11-25"
JULY_2026: Final = "2026-07-28"

ROLE: Final = one_of("user", "assistant")
LOG_LEVEL: Final = one_of(*LOG_LEVELS)
TASK: Final[Members] = {
    "taskId": STRING,
    "status": one_of("working", "input_required", "completed", "failed", "cancelled"),
    "statusMessage?": STRING,
    "createdAt": STRING,
    "lastUpdatedAt": STRING,
    "ttl": any_of("an integer or null", INTEGER, NULL),
    "pollInterval?": INTEGER,
}
_ICON: Final = Object(
    {"src": STRING, "mimeType?": STRING, "sizes?": STRINGS, "theme?": one_of("light", "dark")}
)
_HINTS: Final = ("readOnlyHint?", "destructiveHint?", "idempotentHint?", "openWorldHint?")
_LIST_CHANGED: Final[Members] = {"listChanged?": BOOLEAN}


class Parts:
    """The shared objects as one revision has them.

    Shapes are dated by the published schema that changed them. A revision that repeats the rules
    of another gets that one's shapes.
    """

    def __init__(self, revision: str) -> None:
        self.revision = TRAITS[revision].rules_of
        self.meta = self.since(JUNE_2025, {"_meta?": OBJECT})
        self.named = {"name": STRING, **self.since(JUNE_2025, {"title?": STRING})}
        self._icons = self.since(NOVEMBER_2025, {"icons?": Array(_ICON)})
        self._listed = {**self.named, "description?": STRING, **self._icons, **self.meta}
        annotations = Object(
            {"audience?": Array(ROLE), "priority?": FRACTION},
            self.since(JUNE_2025, {"lastModified?": STRING}),
        )
        self._annotated = {"annotations?": annotations, **self.meta}

    def since(self, revision: str, members: Members) -> Members:
        return members if self.revision >= revision else {}

    def before(self, revision: str, members: Members) -> Members:
        return members if self.revision < revision else {}

    def only(self, revision: str, members: Members) -> Members:
        return members if self.revision == revision else {}

    def implementation(self) -> Shape:
        described = self.since(NOVEMBER_2025, {"description?": STRING, "websiteUrl?": STRING})
        return Object(self.named, {"version": STRING}, self._icons, described)

    def client_capabilities(self) -> Shape:
        tasks = {
            "sampling?": Object({"createMessage?": OBJECT}),
            "elicitation?": Object({"create?": OBJECT}),
        }
        detailed = {
            "sampling?": Object({"context?": OBJECT, "tools?": OBJECT}),
            "elicitation?": Object({"form?": OBJECT, "url?": OBJECT}),
        }
        return Object(
            {"roots?": Object(self.before(JULY_2026, _LIST_CHANGED)), "sampling?": OBJECT},
            self.since(JUNE_2025, {"elicitation?": OBJECT}),
            self.since(NOVEMBER_2025, detailed),
            self._common_capabilities(tasks),
        )

    def server_capabilities(self) -> Shape:
        return Object(
            {
                "logging?": OBJECT,
                "prompts?": Object(_LIST_CHANGED),
                "resources?": Object(_LIST_CHANGED, {"subscribe?": BOOLEAN}),
                "tools?": Object(_LIST_CHANGED),
            },
            self.since(MARCH_2025, {"completions?": OBJECT}),
            self._common_capabilities({"tools?": Object({"call?": OBJECT})}),
        )

    def _common_capabilities(self, task_requests: Members) -> Members:
        tasks = Object({"list?": OBJECT, "cancel?": OBJECT, "requests?": Object(task_requests)})
        return {
            "experimental?": Map(OBJECT),
            **self.only(NOVEMBER_2025, {"tasks?": tasks}),
            **self.since(JULY_2026, {"extensions?": Map(OBJECT)}),
        }

    def tool(self) -> Shape:
        dialect = self.since(NOVEMBER_2025, {"$schema?": STRING})
        keywords = self.before(JULY_2026, {"properties?": Map(OBJECT), "required?": STRINGS})
        object_schema = Object({"type": one_of("object")}, dialect, keywords)
        annotations = Object({"title?": STRING}, dict.fromkeys(_HINTS, BOOLEAN))
        execution = Object({"taskSupport?": one_of("forbidden", "optional", "required")})
        return Object(
            self._listed,
            {"inputSchema": object_schema},
            self.since(MARCH_2025, {"annotations?": annotations}),
            self.since(JUNE_2025, {"outputSchema?": object_schema}),
            self.only(NOVEMBER_2025, {"execution?": execution}),
            self.since(JULY_2026, {"outputSchema?": Object(dialect)}),
        )

    def tool_outcome(self) -> Members:
        return {
            "content": Array(self.content_block()),
            "isError?": BOOLEAN,
            **self.since(
                JUNE_2025,
                {"structuredContent?": ANYTHING if self.revision >= JULY_2026 else OBJECT},
            ),
        }

    def prompt(self) -> Shape:
        argument = Object(self.named, {"description?": STRING, "required?": BOOLEAN})
        return Object(self._listed, {"arguments?": Array(argument)})

    def resource(self) -> Shape:
        own = {"uri": STRING, "mimeType?": STRING, "size?": INTEGER}
        return Object(own, self._listed, self._annotated)

    def resource_template(self) -> Shape:
        return Object({"uriTemplate": STRING, "mimeType?": STRING}, self._listed, self._annotated)

    def resource_contents(self) -> Shape:
        common = {"uri": STRING, "mimeType?": STRING, **self.meta}
        text, blob = Object(common, {"text": STRING}), Object(common, {"blob": STRING})
        return Either(
            "an object with `text` or `blob`",
            (lambda value: type(value) is dict and type(value.get("text")) is str, text),
            ("blob", blob),
            ("text", text),
        )

    def media_blocks(self) -> Members:
        binary = Object({"data": STRING, "mimeType": STRING}, self._annotated)
        return {
            "text": Object({"text": STRING}, self._annotated),
            "image": binary,
            **self.since(MARCH_2025, {"audio": binary}),
        }

    def content_block(self) -> Shape:
        embedded = Object({"resource": self.resource_contents()}, self._annotated)
        link = self.since(JUNE_2025, {"resource_link": self.resource()})
        return Tagged("type", {**self.media_blocks(), "resource": embedded, **link})
