"""RFC 6570 templates, as far as single string values need."""

import re
from collections.abc import Mapping
from urllib.parse import quote

_EXPRESSION = re.compile(r"\{([+#./;?&]?)([^{}]*)\}")
_RESERVED = ":/?#[]@!$&'()*+,;="
_SEPARATORS = {"": ",", "+": ",", "#": ",", "?": "&"}


def variables(template: str) -> list[str]:
    specs = (spec for found in _EXPRESSION.finditer(template) for spec in found[2].split(","))
    return list(dict.fromkeys(_parse(spec)[0] for spec in specs))


def expand(template: str, values: Mapping[str, str]) -> str:
    def replace(found: re.Match[str]) -> str:
        operator, parts = found[1], []
        for name, length in map(_parse, found[2].split(",")):
            safe = _RESERVED if operator in ("+", "#") else ""
            text = quote(values[name][:length], safe=safe, errors="replace")
            parts.append(f"{name}={text}" if operator in (";", "?", "&") else text)
        return operator.strip("+") + _SEPARATORS.get(operator, operator).join(parts)

    return _EXPRESSION.sub(replace, template)


def could_match(template: str, uri: str) -> bool:
    """Compares only the text before the first variable, so it may wrongly say yes."""
    return uri.startswith(template.partition("{")[0])


def _parse(spec: str) -> tuple[str, int | None]:
    name, _, length = spec.rstrip("*").partition(":")
    return name, int(length[:4]) if length.isdecimal() else None
