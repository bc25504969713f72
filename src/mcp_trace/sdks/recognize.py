"""Decides which SDK a party runs on, from the signs in its trace and from lock files."""

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from mcp_trace.report.sdks import SdkSigns
from mcp_trace.sdks.knowledge import Party, Range, Sign, parse_version, sdks, signs

_FIRST_MAJOR: Final = re.compile(r"1\.(?:[2-9]|[1-9][0-9])\.[0-9]{1,3}")
"""The versions that a server class with `reports_version` can have."""


class Locked(NamedTuple):
    """A package that a lock file lists."""

    registry: str
    name: str
    version: str
    path: str


class Recognized(NamedTuple):
    sdk: str
    range: Range
    versions: list[str]
    """Those that it may have; empty when only `range` is known."""
    is_high_level: bool
    version_source: str = ""

    def is_within(self, versions: Range) -> bool:
        if self.versions:
            return all(map(versions.holds, self.versions))
        return versions.covers(self.range)


def recognize(seen: SdkSigns, locked: Sequence[Locked]) -> Recognized | None:
    """The one SDK that the evidence shows. A lock file alone shows none: tests may be its user."""
    known = [signs()[name] for name in seen.signs if name in signs()]
    found = {
        name: match
        for name in sdks()
        if (match := _match(name, [sign for sign in known if sign.sdk == name], seen, locked))
    }
    for name, sdk in sdks().items():
        base = found.get(sdk.built_on or "")
        # Where a framework is installed, the signs of the SDK under it may come through it.
        may_be_hidden = base and not base.is_high_level and _packages(name, seen.party, locked)
        if base and (name in found or may_be_hidden):
            del found[base.sdk]
    return found.popitem()[1] if len(found) == 1 else None


def _match(
    sdk: str, shown: list[Sign], seen: SdkSigns, locked: Sequence[Locked]
) -> Recognized | None:
    telling = [sign for sign in shown if not sign.only_narrows]
    if not telling:
        return None
    possible = Range(
        since=max((sign.since for sign in shown), key=parse_version),
        before=min((sign.before for sign in shown), key=parse_version),
    )
    if not possible.holds(possible.since):  # The signs are of different versions.
        return None
    packages = [p for p in _packages(sdk, seen.party, locked) if possible.holds(p.version)]
    if not (packages or len(telling) > 1 or telling[0].is_proof):
        return None
    match = Recognized(sdk, possible, [], any(sign.high_level for sign in shown))
    reports_version = possible.before == "2" and any(sign.reports_version for sign in shown)
    given = seen.version or ""
    # What ran outranks what is locked, unless the server has put its own version in its place.
    if reports_version and _FIRST_MAJOR.fullmatch(given) and possible.holds(given):
        return match._replace(versions=[given], version_source="its server info")
    paths = sorted({package.path for package in packages})
    versions = sorted({package.version for package in packages})
    return match._replace(versions=versions, version_source=", ".join(paths[:3]))


def _packages(name: str, party: Party, locked: Sequence[Locked]) -> list[Locked]:
    sdk = sdks()[name]
    return [p for p in locked if p.registry == sdk.registry and p.name in sdk.packages[party]]
