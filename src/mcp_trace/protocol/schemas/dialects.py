"""The dialects of JSON Schema that can be judged."""

from typing import Any, Final, NamedTuple

from mcp_trace.protocol.revisions import TRAITS


class Dialect(NamedTuple):
    name: str
    uri: str
    validator: str
    """The name of its class in jsonschema-rs."""


DEFAULT: Final = Dialect(
    "2020-12", "https://json-schema.org/draft/2020-12/schema", "Draft202012Validator"
)
DRAFT_2019: Final = Dialect(
    "2019-09", "https://json-schema.org/draft/2019-09/schema", "Draft201909Validator"
)
DRAFT_7: Final = Dialect("draft-07", "http://json-schema.org/draft-07/schema#", "Draft7Validator")
DRAFT_6: Final = Dialect("draft-06", "http://json-schema.org/draft-06/schema#", "Draft6Validator")
DRAFT_4: Final = Dialect("draft-04", "http://json-schema.org/draft-04/schema#", "Draft4Validator")


def _bare(uri: str) -> str:
    return uri.partition("://")[2].removesuffix("#")


_BY_URI: Final = {_bare(d.uri): d for d in (DEFAULT, DRAFT_2019, DRAFT_7, DRAFT_6, DRAFT_4)}


def declared(schema: dict[str, Any]) -> Dialect | None:
    uri = schema.get("$schema")
    return _BY_URI.get(_bare(uri)) if type(uri) is str else None


def possible(schema: dict[str, Any], revision: str) -> tuple[Dialect, ...]:
    """The dialects that the schema may be written in.

    There are none if it names an unknown one, and several if neither it nor the revision names one.
    """
    if type(schema.get("$schema")) is str:
        return (dialect,) if (dialect := declared(schema)) else ()
    return (DEFAULT,) if TRAITS[revision].has_default_dialect else (DEFAULT, DRAFT_7, DRAFT_4)
