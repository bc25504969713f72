"""Collects the secrets that a trace holds, since a party may repeat one where no name marks it."""

import base64
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any, Final

from mcp_trace.protocol.json_values import as_object, member
from mcp_trace.secrets.http import may_hold_credential
from mcp_trace.secrets.patterns import (
    MASK,
    is_doubtful_secret,
    is_paired_secret,
    is_secret_name,
    is_secret_pair,
)
from mcp_trace.secrets.text import is_secret_flag, secrets_in

SHORTEST_SECRET: Final = 6
"""A shorter value would be found in ordinary text."""
VALUE_KEYWORDS: Final = frozenset({"default", "const", "enum", "examples", "example"})
"""In the schema of a secret, only these keywords hold the secret itself."""

_LONGEST_SECRET: Final = 2048
_MOST_SECRETS: Final = 20_000
_SURE_FOR_EACH_LIKELY: Final = 10
"""Fewer likely secrets are kept, since each is looked for in all that the servers list."""
_PLAIN_WORD: Final = re.compile(r"[A-Za-z][a-z]{0,14}|[A-Z]{1,15}|\d{4}-\d\d-\d\d")
_ADDRESS_WITH_VALUES: Final = re.compile(r"[\w+.:-]{1,32}://[^\s=@]*+[=@]\S*+")
# A log says these of a secret, as in "API key: missing", and findings use them too.
_STATES: Final = frozenset(
    {"missing", "absent", "present", "provided", "configured", "loaded", "undefined", "required"}
    | {"optional", "invalid", "expired", "enabled", "disabled", "hidden", "redacted", "string"}
)
# These describe a server. They are rare, so all of such a result can be searched.
_LISTINGS: Final = frozenset(
    {"tools", "prompts", "resources", "resourceTemplates", "capabilities", "action"}
)


class SeenSecrets:
    def __init__(self) -> None:
        self.values: set[str] = set()
        self.likely: set[str] = set()
        """Values that may as well be settings or ordinary words."""
        self._limit = _MOST_SECRETS
        self._last_searched: Any = None

    def note_traffic(self, payload: Any, headers: Mapping[str, str] | None) -> None:
        """Looks only where secrets usually are, since it sees every event of a trace."""
        if type(payload) is dict:
            if type(params := payload.get("params")) is dict:
                self._search(params.get("arguments"))
                self._search(params | {"arguments": None}, is_sure=False)
            elif type(result := payload.get("result")) is dict and not _LISTINGS.isdisjoint(result):
                self._search(payload)
                self._last_searched = payload if len(self.values) < self._limit else None
        elif headers:
            self._note_headers(headers)

    def note_quoted(self, payload: Any, headers: Mapping[str, str] | None) -> None:
        """Searches all of an event that a report quotes. Its secrets have room of their own."""
        self._limit = 2 * _MOST_SECRETS
        if type(payload) is str:
            self._add(secrets_in(payload[:_LONGEST_SECRET]))
        if payload is not self._last_searched:
            self._search(payload, is_sure="params" not in as_object(payload))
        self._search(arguments := member(payload, "params", "arguments"))
        for text in as_object(arguments).values():
            if type(text) is str:  # It may be a command line, an address or JSON.
                self.note_text(text)
        self._note_headers(headers or {})
        self._limit = _MOST_SECRETS

    def note_text(self, text: str) -> None:
        self._add(secrets_in(text[:_LONGEST_SECRET]), "token", is_sure=False)

    def _note_headers(self, headers: Mapping[str, str]) -> None:
        for name in _secret_headers(tuple(headers)):
            value = headers[name]
            if value in self.values:
                continue
            if name.lower().endswith("cookie"):
                cookies = value.split(";")[: 1 if name.lower().startswith("set") else None]
                self._add((cookie.partition("=")[2].strip('" ') for cookie in cookies), "token")
            elif name.lower().endswith("authorization"):
                self._add(value.split()[1:] or [value], "" if " " in value else "token")
                if value[:6].lower() == "basic ":
                    with suppress(ValueError):
                        self._add(base64.b64decode(value[6:]).decode().split(":", 1)[1:])
            else:
                self._add([value], name)

    def _search(self, value: Any, is_sure: bool = True) -> None:
        stack: list[tuple[Any, str, bool]] = [(value, "", False)]
        while stack:
            # `name` is that of a secret above the value. `in_schema` says that it names a property.
            value, name, in_schema = stack.pop()
            if type(value) is dict:
                for key, item in value.items():
                    if not in_schema and is_paired_secret(key, value):
                        stack.append((item, "token", False))
                    if not in_schema and type(item) is str:
                        self._note_member(key, item)
                    if key == "properties" and type(item) is dict:
                        stack += ((s, _if_secret(k) or name, True) for k, s in item.items())
                    elif name or is_secret_name(key) or type(item) in (dict, list):
                        own = "" if in_schema and name else _if_secret(key)
                        is_schema = in_schema and key not in VALUE_KEYWORDS and not own
                        stack.append((item, own or (name if key != "type" else ""), is_schema))
            elif type(value) is list:
                stack += ((item, name, in_schema) for item in value)
                if value and type(value[0]) is str:
                    self._note_command(value)
                elif not in_schema:
                    self._add((item[1] for item in value if is_secret_pair(item)), is_sure=False)
            elif name and not in_schema and type(value) in (str, int):
                self._add([str(value)], name, is_sure)

    def _note_member(self, key: str, text: str) -> None:
        if is_doubtful_secret(key, text):
            self._add([text], is_sure=False)
        elif "://" in text and _ADDRESS_WITH_VALUES.fullmatch(text[:_LONGEST_SECRET]):
            self.note_text(text)

    def _note_command(self, words: list[Any]) -> None:
        pairs = pairwise(words)
        self._add(b for a, b in pairs if type(a) is type(b) is str and is_secret_flag(a))

    def _add(self, values: Iterable[str], name: str = "", is_sure: bool = True) -> None:
        # A plain word is a weak password, but as a `token` it is more often the name of a thing.
        takes_words = not name.lower().endswith(("token", "id"))
        for value in values:
            if len(value) < SHORTEST_SECRET or MASK in value:
                continue
            is_word = is_plain_word(value)
            if is_word and (not takes_words or value.lower() in _STATES or is_secret_name(value)):
                continue
            if is_sure and not is_word:
                if len(self.values) < self._limit:
                    self.values.add(value[:_LONGEST_SECRET])
            elif len(self.likely) < self._limit // _SURE_FOR_EACH_LIKELY:
                self.likely.add(value[:_LONGEST_SECRET])


def is_plain_word(value: str) -> bool:
    return _PLAIN_WORD.fullmatch(value) is not None


def is_under_secret_name(steps: list[str]) -> bool:
    """Whether the value at this path is a secret, and not a part of a secret's schema."""
    for index, step in enumerate(steps):
        is_property = steps[index - 1 : index] == ["properties"] and index + 1 < len(steps)
        if is_secret_name(step) and not (is_property and VALUE_KEYWORDS.isdisjoint(steps[index:])):
            return True
    return False


def _if_secret(name: str) -> str:
    return name if is_secret_name(name) else ""


@lru_cache(maxsize=256)
def _secret_headers(names: tuple[str, ...]) -> list[str]:
    """An idempotency key is no secret, and can be the request's id."""
    return [
        name
        for name in names
        if (is_secret_name(name) or may_hold_credential(name)) and "idempot" not in name.lower()
    ]
