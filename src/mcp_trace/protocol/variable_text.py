"""Finds the parts of a name that differ from run to run: random IDs and times."""

import re
from typing import Final

PLACEHOLDER: Final = "#"

_UUID: Final = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_LONG_HEX: Final = r"(?<![0-9a-z])(?=[a-f]{0,15}\d)[0-9a-f]{16,}(?![0-9a-z])"
_ULID: Final = r"(?-i:\b0[0-9A-HJKMNP-TV-Z]{25}\b)"
_DAY: Final = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:s?day|nesday|rsday|urday)?"
_MONTH: Final = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_WRITTEN_DATE: Final = (
    rf"\b(?:{_DAY},? )?(?:{_MONTH} {{1,2}}\d\d?\b|\d\d?[ /-]{_MONTH}(?=[ /-]\d{{4}}))"
)
_HALF_OF_DAY: Final = r"(?<=:\d\d)\s?[ap]m\b"
_DATE: Final = r"(?:19|20)\d\d[-/_]?(?:0[1-9]|1[0-2])[-/_]?[0-3]\d"
_FRACTION_AND_ZONE: Final = r"(?:[.,-]\d+)?(?:Z|(?:[+-]|%2B)\d\d(?::|%3A)?\d\d)?"
_DATE_AND_TIME: Final = rf"{_DATE}[T _-]?\d\d(?:(?:[:._-]|%3A)?\d\d){{1,2}}{_FRACTION_AND_ZONE}"
_CLOCK: Final = rf"\d\d?:\d\d:\d\d{_FRACTION_AND_ZONE}"
_UNIX_TIME: Final = r"1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?"

_IDS: Final = re.compile(f"{_UUID}|{_LONG_HEX}|{_ULID}", re.IGNORECASE)
_WORDS: Final = re.compile(f"{_WRITTEN_DATE}|{_HALF_OF_DAY}", re.IGNORECASE)
_TIMES: Final = re.compile(rf"(?<!\d)(?:{_DATE_AND_TIME}|{_CLOCK}|{_UNIX_TIME})(?!\d)")
_DATES: Final = re.compile(rf"(?<!\d){_DATE}(?!\d)")


def without_uuids(text: str) -> str:
    return re.sub(_UUID, PLACEHOLDER, text, flags=re.IGNORECASE)


def without_ids(text: str, placeholder: str = PLACEHOLDER) -> str:
    return _IDS.sub(placeholder, text)


def without_ids_and_day_names(text: str) -> str:
    """Replaces all that varies and is not just digits."""
    return _WORDS.sub(PLACEHOLDER, without_ids(text))


def without_ids_and_times(text: str) -> str:
    return _TIMES.sub(PLACEHOLDER, without_ids_and_day_names(text))


def without_dates(text: str) -> str:
    return _DATES.sub(PLACEHOLDER, text)
