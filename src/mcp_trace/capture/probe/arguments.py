"""Arguments that a tool is likely to accept, made of values that the server itself has shown."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from mcp_trace.protocol.json_values import Json, as_list, as_object, member, objects

_MAX_VALUES: Final = 3
_MAX_NAMES: Final = 5000
_MAX_DEPTH: Final = 6
_MAX_ITEMS: Final = 20
_MAX_LENGTH: Final = 300

_WORD: Final = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_EXAMPLES: Final = re.compile(r"\b(?:e\.g\.|for example|examples?|such as|like|one of)(.*)", re.I)
_QUOTED: Final = re.compile(r"""(?<!\w)(['"`])(\S.{0,80}?)\1(?!\w)""")
_LAYOUT: Final = re.compile(
    r"\b(?:YYYY-MM-DD(?:[T ]HH:MM(?::SS)?Z?)?|HH:MM(?::SS)?)(?![\w:-])", re.I
)
_LAYOUT_PARTS: Final = {"YYYY-MM-DD": "2025-01-15", "HH:MM": "12:30", "SS": "00"}
# A tool might fetch an address, so none is passed on unless the schema itself proposes it.
_WEB_ADDRESS: Final = re.compile(r"(https?|wss?|ftp)://|www\.", re.I)
_ADDRESS_WORDS: Final = frozenset({"url", "host", "hostname", "domain", "address", "ip", "link"})
_FOLDER_WORDS: Final = frozenset({"dir", "directory", "folder", "root", "repo", "cwd"})
_FILE_WORDS: Final = frozenset({"file", "filename", "filepath"})
_READING_VERBS: Final = frozenset(
    {"get", "list", "read", "search", "find", "show", "describe", "lookup", "view", "count"}
)
_CONJUNCTIONS: Final = frozenset({"and", "or", "then"})


def words_of(name: str) -> list[str]:
    """The words of a name in any style, in the singular: `noteIds` gives `note` and `id`."""
    return [word.lower().removesuffix("s") for word in _WORD.findall(name)]


def seems_to_read(definition: Json) -> bool:
    """Whether a tool that says nothing of its effects has a name like `get_note`."""
    hints, words = as_object(definition.get("annotations")), words_of(definition["name"])
    if "readOnlyHint" in hints or hints.get("destructiveHint") or _CONJUNCTIONS & set(words):
        return False
    return bool(words) and words[0] in _READING_VERBS


class KnownValues:
    """The values in a session's results and completions, by the name that they stood under."""

    def __init__(self, root: Path | None) -> None:
        self._root = root
        self._values: dict[tuple[str, ...], list[Any]] = {}

    def add(self, name: str, value: Any, owner: str = "", depth: int = 0) -> None:
        """`owner` names what holds the value: the `id` in a list of `notes` is a `note_id`."""
        if depth > _MAX_DEPTH or len(self._values) > _MAX_NAMES:
            return
        if isinstance(value, dict):
            for key, inner in value.items():
                is_wrapper = key in ("result", "results", "items", "data")
                self.add(name if is_wrapper else key, inner, name, depth + 1)
        elif isinstance(value, list):
            for item in value[:_MAX_ITEMS]:
                self.add(name, item, owner, depth + 1)
        elif _can_be_passed_on(value):
            own = words_of(name)
            for words in (own, words_of(owner)[-1:] + own):
                known = self._values.setdefault(tuple(words), [])
                if value not in known and len(known) < _MAX_VALUES:
                    known.append(value)

    def add_result(self, tool: str, result: Json) -> None:
        """Values with no name of their own take the tool's: `list_tables` gives a `table`."""
        noun = "_".join(word for word in words_of(tool) if word not in _READING_VERBS)
        self.add(noun, result.get("structuredContent"))
        for block in objects(result.get("content"), "type"):
            self.add("uri", block.get("uri"))
            if isinstance(text := block.get("text"), str):
                try:
                    self.add(noun, json.loads(text))
                except (ValueError, RecursionError):
                    self.add(noun, re.findall(r"^[-* ]*([\w./-]+)$", text, re.MULTILINE))

    def for_argument(self, tool: str, name: str) -> list[Any]:
        """The best come first: for `id` of `get_note`, a note's ID and then any other."""
        words = tuple(words_of(name))
        if not words or words[-1] in _ADDRESS_WORDS:
            return []
        names = [(*words_of(tool)[-1:], *words), words, (*words, "id"), (*words, "name")]
        if words[-1] in ("id", "name"):
            names += [words[-1:], words[:-1] or tuple(words_of(tool)[-1:])]
        shown = [value for key in names for value in self._values.get(key, [])]
        return self._paths(tool, words) + shown

    def _paths(self, tool: str, words: tuple[str, ...]) -> list[Any]:
        if self._root is None or words[-1] not in {"path", *_FOLDER_WORDS, *_FILE_WORDS}:
            return []
        folder, files = [str(self._root)], []
        with suppress(OSError):
            # A hidden file, such as `.env`, would bring its secrets into the trace.
            visible = (path for path in self._root.iterdir() if not path.name.startswith("."))
            files = sorted(str(path) for path in visible if path.is_file())[:1]
        if _FILE_WORDS & set(words) or (words == ("path",) and _FILE_WORDS & set(words_of(tool))):
            return files + folder
        return folder + files


def _can_be_passed_on(value: Any) -> bool:
    if isinstance(value, str):
        return 0 < len(value) <= _MAX_LENGTH and not _WEB_ADDRESS.search(value)
    return type(value) is int


def variations(definition: Json, made_up: Json, known: KnownValues) -> Iterator[Json]:
    """Arguments to try in turn, the likeliest first. The caller tests them against the schema."""
    schema = as_object(definition.get("inputSchema"))
    yield from (example for example in as_list(schema.get("examples")) if isinstance(example, dict))
    properties = as_object(schema.get("properties"))
    choices = {}
    for name, value in made_up.items():
        shown = known.for_argument(definition["name"], name)
        choices[name] = _choices(name, as_object(properties.get(name)), value, shown)
    for rank in range(max(map(len, choices.values()), default=1)):
        yield {name: values[min(rank, len(values) - 1)] for name, values in choices.items()}
    yield made_up
    # A tool may need one of its optional arguments, such as either an ID or a name.
    for name in properties:
        if name not in made_up:
            yield from (made_up | {name: v} for v in known.for_argument(definition["name"], name))


def _choices(name: str, schema: Json, made_up: Any, shown: list[Any]) -> list[Any]:
    if enum := as_list(schema.get("enum")):
        return [made_up, *(value for value in enum[:_MAX_ITEMS] if value != made_up)]
    proposed = [*as_list(schema.get("examples")), schema.get("example"), schema.get("default")]
    if _ADDRESS_WORDS.isdisjoint(words_of(name)):
        proposed += _quoted_examples(schema.get("description"))
    proposed.append(_time_as_described(schema.get("description")))
    found = [_like(made_up, value) for value in [*shown[:_MAX_VALUES], *proposed]]
    values = [value for value in found if value is not None] + [made_up]
    return [value for index, value in enumerate(values) if value not in values[:index]]


def _quoted_examples(description: Any) -> list[str]:
    """What a description quotes after words such as "e.g."."""
    found = _EXAMPLES.search(description) if isinstance(description, str) else None
    quoted = [text for _, text in _QUOTED.findall(found[1])] if found else []
    return [text for text in quoted if _can_be_passed_on(text)]


def _time_as_described(description: Any) -> str | None:
    """A date or time in the layout that a description spells out, such as `HH:MM`."""
    found = _LAYOUT.search(description) if isinstance(description, str) else None
    if found is None:
        return None
    return re.sub("|".join(_LAYOUT_PARTS), lambda part: _LAYOUT_PARTS[part[0]], found[0].upper())


def _like(model: Any, value: Any) -> Any:
    """The value in the type of `model`, or None if it has no such form."""
    if type(value) is type(model):
        return value
    if isinstance(model, list) and model:
        return None if (item := _like(model[0], value)) is None else [item]
    if isinstance(model, str) and type(value) is int:
        return str(value)
    return None


def names_a_thing(argument: str) -> bool:
    return not {"id", "path", *_FOLDER_WORDS, *_FILE_WORDS}.isdisjoint(words_of(argument))


def free_text_arguments(definition: Json, arguments: Json) -> list[str]:
    """The arguments that may hold any text. Those that are sent anyway come first."""
    properties = as_object(member(definition, "inputSchema", "properties"))
    names = [
        name
        for name, schema in properties.items()
        if (member(schema, "type") == "string" or isinstance(arguments.get(name), str))
        and not as_object(schema).keys() & {"enum", "const", "format", "pattern"}
        and _ADDRESS_WORDS.isdisjoint(words_of(name))
    ]
    return sorted(names, key=lambda name: name not in arguments)
