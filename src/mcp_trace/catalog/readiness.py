"""What the newest revision removes, changes or deprecates."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Final, Literal

import msgspec

from mcp_trace.catalog.model import SPECIFICATION

TARGET: Final = "2026-07-28"
"""The revision that `readiness.toml` describes."""


class Difference(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["removed", "changed", "deprecated"]
    summary: str
    advice: str
    section: str
    is_basic: bool = False
    calls: str = ""
    literals: tuple[str, ...] = ()

    @property
    def url(self) -> str:
        return f"{SPECIFICATION}/{TARGET}/{self.section}"


@cache
def differences() -> dict[str, Difference]:
    text = files("mcp_trace.catalog").joinpath("readiness.toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, Difference])
