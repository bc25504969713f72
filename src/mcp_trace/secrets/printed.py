"""Finds secrets in the forms in which programs print their settings and their addresses.

A finding's subject has `#` for each number, so that counts as a digit here.
"""

import re
from collections.abc import Iterator
from typing import Final

from mcp_trace.secrets.patterns import (
    LOOKS_SECRET,
    MASK,
    is_doubtful_name,
    is_prose,
    is_secret_name,
    value_at,
)

_HINT: Final = re.compile(r"pass|pw|secret|token|key|auth|cred|pat\b|connection|bearer|otp|sig\b")
_QUOTE: Final = r"""(?:\\{0,8}["']|&quot;)"""
_GAP: Final = r"(?:[ \t]|\\t){0,40}+"
_VALUE_LABEL: Final = rf"{_QUOTE}?\b(?i:value|val){_QUOTE}?{_GAP}[:=]{_GAP}"
_NAME: Final = re.compile(r"(?<![\w#-])(?i:(?:api|access|secret|private)[ .](?=key))?[\w#-]{2,64}+")
_SECRET_IN_ITS_PLACE: Final = (";PWD", "?key", "&key", "?auth", "&auth")
"""In an ODBC string or a query these name a secret, and elsewhere they need not."""
_ASSIGNS: Final = re.compile(
    rf"(?:{_QUOTE}|\])?{_GAP}(?:=>|->|[:=\uff1a\u2502]){_GAP}(?:\n *(?={_QUOTE}))?"
    rf"|{_QUOTE}?[, ]{_GAP}{_VALUE_LABEL}"
)
_VALUE_BEFORE_NAME: Final = re.compile(
    rf"{_VALUE_LABEL}{_QUOTE}([^\"'\\]{{1,256}}+){_QUOTE}[, ]{_GAP}"
    rf"{_QUOTE}?(?i:name|key){_QUOTE}?{_GAP}[:=]{_GAP}{_QUOTE}([\w#-]{{3,64}}+)"
)
_ASSIGNS_AFTER: Final = (
    (re.compile(r"<\Z"), re.compile(">")),
    (re.compile(r"""\(b?\\*["']\Z"""), re.compile(rf"{_QUOTE}, ?(?=b?{_QUOTE})")),
    (
        re.compile(r"""(?<!:)(?<!: )\[ ?\\*["']\Z"""),
        re.compile(rf"{_QUOTE}, ?(?={_QUOTE}{LOOKS_SECRET})"),
    ),
)
"""What stands before the name, and between name and value, in XML, a tuple and a list."""
# In a sentence, only a value with letters and digits is told from the next word.
_SAYS: Final = re.compile(rf"(?: for [\w@.-]{{1,64}}(?::|(?= is )))? (?:is )?{LOOKS_SECRET}")
_DOUBTFUL_VALUE: Final = re.compile(rf"{_QUOTE}?{LOOKS_SECRET}")
_NESTED: Final = re.compile(r"\{|\[(?!masked)")
_LONGEST_ELEMENT: Final = 4096
_WRAPPER: Final = re.compile(r"(?:\w{1,20}\(|\[){0,2}b?(?=\\{0,8}[\"'])|&quot;")
_SCHEME: Final = re.compile(r"[A-Z][\w-]{1,15} (?![a-z]{1,15}\b)")
_REST_OF_WORD: Final = re.compile(r"""[^\s"'\\]*+""")
_FURTHER_ITEMS: Final = re.compile(rf"""(?:{_QUOTE}, ?{_QUOTE}[^"'\\]*+)++""")
_PASSWORD_IN_ADDRESS: Final = re.compile(
    r"""://[^\s/:@"\[]{0,64}+:(?![\d#]+[/?])([^\s@"]{1,256}+)@"""
    r"""|\w:([^\s:@"]{1,256}+)@(?:tcp|unix)\("""
    r"|jdbc:oracle:\w+:\w+/([^\s@]{1,256}+)@"
    r"""|\bmysql\w{0,8} [^\n]{0,200}?(?<= )-p([^\s"]++)"""
    r"""|\b(?:sshpass -p ?|redis-cli [^\n]{0,200}?(?<= )-a )([^\s"]++)"""
)


def printed_values(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each value that is printed under a secret's name."""
    done = 0
    for named in _NAME.finditer(text) if _HINT.search(text.lower()) else ():
        if named.start() >= done and (span := _value_of(named)):
            yield span
            done = span[1]


def values_before_names(text: str) -> Iterator[tuple[int, int]]:
    """Finds the value in `{"value": "x", "name": "API_KEY"}`."""
    for found in _VALUE_BEFORE_NAME.finditer(text) if "val" in text.lower() else ():
        if is_secret_name(found[2]) and found[1] != MASK:
            yield found.span(1)


def passwords_in_addresses(text: str) -> Iterator[tuple[int, int]]:
    """Unlike a URL's parser, this allows for a password that nobody has percent-encoded."""
    for found in _PASSWORD_IN_ADDRESS.finditer(text) if "@" in text or " -" in text else ():
        if not found[found.lastindex or 0].startswith(MASK):
            yield found.span(found.lastindex or 0)


def _value_of(named: re.Match[str]) -> tuple[int, int] | None:
    text, name, at = named.string, named[0], named.end()
    before = text[max(named.start() - 9, 0) : named.start()]
    is_certain = is_secret_name(name) or before[-1:] + name in _SECRET_IN_ITS_PLACE
    if not (is_certain or is_doubtful_name(name)):
        return None
    links = [_ASSIGNS, *(link for opener, link in _ASSIGNS_AFTER if opener.search(before))]
    link = next(filter(None, (link.match(text, at) for link in links)), None)
    link = link or (None if before.endswith("progress ") else _SAYS.match(text, at))
    if link is None:
        return None
    lead = _WRAPPER.match(text, link.end())
    if name.lower().endswith("authorization"):
        lead = lead or _SCHEME.match(text, link.end())
    at = (lead or link).end()
    # A value is read only once it is known to count, or a long one would be read at each name.
    if _NESTED.match(text, at) or not (is_certain or _DOUBTFUL_VALUE.match(text, at)):
        return None
    end_tag = text.find("</", at, at + _LONGEST_ELEMENT)
    start, end, is_bare = value_at(text, at, end_tag if end_tag >= 0 else None)
    if is_bare and name.isupper() and name != "PWD" and link[0] == "=":
        end += len(_REST_OF_WORD.findall(text[end : end + 256])[0])  # A variable may hold `;`.
    if lead and "[" in lead[0] and (further := _FURTHER_ITEMS.match(text, end)):
        end = further.end()
    if is_bare and "=" not in link[0] and is_prose(text, start, end):
        return None
    return None if text[start:end] in ("", MASK) else (start, end)
