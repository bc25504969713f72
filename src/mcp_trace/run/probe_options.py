"""The options of `probe`, as one model. A field becomes a flag and a key of the `[probe]` table."""

import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Final

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from mcp_trace.errors import UsageError, nearest
from mcp_trace.protocol import strict_json
from mcp_trace.report.user_files import first_fault
from mcp_trace.run.option_types import About, Group, Text, field, path

_STRICT: Final = ConfigDict(frozen=True, strict=True, extra="forbid", defer_build=True)


def _as_json_object(value: Any) -> Any:
    """TOML has no null, so the arguments may also be a string of JSON."""
    try:
        text = value if isinstance(value, str) else json.dumps(value, default=_date_as_text)
        arguments = strict_json.DECODER.decode(text)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise ValueError("should be a table, or a string that holds a JSON object")
    return arguments


def _date_as_text(date: Any) -> str:
    return str(date.isoformat())


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_words(command: Any) -> Any:
    if isinstance(command, str):
        raise ValueError('should be a list of words, such as ["python", "server.py"]')
    return command


Texts = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=list[str] | str)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Arguments = Annotated[
    dict[str, Any] | None,
    BeforeValidator(_as_json_object, json_schema_input_type=dict[str, Any] | str),
]


class PlannedCall(BaseModel):
    model_config = _STRICT

    tool: str = Field(min_length=1, description="The name of the tool.")
    arguments: Arguments = Field(default=None, description="Without them, the probe makes some up.")


class ProbeOptions(BaseModel):
    model_config = _STRICT

    command: Annotated[list[str], BeforeValidator(_as_words)] = Field(
        default=[], description="The command that starts the server."
    )
    url: Text = field(None, Group.SERVER, "A Streamable HTTP endpoint.", "URL")
    env: Texts = field([], Group.SERVER, "Give the command this variable.", "NAME[=VALUE]")
    header: Texts = field(
        [], Group.SERVER, "Send this header; `${VAR}` reads a variable.", "'NAME: VALUE'"
    )
    root: Text = path(None, Group.SERVER, "Offer this folder as the client's root.", "DIR")
    one_process: bool = field(False, Group.SERVER, "Never start a stdio server ahead of need.")

    output: Text = path(None, Group.TRACE, "Keep the trace: a file or a folder.", "PATH")
    force: bool = field(False, Group.TRACE, "Overwrite the trace file.")

    calls: list[PlannedCall] = Field(default=[], description="Calls to make first, in this order.")
    call: Texts = field([], Group.TOOLS, "Call this tool, not the read-only ones.", "NAME[=JSON]")
    call_all: bool = field(False, Group.TOOLS, "Call every tool, also those that change things.")
    skip: Texts = field([], Group.TOOLS, "Never use this tool, prompt or resource.", "NAME")

    timeout: Seconds = field(
        15, Group.STOPPING, "The wait for an answer; twice this for the first.", "SECONDS"
    )
    max_time: Seconds = field(300, Group.STOPPING, "Stop probing after this long.", "SECONDS")
    max_requests: PositiveInt = field(
        2000, Group.STOPPING, "Stop probing after this many requests.", "N"
    )


PROBE_FLAGS: Final = {
    name: about
    for name, info in ProbeOptions.model_fields.items()
    for about in info.metadata
    if isinstance(about, About)
}
PROBE_KEYS: Final = {name.replace("_", "-"): name for name in ProbeOptions.model_fields}


def parse_probe_options(values: Mapping[str, Any], label: Callable[[str], str]) -> ProbeOptions:
    """`label` gives the words that name a key in an error."""
    by_name = {}
    for spelling, value in values.items():
        if (key := spelling.replace("_", "-")) not in PROBE_KEYS:
            hint = nearest(key, PROBE_KEYS) or "; options for judging go above the [probe] table"
            raise UsageError(f"{label(key)}: the probe has no such option{hint}")
        if PROBE_KEYS[key] in by_name:
            raise UsageError(f"{label(key)}: this is set twice, under two spellings; keep one")
        by_name[PROBE_KEYS[key]] = value
    try:
        return ProbeOptions.model_validate(by_name)
    except ValidationError as error:
        (name, *inner), fault = first_fault(error)
        place = "".join(f"entry {at + 1}: " if isinstance(at, int) else f"{at} " for at in inner)
        raise UsageError(f"{label(str(name).replace('_', '-'))}: {place}{fault}") from None


def with_flags(stored: ProbeOptions, flags: ProbeOptions) -> ProbeOptions:
    """The flags that were given, over the config's table."""
    changes = {name: getattr(flags, name) for name in flags.model_fields_set}
    # A flag must not lift the protection that the config gives.
    changes["skip"] = stored.skip + flags.skip
    if flags.call:
        changes = {"calls": [], "call_all": False} | changes
    if flags.command or flags.url:
        # The config's headers hold the credentials of the config's server, and of no other.
        keeps_headers = flags.url and stored.url in (None, flags.url)
        unused: dict[str, Any] = {"command": [], "url": None}
        unused |= {} if keeps_headers else {"header": []}
        unused |= {} if flags.command else {"env": []}
        changes = unused | changes
    return stored.model_copy(update=changes)
