"""What the entry of a skill must hold."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Final
from urllib.parse import unquote

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, Verdicts, named, pointer, quote
from mcp_trace.protocol.extensions.skills import (
    FILE,
    LIST,
    MAIN_FILE,
    MOST_BYTES,
    MOST_FILES,
    root_of,
)
from mcp_trace.protocol.json_values import Json, as_list, member, objects
from mcp_trace.protocol.wire.shapes import Path
from mcp_trace.secrets import MASK
from mcp_trace.session.listeners import result
from mcp_trace.session.state.skills import ENTRIES, entries_in
from mcp_trace.session.subjects import SERVER, Result

_NAME: Final = re.compile(r"[^\W_]+(-[^\W_]+)*")
_MOST_CHARACTERS: Final = {"name": 64, "description": 1024, "compatibility": 500}
_URI_SEGMENT: Final = re.compile(r"([\w.~!$&'()*+,;=:@-]|%[0-9A-Fa-f]{2})*", re.ASCII)


def _problem(path: Path, entry: Json, text: str, part: str, *steps: str | int) -> Problem:
    uri = entry["uri"]
    return Problem(
        f"The skill {quote(uri)} {text}.", pointer(*path, *steps), named("skill", uri, part)
    )


def _uris_of(entry: Json) -> list[str]:
    return [file["uri"] for file in objects(entry.get("resources"), having="uri")]


def _manifests_in(answer: Result) -> Iterator[tuple[Path, Json]]:
    """The entries that list their files, and whose root directory is known."""
    for path, entry in entries_in(answer):
        files = entry.get("resources")
        is_sound = type(files) is list and len(files) == len(_uris_of(entry))
        if is_sound and entry["uri"].endswith(MAIN_FILE):
            yield path, entry


def _judge_field(path: Path, entry: Json, field: str, value: str) -> Verdict:
    most = _MOST_CHARACTERS[field]
    if len(value.strip()) > most:
        text = f"has a `{field}` of {len(value)} characters; the limit is {most}"
    elif not value.strip() and field != "compatibility":
        text = f"has an empty `{field}`"
    elif field == "name" and not (_NAME.fullmatch(value) and value == value.lower()):
        text = f"is named {quote(value)}; use lower-case letters, digits and single inner hyphens"
    else:
        return OK
    return _problem(path, entry, text, field, "frontmatter", field)


@check(on=ENTRIES)
def skill_fields_follow_the_format(answer: Result) -> Verdicts:
    for path, entry in entries_in(answer):
        for field in _MOST_CHARACTERS:
            value = member(entry, "frontmatter", field)
            if type(value) is str and MASK not in value:
                yield _judge_field(path, entry, field, value)


@check(on=ENTRIES)
def skill_uri_ends_in_its_name(answer: Result) -> Verdicts:
    for path, entry in entries_in(answer):
        uri, name = entry["uri"], member(entry, "frontmatter", "name")
        folder = unquote(root_of(uri).rpartition("/")[2])
        if not uri.endswith(MAIN_FILE):
            yield _problem(path, entry, f"has a URI that does not end in {MAIN_FILE}", "uri", "uri")
        elif folder == name:
            yield OK
        elif type(name) is str and MASK not in uri + name:
            text = f"is named {quote(name)}, but its directory is {quote(folder)}"
            yield _problem(path, entry, text, "uri", "uri")


@check(on=ENTRIES)
def skill_prefix_is_fit_for_a_uri(answer: Result) -> Verdicts:
    for path, entry in entries_in(answer):
        scheme, _, rest = root_of(entry["uri"]).partition("://")
        prefix = rest.split("/")[:-1]
        if scheme != "skill" or not prefix or MASK in rest:
            continue
        if all(map(_URI_SEGMENT.fullmatch, prefix)) and not {":", "@"} & set(prefix[0]):
            yield OK
        else:
            yield _problem(
                path, entry, "has a character that a URI does not allow there", "", "uri"
            )


@check(on=ENTRIES)
def skill_lists_each_file_once(answer: Result) -> Verdicts:
    manifests = list(_manifests_in(answer))
    by_root = {root_of(entry["uri"]): entry for _, entry in manifests}
    nested: dict[str, list[str]] = {}
    for root, entry in by_root.items():
        outer = root
        while outer := outer.rpartition("/")[0]:
            if outer in by_root:
                nested.setdefault(outer, []).extend(_uris_of(entry))
    for path, entry in manifests:
        times, root = Counter(_uris_of(entry)), root_of(entry["uri"])
        owed = [entry["uri"], *(uri for uri in nested.get(root, []) if _is_within(uri, root))]
        missing = [uri for uri in owed if uri not in times]
        twice = [uri for uri, count in times.items() if count > 1 and MASK not in uri]
        if missing:
            text = f"leaves {quote(missing[0])} out of its `resources`"
            yield _problem(path, entry, text, "missing", "resources")
        if twice:
            yield _problem(path, entry, f"lists {quote(twice[0])} twice", "twice", "resources")
        if not (missing or twice):
            yield OK


def _is_within(uri: str, root: str) -> bool:
    uri, root = unquote(uri), unquote(root)
    return uri.startswith(f"{root}/") and ".." not in uri.removeprefix(root).split("/")


@check(on=ENTRIES)
def skill_files_are_in_its_directory(answer: Result) -> Verdicts:
    for path, entry in _manifests_in(answer):
        for index, uri in enumerate(_uris_of(entry)):
            if _is_within(uri, root_of(entry["uri"])):
                yield OK
            elif MASK not in uri + entry["uri"]:
                text = f"lists {quote(uri)}, which is outside its directory"
                yield _problem(path, entry, text, "", "resources", index, "uri")


@check(on=ENTRIES)
def skill_is_within_the_limits(answer: Result) -> Verdicts:
    for path, entry in _manifests_in(answer):
        files = as_list(entry["resources"])
        if len(files) > MOST_FILES:
            text = f"has {len(files)} files; a host need only take {MOST_FILES}"
            yield _problem(path, entry, text, "files", "resources")
        elif sum(int(file["size"]) for file in filter(FILE.accepts, files)) > MOST_BYTES:
            text = "is larger than the 16 MiB that a host must take"
            yield _problem(path, entry, text, "size", "resources")
        else:
            yield OK


@check(on=result(LIST, by=SERVER))
def skill_names_differ(page: Result) -> Verdicts:
    seen: set[str] = set()
    for path, entry in entries_in(page):
        name = member(entry, "frontmatter", "name")
        if type(name) is str and MASK not in name:
            text = f"shares the name {quote(name)} with another"
            yield _problem(path, entry, text, "", "frontmatter", "name") if name in seen else OK
            seen.add(name)
