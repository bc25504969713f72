"""Takes credentials that we know out of text, since servers quote the tokens that they refuse."""

import json
import re

from mcp_trace.trace.redaction import MASK

_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_MOST_KEPT = 64


class KnownSecrets:
    def __init__(self, min_length: int) -> None:
        """A token under `min_length` could be any word, so it counts only after `Bearer`."""
        self._min_length = min_length
        self._spellings: dict[bytes, None] = {}

    def add(self, token: str) -> None:
        secret = token if len(token) >= self._min_length else f"Bearer {token}"
        in_json = json.dumps(secret)[1:-1]
        for spelling in (in_json, in_json.replace("/", "\\/")):
            self._spellings[spelling.encode()] = None
        while len(self._spellings) > _MOST_KEPT:
            del self._spellings[next(iter(self._spellings))]

    def scrub(self, json_text: bytes) -> bytes:
        """Mask them inside the strings of a JSON text, which stays valid."""
        if not any(spelling in json_text for spelling in self._spellings):
            return json_text
        return _JSON_STRING.sub(self._scrub_string, json_text)

    def scrub_text(self, text: str) -> str:
        return str(json.loads(self.scrub(json.dumps(text).encode())))

    def _scrub_string(self, found: re.Match[bytes]) -> bytes:
        string = found[0]
        for spelling in self._spellings:
            string = string.replace(spelling, MASK.encode())
        return string
