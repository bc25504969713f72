"""What a report says about the SDKs behind its traces."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class SdkSigns:
    """What one party's messages in one trace show of its SDK."""

    party: Literal["client", "server"]
    signs: list[str] = field(default_factory=list)
    """The names of rows in `sdks/signs.toml`."""
    version: str | None = None
    """The version that the server gave as its own."""


@dataclass(frozen=True, kw_only=True)
class SdkFault:
    """A known behaviour of an SDK that explains a finding."""

    id: str
    sdk: str
    version: str | None = None
    behaviour: str
    remedy: str
    """The version or setting that mends it, or that none does."""
    evidence: str

    @property
    def sentence(self) -> str:
        name = f"{self.sdk} {self.version}" if self.version else self.sdk
        return f"{name} {self.behaviour} {self.remedy} (Recognized by {self.evidence}.)"


def distinct_faults(faults: Iterable[SdkFault]) -> list[SdkFault]:
    """One entry for each behaviour. Of several, it keeps one that knows the version."""
    best: dict[str, SdkFault] = {}
    for fault in sorted(faults, key=lambda f: (f.id, not f.version, f.evidence, f.version)):
        best.setdefault(fault.id, fault)
    return list(best.values())
