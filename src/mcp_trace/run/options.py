"""Every option of a run, as one model.

A field of `Options` becomes a flag, a config key, a library argument, an input of the Action and
a row in the docs. After you add one, run `make docs`.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Final, Literal, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from mcp_trace.errors import UsageError, nearest
from mcp_trace.render import FORMATS
from mcp_trace.report.model import FailOn
from mcp_trace.report.selectors import selected
from mcp_trace.report.user_files import first_fault
from mcp_trace.run.option_types import (
    About,
    Group,
    Lines,
    Text,
    Words,
    advised_clients,
    checked_by,
    judged_clause,
    known_client,
    known_revision,
)
from mcp_trace.trace.limits import MAX_DEPTH, MAX_EVENTS, MAX_LINE_BYTES, Limits


def _output_fields() -> dict[str, Any]:
    """`format`, and a file option for each row of `FORMATS` that names one."""
    about = About(Group.OUTPUT, "What to print on standard output.")
    fields: dict[str, Any] = {"format": (Annotated[Literal[*FORMATS], about], "text")}
    for format in FORMATS.values():
        if format.file_option:
            about = About(Group.OUTPUT, f"Write the {format.title} to this file.", is_path=True)
            fields[format.file_option] = (Annotated[Text, about], None)
    return fields


if TYPE_CHECKING:

    class _OutputOptions(BaseModel):
        format: str = "text"

else:
    _OutputOptions = create_model("_OutputOptions", **_output_fields())


class Options(_OutputOptions):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")

    traces: Annotated[
        Lines,
        About(Group.FILES, "Trace files, folders or globs; `!` excludes.", is_path=True),
    ] = []
    reports: Annotated[
        Lines,
        About(Group.FILES, "JSON reports of earlier runs, to merge.", is_path=True),
    ] = []

    client_log: Annotated[
        Text,
        About(Group.READING, "What a client wrote, as JSON-RPC lines.", is_path=True),
    ] = None
    server_log: Annotated[
        Text,
        About(Group.READING, "What the server of that client wrote.", is_path=True),
    ] = None
    strict_format: Annotated[
        bool,
        About(Group.READING, "Refuse anything but plain JSON Lines."),
    ] = False
    jobs: Annotated[
        int,
        Field(ge=0),
        About(Group.READING, "How many files to judge at once; 0 means up to one per core."),
    ] = 0

    revision: Annotated[
        Text,
        checked_by(known_revision),
        About(Group.JUDGING, "Judge under this revision, whatever the sessions agreed.", "DATE"),
    ] = None
    portability: Annotated[
        Words,
        checked_by(known_client),
        About(Group.JUDGING, "Clients to give portability advice for, or `all`.", "CLIENT"),
    ] = []

    party: Annotated[
        Literal["both", "server", "client"],
        About(Group.GATE, "Whom to judge."),
    ] = "both"
    fail_on: Annotated[
        FailOn,
        About(Group.GATE, "The mildest finding that fails the gate."),
    ] = "error"
    fail_on_portability: Annotated[
        bool,
        About(Group.GATE, "Let portability advice fail the gate."),
    ] = False
    ignore: Annotated[
        Words,
        checked_by(selected),
        About(Group.GATE, "Clause IDs or patterns whose findings do not count.", "CLAUSE"),
    ] = []
    require: Annotated[
        Words,
        checked_by(judged_clause),
        About(Group.GATE, "Clause IDs or patterns that must be observed and pass.", "CLAUSE"),
    ] = []
    require_revision: Annotated[
        Words,
        checked_by(known_revision),
        About(Group.GATE, "Revisions that the server must have spoken.", "DATE"),
    ] = []

    baseline: Annotated[
        Text,
        About(Group.EARLIER_RUNS, "A file of findings to accept.", is_path=True),
    ] = None
    write_baseline: Annotated[
        Text,
        About(Group.EARLIER_RUNS, "Accept this run's findings in this file.", is_path=True),
    ] = None
    compare: Annotated[
        Text,
        About(Group.EARLIER_RUNS, "An earlier JSON report, to show what changed.", is_path=True),
    ] = None

    source_root: Annotated[
        Text,
        About(
            Group.SOURCE,
            "Find each finding's source in this folder.",
            "DIR",
            is_path=True,
            input_help="By default, the workspace.",
        ),
    ] = None
    anchor: Annotated[
        Text,
        About(
            Group.SOURCE,
            "A file, or `file:line`, for findings that have no other place.",
            "FILE",
            input_help="By default, the workflow's own file.",
        ),
    ] = None

    max_line_bytes: Annotated[
        int,
        Field(ge=1),
        About(Group.LIMITS, "The longest line to read."),
    ] = MAX_LINE_BYTES
    max_events: Annotated[
        int,
        Field(ge=1),
        About(Group.LIMITS, "The most events to read in a trace."),
    ] = MAX_EVENTS
    max_depth: Annotated[
        int,
        Field(ge=1, le=800),  # Python's own stack overflows not far beyond this.
        About(Group.LIMITS, "The deepest nesting to read."),
    ] = MAX_DEPTH

    job_summary: Annotated[
        bool,
        About(Group.ACTION, "Whether the Action writes the job summary.", input_name="summary"),
    ] = True
    annotations: Annotated[
        bool,
        About(Group.ACTION, "Whether the Action annotates findings."),
    ] = True

    @property
    def limits(self) -> Limits:
        return Limits(self.max_line_bytes, self.max_events, self.max_depth)

    @property
    def advice_for(self) -> frozenset[str]:
        names = frozenset(name.lower() for name in self.portability)
        return advised_clients() if "all" in names else names

    @property
    def files(self) -> dict[str, str]:
        """The file that each format is to be written to."""
        return {
            name: path
            for name, format in FORMATS.items()
            if format.file_option and (path := getattr(self, format.file_option))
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
        return self.about.input_name or self.name.replace("_", "-")

    @property
    def choices(self) -> list[str]:
        return [choice for choice in get_args(self.type) if isinstance(choice, str)]


def _by_group() -> list[Option]:
    options = [
        Option(name, field.annotation, field.default, about)
        for name, field in Options.model_fields.items()
        for about in field.metadata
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
    for name, path in options.files.items():
        if path == "-":
            if options.format not in ("text", name):
                raise UsageError(f"standard output cannot take both {options.format} and {name}")
            options = options.replace(format=name, **{str(FORMATS[name].file_option): None})
    return options
