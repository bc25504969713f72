"""The settings that let more pass. A pull request can edit a config file, so reports name them."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Final

from mcp_trace.run.options import OPTIONS, Options

_LOOSENS: Final[dict[str, Callable[[Any], bool]]] = {
    "traces": lambda patterns: any(pattern.startswith("!") for pattern in patterns),
    "reports": lambda patterns: any(pattern.startswith("!") for pattern in patterns),
    "revision": bool,
    "party": lambda party: party != "both",
    "fail_on": lambda severity: severity == "never",
    "allow_partial": bool,
    "ignore": bool,
    "baseline": bool,
    "write_baseline": bool,
    "write_contract": bool,
    "fail_on_change": lambda mildest: mildest != "any",
    "job_summary": lambda is_written: not is_written,
    "annotations": lambda are_written: not are_written,
}
"""For each option that can loosen the gate or hide its result: whether a value does."""


def loosenings(options: Options, from_config: Mapping[str, Any]) -> list[str]:
    """Each loosening among the config's values, as a line of that file."""
    values = {name: getattr(options, name) for name in _LOOSENS if name in from_config}
    return [
        f"{OPTIONS[name].key} = {json.dumps(value, ensure_ascii=False)}"
        for name, value in values.items()
        if _LOOSENS[name](value)
    ]
