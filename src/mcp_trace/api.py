"""The library's entry points."""

import os
from collections.abc import Iterable
from typing import Any

from mcp_trace.report.model import Report
from mcp_trace.run.options import parse_options
from mcp_trace.run.pipeline import publish, run

StrPath = str | os.PathLike[str]


def validate(paths: StrPath | Iterable[StrPath], **options: Any) -> Report:
    """Judges trace files, folders or globs.

    The options are the command's flags, as in `validate("traces", party="server")`. No config
    file is read, and `jobs` is 1 unless given. A wrong option raises `UsageError`, and a report
    file that cannot be written raises `OSError`. A bad trace is described in the report.
    """
    return _run({"jobs": 1, **options, "traces": _listed(paths)})


def merge(reports: StrPath | Iterable[StrPath], **options: Any) -> Report:
    """Joins JSON reports and gates on the whole, with the options of `validate`."""
    return _run({**options, "reports": _listed(reports)})


def _listed(paths: StrPath | Iterable[StrPath]) -> list[str]:
    return [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _plain(value: object) -> object:
    if isinstance(value, tuple | set | frozenset):
        return list(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _run(values: dict[str, Any]) -> Report:
    options = parse_options({name: _plain(value) for name, value in values.items()})
    report, errors = publish(run(options), options)
    if errors:
        raise OSError("\n".join(errors))
    return report
