"""Every option of a run, as one model.

A field of `Options` becomes a flag, a config key, a library argument, an input of the Action and
a row in the docs. After you add one, run `make docs`.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Final, Literal, NamedTuple, Self, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    create_model,
)
from pydantic.json_schema import SkipJsonSchema

from mcp_trace.catalog.readiness import TARGET
from mcp_trace.errors import UsageError, nearest
from mcp_trace.render import FORMATS
from mcp_trace.report.contracts import FailOnChange
from mcp_trace.report.model import Config, FailOn
from mcp_trace.report.selectors import selected
from mcp_trace.report.user_files import first_fault
from mcp_trace.run.option_types import (
    About,
    Depth,
    Group,
    Lines,
    Text,
    Words,
    advised_clients,
    checked_by,
    field,
    judged_clause,
    known_client,
    known_revision,
    path,
)
from mcp_trace.trace.limits import MAX_DEPTH, MAX_EVENTS, MAX_LINE_BYTES, Limits


def _output_fields() -> dict[str, Any]:
    """`format`, and a file option for each row of `FORMATS` that names one."""
    printed = field("text", Group.OUTPUT, "What to print on standard output.")
    fields: dict[str, Any] = {"format": (Literal[*FORMATS], printed)}
    for format in FORMATS.values():
        if format.file_option:
            help = f"Write the {format.title} to this file."
            fields[format.file_option] = (Text, path(None, Group.OUTPUT, help))
    return fields


if TYPE_CHECKING:  # mypy cannot follow `create_model`.

    class _OutputOptions(BaseModel):
        format: str = "text"

else:
    _LAZY = ConfigDict(defer_build=True)  # Only `Options` needs a validator.
    _OutputOptions = create_model("_OutputOptions", __config__=_LAZY, **_output_fields())


class Options(_OutputOptions):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")

    traces: Lines = path([], Group.FILES, "Trace files, folders or globs; `!` excludes.")
    reports: Lines = path([], Group.FILES, "JSON reports of earlier runs, to merge.")

    client_log: Text = path(None, Group.READING, "What a client wrote, as JSON-RPC lines.")
    server_log: Text = path(None, Group.READING, "What the server of that client wrote.")
    upstream_traces: Lines = path(
        [], Group.READING, "Traces from behind a gateway, if their times do not show that."
    )
    strict_format: bool = field(False, Group.READING, "Refuse anything but plain JSON Lines.")
    jobs: NonNegativeInt = field(0, Group.READING, "Files to judge at once; 0 means one per core.")

    revision: Annotated[Text, checked_by(known_revision)] = field(
        None, Group.JUDGING, "Judge under this revision, whatever the sessions agreed.", "DATE"
    )
    portability: Annotated[Words, checked_by(known_client)] = field(
        [], Group.JUDGING, "Clients to give portability advice for, or `all`.", "CLIENT"
    )

    party: Literal["both", "server", "client"] = field("both", Group.GATE, "Whom to judge.")
    fail_on: FailOn = field("error", Group.GATE, "The mildest finding that fails the gate.")
    fail_on_portability: bool = field(False, Group.GATE, "Let portability advice fail the gate.")
    allow_partial: bool = field(False, Group.GATE, "Let a run pass although it proves too little.")
    ignore: Annotated[Words, checked_by(selected)] = field(
        [], Group.GATE, "Clause IDs or patterns whose findings do not count.", "CLAUSE"
    )
    require: Annotated[Words, checked_by(judged_clause)] = field(
        [], Group.GATE, "Clause IDs or patterns that must be observed and pass.", "CLAUSE"
    )
    require_tool: Lines = field(
        [], Group.GATE, "Tool names or patterns that must each have succeeded.", "NAME"
    )
    require_revision: Annotated[Words, checked_by(known_revision)] = field(
        [], Group.GATE, "Revisions that the server must have spoken.", "DATE"
    )

    baseline: Text = path(None, Group.EARLIER_RUNS, "A file of findings to accept.")
    write_baseline: Text = path(None, Group.EARLIER_RUNS, "Write the findings to a baseline.")
    compare: Text = path(None, Group.EARLIER_RUNS, "An earlier JSON report, to show what changed.")

    contract: Text = path(None, Group.CONTRACT, "A contract, or earlier traces, to compare with.")
    write_contract: Text = path(None, Group.CONTRACT, "Write what the server offers to a contract.")
    fail_on_change: FailOnChange = field(
        "breaking", Group.CONTRACT, "The mildest change that fails the gate."
    )

    source_root: Text = path(None, Group.SOURCE, "Find each finding's line in this folder.", "DIR")
    anchor: Text = field(None, Group.SOURCE, "A place for findings that have none.", "FILE[:LINE]")

    compact: bool = field(
        False,
        Group.OUTPUT,
        "One SARIF result for each defect, and JUnit cases only for what was judged.",
    )

    readiness: bool = field(False, Group.OUTPUT, f"Advise on moving the server to {TARGET}.")

    max_line_bytes: PositiveInt = field(MAX_LINE_BYTES, Group.LIMITS, "The longest line to read.")
    max_events: PositiveInt = field(MAX_EVENTS, Group.LIMITS, "The most events to read in a trace.")
    max_depth: Depth = field(MAX_DEPTH, Group.LIMITS, "The deepest nesting to read.")

    job_summary: bool = field(True, Group.ACTION, "Whether the Action writes the job summary.")
    annotations: bool = field(True, Group.ACTION, "Whether the Action annotates findings.")
    use_config: bool = field(True, Group.ACTION, "Whether the Action reads a config file.")

    config_used: SkipJsonSchema[Config | None] = None
    """Not an option: the file from which `resolve_options` took some of the values."""

    @property
    def limits(self) -> Limits:
        return Limits(self.max_line_bytes, self.max_events, self.max_depth)

    @property
    def advice_for(self) -> frozenset[str]:
        """The clients to give advice for, and the revision to advise on."""
        names = frozenset(name.lower() for name in self.portability)
        clients = advised_clients() if "all" in names else names
        return clients | {TARGET} if self.readiness else clients

    @property
    def files(self) -> dict[str, str]:
        """The file that each format is to be written to."""
        return {
            name: file
            for name, format in FORMATS.items()
            if format.file_option and (file := getattr(self, format.file_option))
        }

    def replace(self, **changes: Any) -> Self:
        """A copy with these values, which are not checked."""
        return self.model_copy(update=changes)


class Option(NamedTuple):
    """One field of `Options`, for the code that derives something from it."""

    name: str
    type: Any
    default: Any
    about: About

    @property
    def key(self) -> str:
        """The flag and the config key. For a report's file they leave out `-file`."""
        return self.name.removesuffix("_file").replace("_", "-")

    @property
    def input_name(self) -> str:
        return "summary" if self.name == "job_summary" else self.name.replace("_", "-")

    @property
    def choices(self) -> list[str]:
        return [choice for choice in get_args(self.type) if isinstance(choice, str)]


