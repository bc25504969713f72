"""Strings and numbers that may fit a shape, the plainest first. The caller must check each."""

import math
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Final

from mcp_trace.protocol.schemas.patterns import samples
from mcp_trace.protocol.schemas.shapes import Shape

INVALID_HOST: Final = "mcp-trace-probe.invalid"
"""No name under `.invalid` resolves, so a server that fetches this one reaches nobody."""

# Each address is reserved for documentation, or never resolves. Filler may go in place of `{}`.
_FORMATS: Final = {
    "date-time": ("2025-01-01T00:00:00Z", "2025-01-01T00:00:00+01:00"),
    "date": ("2025-01-01", "2025-01-02"),
    "time": ("00:00:00Z", "00:00:00"),
    "duration": ("PT1S", "PT2S"),
    **dict.fromkeys(("email", "idn-email"), (f"probe{{}}@{INVALID_HOST}",)),
    **dict.fromkeys(("hostname", "idn-hostname"), (f"{{}}{INVALID_HOST}",)),
    "ipv4": ("192.0.2.1", "192.0.2.2"),
    "ipv6": ("2001:db8::1", "2001:db8::2"),
    "uuid": ("00000000-0000-4000-8000-000000000000", "00000000-0000-4000-8000-000000000001"),
    "json-pointer": ("/example{}",),
    **dict.fromkeys(("byte", "base64"), ("ZXhhbXBsZQ==", "ZQ==")),
    **dict.fromkeys(
        ("uri", "url", "iri", "uri-reference"),
        (f"https://{INVALID_HOST}/{{}}", f"http://{INVALID_HOST}/{{}}"),
    ),
}
_FORMAT_BY_NAME: Final = re.compile(r"(ur[il]|email|hostname|uuid)s?$", re.IGNORECASE)
_ODD_STRINGS: Final = ("A", "0", "a b", "-", "a.b/c", "é", "", " ", "a\nb", "x" * 300)
_BOUNDS: Final = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


def strings(shape: Shape, name: str, lengths: Iterable[int], longest: int) -> Iterator[str]:
    """`lengths` are those to try besides the usual one. The name can suggest a format."""
    least, most = shape.least("minLength"), min(shape.most("maxLength"), longest)
    wanted = [n for n in dict.fromkeys([least, *lengths]) if least <= n <= most]
    known = next((_FORMATS[format] for format in shape.all("format") if format in _FORMATS), None)
    by_name = _FORMAT_BY_NAME.search(name)
    for form in known or (_FORMATS[by_name[1].lower()] if by_name else ()):
        fillers = [max(0, length - len(form.format(""))) for length in wanted]
        yield from (form.format("x" * filler) for filler in (*fillers, 1, 2, 3))
    if known and not shape.all("pattern"):
        return  # Any other string would break the format.
    if wanted:
        yield "example".ljust(least, "x")[: int(most)]
    for length in wanted:
        yield from (text for pattern in shape.all("pattern") for text in samples(pattern, length))
        if length:
            yield "example".ljust(length, "x")[:length]
    for length in wanted[:1]:
        yield from (odd.ljust(length, "x")[: int(most)] for odd in _ODD_STRINGS)
        if not shape.all("pattern"):  # An array may need many distinct items.
            yield from (str(number).rjust(length, "0") for number in range(longest))
    # A pattern that is not anchored allows more around its match.
    for text in (text for pattern in shape.all("pattern") for text in samples(pattern)[:1]):
        for odd in _ODD_STRINGS if wanted else ():
            yield from ((text + odd).ljust(least, "x"), (odd + text).rjust(least, "x"))


def numbers(shape: Shape, near: Iterable[float], count: int) -> Iterator[int | float]:
    """Numbers around 1, the shape's bounds and `near`, and then a run of `count`.

    The first is the allowed number nearest to 1, since numbers are often counts and durations.
    """
    low = max([*shape.all("minimum"), *shape.all("exclusiveMinimum")], default=-math.inf)
    high = min([*shape.all("maximum"), *shape.all("exclusiveMaximum")], default=math.inf)
    divisors = [_exact(divisor) for divisor in shape.all("multipleOf")]
    step = math.prod(divisors, start=Fraction(1))
    step = Fraction(step.numerator) if shape.is_integer else step
    start = _exact(min(max(1, low), high))
    points = [start, *map(_exact, [*near, *bounds_of(shape)])]
    for point in points:
        multiple = math.floor(point / step)
        yield from (_plain(step * n) for n in (multiple or 1, multiple + 1, multiple, multiple - 1))
    if not (divisors or shape.is_integer):
        yield from (_plain((a + b) / 2) for a in points for b in points)
        for offset in (Fraction(1, 2), Fraction(1, 1000), Fraction(1, 10**7)):
            yield from (_plain(point + side * offset) for point in points for side in (1, -1))
    yield from (_plain(step * (math.floor(start / step) + n)) for n in range(count))


def bounds_of(shape: Shape) -> list[float]:
    return [value for keyword, value in shape.limits if keyword in _BOUNDS]


def _exact(number: float) -> Fraction:
    """The number as it is written, so that three steps of 0.1 make 0.3."""
    return Fraction(str(number))


def _plain(number: Fraction) -> int | float:
    return int(number) if number.denominator == 1 else float(number)
