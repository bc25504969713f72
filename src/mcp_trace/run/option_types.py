"""Checks the types of options that no command line has parsed: the config's and the library's."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from mcp_trace.errors import UsageError, nearest
from mcp_trace.report.user_files import first_fault
from mcp_trace.run.options import FIELDS, SWITCHES, Options, build_options, key_of


def checked_options(values: Mapping[str, Any], place: Callable[[str], str] = str) -> Options:
    keyed = {key_of(name): value for name, value in values.items()}
    for key in keyed:
        if key not in FIELDS:
            raise UsageError(
                f"{place(key)}: there is no such option{nearest(key, {*FIELDS, *SWITCHES} - {key})}"
            )
    try:
        config_model().model_validate(keyed)
    except ValidationError as error:
        where, fault = first_fault(error)
        raise UsageError(f"{place(str(where[0]))}: {fault}") from None
    return build_options(keyed, place)


@cache
def config_model() -> type[BaseModel]:
    members: dict[str, Any] = {}
    for key, option in FIELDS.items():
        is_list = option.default is MISSING
        described: Any = Field(
            [] if is_list else option.default, alias=key, description=option.metadata["help"]
        )
        members[option.name] = (list[str] | str if is_list else option.type, described)
    return create_model("Config", __config__=ConfigDict(strict=True, extra="forbid"), **members)
