"""The methods, shapes and URIs of the skills extension."""

from functools import cache
from typing import Final

from pydantic_core import core_schema as core

from mcp_trace.protocol.wire.parts import JULY_2026, Parts
from mcp_trace.protocol.wire.shapes import (
    BOOLEAN,
    COUNT,
    STRING,
    Array,
    Either,
    Members,
    Object,
    Shape,
    is_array,
    one_of,
)

LIST: Final = "skills/list"
GET: Final = "skills/get"
READ_DIRECTORY: Final = "resources/directory/read"
METHODS: Final = (LIST, GET, READ_DIRECTORY)
MAIN_FILE: Final = "/SKILL.md"
DIRECTORY_TYPE: Final = "inode/directory"
MOST_FILES: Final = 512
MOST_BYTES: Final = 16 * 2**20

SETTINGS: Final = Object({"directoryRead?": BOOLEAN})
PARAMETERS: Final[Members] = {
    LIST: Object({"cursor?": STRING}),
    GET: Object({"uri": STRING}),
    READ_DIRECTORY: Object({"uri": STRING, "cursor?": STRING}),
}
_DIGEST: Final = Shape(
    '"sha256:" and 64 hexadecimal digits in lower case',
    lambda: core.str_schema(pattern="^sha256:[0-9a-f]{64}$", strict=True),
)
FILE: Final = Object({"uri": STRING, "digest": _DIGEST, "size": COUNT})
_SKILL: Final = Object(
    {
        "uri": STRING,
        "frontmatter": Object({"name": STRING, "description": STRING}),
        "resources": Either(
            'an array or "dynamic"',
            (is_array, Array(FILE)),
            (lambda value: value == "dynamic", one_of("dynamic")),
        ),
    }
)


@cache
def results() -> Members:
    cached = {"ttlMs": COUNT, "cacheScope": one_of("public", "private")}
    page = {"nextCursor?": STRING}
    return {
        LIST: Object({"skills": Array(_SKILL)}, page, cached),
        GET: Object({"skill": _SKILL}, cached),
        READ_DIRECTORY: Object({"resources": Array(Parts(JULY_2026).resource())}, page),
    }


def root_of(uri: str) -> str:
    """The directory of the skill that has this URI."""
    return uri.removesuffix(MAIN_FILE)