def _by_group() -> list[Option]:
    options = [
        Option(name, info.annotation, info.default, about)
        for name, info in Options.model_fields.items()
        for about in info.metadata
        if isinstance(about, About)
    ]
    return [option for group in Group for option in options if option.about.group is group]


OPTIONS: Final = {option.name: option for option in _by_group()}
_SPELLINGS: Final = {
    spelling: option
    for option in OPTIONS.values()
    for spelling in (option.key, option.name.replace("_", "-"))
}


def find_option(spelling: str) -> Option | None:
    """`fail-on` and `fail_on` are one option, and so are `sarif` and `sarif-file`."""
    return _SPELLINGS.get(spelling.replace("_", "-"))


def parse_options(values: Mapping[str, Any], label: Callable[[str], str] = str) -> Options:
    """Checks values under any spelling. `label` gives the words that name a key in an error."""
    by_name = {}
    for spelling, value in values.items():
        if (option := find_option(spelling)) is None:
            key = spelling.replace("_", "-")
            raise UsageError(f"{label(key)}: there is no such option{nearest(key, _SPELLINGS)}")
        by_name[option.name] = value
    try:
        options = Options.model_validate(by_name)
    except ValidationError as error:
        where, fault = first_fault(error)
        option = OPTIONS[str(where[0])]
        given = f", not {by_name[option.name]!r}" if option.choices else ""
        raise UsageError(f"{label(option.key)}: {fault}{given}") from None
    return _with_dash_as_format(options)


def _with_dash_as_format(options: Options) -> Options:
    """`--json -` means `--format json`."""
    for name, file in options.files.items():
        if file == "-":
            if options.format not in ("text", name):
                raise UsageError(f"standard output cannot take both {options.format} and {name}")
            options = options.replace(format=name, **{str(FORMATS[name].file_option): None})
    return options
