"""Loads what we know of SDKs: their packages, their signs and their faults."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import msgspec

Party = Literal["client", "server"]
Version = tuple[int, ...]


def parse_version(text: str) -> Version:
    """Major, minor and patch. A pre-release counts as its release."""
    numbers = [int(number) for number in re.findall(r"[0-9]{1,9}", text)]
    return tuple([*numbers, 0, 0, 0][:3])


class Range(msgspec.Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    since: str = "0"
    before: str = "999999"

    def holds(self, version: str) -> bool:
        return parse_version(self.since) <= parse_version(version) < parse_version(self.before)

    def covers(self, other: "Range") -> bool:
        return self.holds(other.since) and parse_version(other.before) <= parse_version(self.before)


class Sdk(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    registry: Literal["pypi", "npm"]
    packages: dict[Party, list[str]]
    built_on: str | None = None


class Sign(Range, kw_only=True, frozen=True):
    sdk: str
    party: Party = "server"
    on: list[str]
    pattern: str
    is_proof: bool = False
    only_narrows: bool = False
    high_level: bool = False
    reports_version: bool = False


class Fault(Range, kw_only=True, frozen=True):
    sdk: str
    party: Party = "server"
    checks: list[str]
    message: str = ""
    high_level: bool = False
    behaviour: str
    remedy: str


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files("mcp_trace.sdks").joinpath(name).read_text("utf-8"))


@cache
def sdks() -> dict[str, Sdk]:
    return msgspec.convert(_read("sdks.toml"), dict[str, Sdk])


@cache
def signs() -> dict[str, Sign]:
    return msgspec.convert(_read("signs.toml"), dict[str, Sign])


@cache
def faults() -> dict[str, Fault]:
    return msgspec.convert(_read("faults.toml"), dict[str, Fault])
