"""Keeps the Action inside the folders that its workflow names, and keeps their owner.

A pull request controls the checkout, with its links and its config file, but not the inputs.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from mcp_trace.action.inputs import Inputs
from mcp_trace.errors import UsageError
from mcp_trace.run.options import OPTIONS, Options
from mcp_trace.run.paths import is_within

_PATH_OPTIONS = [option for option in OPTIONS.values() if option.about.is_path]


def allowed_roots(inputs: Inputs) -> list[Path]:
    """The workspace, and whatever an input names outside it."""
    roots = [Path.cwd()]
    for name in ("config", *(option.input_name for option in _PATH_OPTIONS)):
        for pattern in inputs.paths(name):
            fixed = re.split(r"[^/]*[*?\[]", pattern)[0] or "."
            if not Path(os.path.abspath(fixed)).is_relative_to(roots[0]):
                roots.append(Path(os.path.abspath(fixed)))
    return roots


def confine(path: str, roots: list[Path]) -> None:
    if not is_within(path, roots) or ".git" in Path(os.path.realpath(path)).parts:
        raise UsageError(f"{path}: it leads outside the workspace, so it was not used")


def confine_options(options: Options, roots: list[Path]) -> None:
    """Lists of traces and reports are confined file by file, once they are expanded."""
    for option in _PATH_OPTIONS:
        if isinstance(path := getattr(options, option.name), str):
            confine(path, roots)


@contextmanager
def owned_by_workspace_owner(paths: Iterable[str | None]) -> Iterator[None]:
    """Gives these files, and the folders made for them, to the workspace's owner.

    The container runs as root, and root's files would break a self-hosted runner's next checkout.
    """
    files = [Path(os.path.abspath(path)) for path in paths if path]
    made = [folder for file in files for folder in file.parents if not os.path.lexists(folder)]
    try:
        yield
    finally:
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            owner = Path.cwd().stat()
            for path in (*made, *filter(os.path.isfile, files)):
                with suppress(OSError):
                    os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def checkout_of(options: Options) -> Path:
    """The repository that holds the source root. GitHub wants paths from its top."""
    root, workspace = Path(options.source_root or ".").resolve(), Path.cwd().resolve()
    inside = [folder for folder in (root, *root.parents) if folder.is_relative_to(workspace)]
    tops = (folder for folder in inside if os.path.lexists(folder / ".git"))
    return next(tops, workspace if inside else root)


def workflow_anchor(environment: Mapping[str, str], checkout: Path) -> str | None:
    """The running workflow's file, at the step that uses this Action if that can be found."""
    reference = environment.get("GITHUB_WORKFLOW_REF", "")
    path = reference.rpartition("@refs/")[0] or reference.partition("@")[0]
    path = "/".join(path.split("/")[2:])
    file = checkout / path
    if not os.path.isfile(file) or not is_within(str(file), [checkout]):
        return None
    action = re.escape(environment.get("GITHUB_ACTION_REPOSITORY") or "mcp-trace-action")
    lines = file.read_text("utf-8", errors="replace").split("\n")
    steps = (n for n, line in enumerate(lines, 1) if re.search(rf"uses:.*{action}@", line))
    return f"{path}:{next(steps, 1)}"
