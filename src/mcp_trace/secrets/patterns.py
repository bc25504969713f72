"""What a secret looks like, by its name or by its shape. Every search here takes linear time."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Final

MASK: Final = "[masked]"
_PAIR_VALUE_KEYS: Final = frozenset({"value", "Value", "val"})

_CREDENTIAL_ENDINGS: Final = (
    *("authorization", "cookie", "cookies", "password", "passwd", "passphrase", "secret", "token"),
    *("apikey", "accesskey", "secretkey", "privatekey", "subscriptionkey", "authkey", "jwt"),
    *("credential", "credentials", "codeverifier", "clientassertion", "devicecode", "dpop"),
)
_HARMLESS_ENDINGS: Final = ("progresstoken", "pagetoken", "allowcredentials")
# Only reports hide these too. Recorders and fingerprints keep to the names above.
_OTHER_SECRET_NAME: Final = re.compile(
    r"(?i:(?:.*[_.-])?(?:pass|passwords)|.+[_.-]pwd|secrets"
    r"|.*(?:account|encryption|signing|master|license|api)[_. -]?keys?"
    r"|.*(?:connection_?string|password_?hash|secret_key_base))"
    r"|[Pp]wd|[A-Z\d#_]+_(?:KEY|PAT)"
    r"|(?:[A-Z\d#_]+_)?(?:PASSWORD|SECRET|TOKEN|KEY)_(?:[\d#]+|DEV|TEST|STAGING|PROD|PRODUCTION)"
)
# These may as well name a setting, as in `auth=none`, so the value decides.
_DOUBTFUL_NAME: Final = re.compile(
    r"(?i:(?:.*[_.-])?(?:auth|bearer|creds|otp|passcode|pat|pw|sig))|.*[a-z]Auth"
)
# A finding's subject has `#` for each number.
LOOKS_SECRET: Final = (
    r"(?=[\w+-]{0,64}[\d#])(?=[\d#]{0,64}[A-Za-z])(?=[\w#+-]{8})(?![\w-]{0,64}(?i:oauth))"
)
"""Matches before a value that has both letters and digits, which few words or settings have."""

_PRIVATE_KEY: Final = re.compile(
    r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z)"
)
_USERINFO: Final = re.compile(r"(?<=://)[^\s/?#\"<>]+(?=@)")
# `=?base64?…?=` is how MCP encodes a header's value, and is not a query.
_QUERY_VALUE: Final = re.compile(
    r"((?:(?<!=\?(?i:base64))[?&]|(?<=\S)#)[\w.%\[\]-]{1,64}=)[^\s&#\"'<>`]*[^\s&#\"'<>`.,;)]"
)
_SCHEME_VALUE: Final = re.compile(
    r"(?i)\b((?:bearer|basic|dpop) {1,8})([\w.~+/-]*[\w~+/-]=*)(?![\w=\"])"
)
# In quoted JSON a backslash follows these, which makes them look like padded Base64.
_CHALLENGE_PARAMETERS: Final = (
    "resource_metadata=",
    "error=",
    "error_description=",
    "realm=",
    "scope=",
)
_NAMED_VALUE: Final = re.compile(
    r"(?<![\w-])([\w-]{3,64})(\\{0,8}[\"']? {0,8}[:=] {0,8})"
    r"(?=[^\s{\[]|\[(?!masked))"
)
_VALUE: Final = re.compile(
    r"\\{1,8}\"(?P<escaped>(?:[^\\]|\\(?!\\{0,8}\"))*+)|\"(?P<quoted>(?:[^\"\\]|\\.)*+)"
    r"|'(?P<single>[^']*+)"
    r"|(?i:(?:bearer|basic|dpop|token) +)?(?P<bare>[^\s\"',;&}]*+)"
)
_COOKIES: Final = re.compile(r"(?i)(cookie: {0,8})[^\s\"=]{1,256}=[^\r\n\"]*")
_KNOWN_TOKEN: Final = re.compile(
    r"(?<![A-Za-z0-9])(?:eyJ[\w-]{8,}(?:\.[\w-]*){0,4}"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|[sr]k_(?:live|test)_|whsec_"
    r"|sk-(?:ant|proj)-|ya29\.|pypi-AgE)[\w-]{8,}"
    r"|(?:sk-|npm_|hf_|gsk_|ntn_|lin_api_)[A-Za-z0-9]{16,}[\w-]*"
    r"|AIza[\w-]{30,}|(?:AKIA|ASIA)[A-Z0-9]{16})"
)
_LONG_RUN: Final = re.compile(r"[A-Za-z0-9_+/-]{20,}={0,2}")
_MAY_BE_TOKEN: Final = re.compile(r"[\w+/.-]{11}|(?i:bearer|basic|dpop) ")
_HEX_ID: Final = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{24,}")
_WORD: Final = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")


def _normalize(name: str) -> str:
    return name[-64:].lower().replace("-", "").replace("_", "").replace(" ", "")


def is_credential_name(name: str) -> bool:
    """Whether a member or header of this name holds a credential."""
    normalized = _normalize(name)
    return normalized.endswith(_CREDENTIAL_ENDINGS) and not normalized.endswith(_HARMLESS_ENDINGS)


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Whether a report hides this member's value: a credential, or a session's id."""
    return _is_hidden_in_fingerprints(name) or bool(_OTHER_SECRET_NAME.fullmatch(name[-64:]))


@lru_cache(maxsize=4096)
def _is_hidden_in_fingerprints(name: str) -> bool:
    return is_credential_name(name) or _normalize(name).endswith("sessionid")


@lru_cache(maxsize=4096)
def is_doubtful_name(name: str) -> bool:
    """Whether this name marks a secret only if its value looks like one."""
    return _DOUBTFUL_NAME.fullmatch(name[-64:]) is not None


def is_doubtful_secret(name: str, value: object) -> bool:
    return is_doubtful_name(name) and _looks_secret(value)


def _looks_secret(value: object) -> bool:
    return isinstance(value, str) and re.match(LOOKS_SECRET, value) is not None


def is_paired_secret(key: object, holder: Mapping[Any, Any]) -> bool:
    """Whether this is the value of a pair such as `{"name": "API_KEY", "value": "x"}`."""
    if key not in _PAIR_VALUE_KEYS:
        return False
    names = map(holder.get, ("name", "key", "Name", "Key"))
    return any(isinstance(name, str) and is_secret_name(name) for name in names)


def is_secret_pair(item: object) -> bool:
    """Whether this item of a list is a pair such as `["x-api-key", "k3y-0001"]`."""
    match item:
        case [str(name), value]:
            return is_secret_name(name) and _looks_secret(value)
    return False


def mask_urls(text: str) -> str:
    """Masks the user, password and query values of the URLs in a text."""
    text = _mask_userinfo(text)
    return _QUERY_VALUE.sub(rf"\1{MASK}", text) if "=" in text else text


def _mask_userinfo(text: str) -> str:
    return _USERINFO.sub(MASK, text) if "@" in text else text


def mask_for_fingerprint(text: str) -> str:
    """Hides credentials, and values that look like tokens.

    Baselines and fingerprints hold its results, so they must not change. Add new rules to `mask`.
    """
    text = mask_credentials(text, in_urls=mask_urls)
    return _LONG_RUN.sub(_mask_long_run, text)


def mask_credentials(text: str, in_urls: Callable[[str], str] = _mask_userinfo) -> str:
    """Hides only what its name or its prefix shows to be a credential."""
    if "-----" in text:
        text = _PRIVATE_KEY.sub(MASK, text)
    if ":" in text or "=" in text:
        text = in_urls(_COOKIES.sub(rf"\1{MASK}", text) if "=" in text else text)
        text = replace_spans(text, named_values(text))
    # A faulty server can cause a million quotations, and most are plain words.
    if not _MAY_BE_TOKEN.search(text):
        return text
    return _SCHEME_VALUE.sub(_mask_scheme_value, _KNOWN_TOKEN.sub(MASK, text))


def replace_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    kept: list[str] = []
    done = 0
    for start, end in spans:
        kept += text[done:start], MASK
        done = end
    return "".join(kept) + text[done:]


def named_values(text: str) -> Iterator[tuple[int, int]]:
    """Finds the value in `password=x`, `api-key: x` and `"token": "x"`."""
    done = 0
    for named in _NAMED_VALUE.finditer(text):
        if named.start() < done or not _is_hidden_in_fingerprints(named[1]):
            continue
        start, end, is_bare = value_at(text, named.end())
        if start < end and not (is_bare and named[2] == ": " and is_prose(text, start, end)):
            yield start, (done := end)


def is_prose(text: str, start: int, end: int) -> bool:
    """In "Invalid token: expected a string", the word after the name is no value."""
    return re.match(r"[A-Z]?[a-z]{1,12} [a-z]", text[start : end + 2]) is not None


def value_at(text: str, at: int, stop: int | None = None) -> tuple[int, int, bool]:
    """The start and end of the value that stands here, and whether it has no quotes."""
    value = _VALUE.match(text, at, len(text) if stop is None else stop)
    if value is None or value.lastgroup is None:
        return at, at, True
    return *value.span(value.lastgroup), value.lastgroup == "bare"


def _mask_scheme_value(found: re.Match[str]) -> str:
    # "a Bearer token" is prose, and `Bearer realm="x"` a challenge.
    is_word = re.fullmatch(r"[A-Za-z][a-z]{0,15}(?:[-_/][a-z]{1,15})?|[A-Z]{1,6}", found[2])
    is_parameter = found[2] in _CHALLENGE_PARAMETERS
    return found[0] if is_word or is_parameter else found[1] + MASK


def _mask_long_run(found: re.Match[str]) -> str:
    run = found[0]
    segments = run.split("/")
    # Base64 holds slashes too, but a path has a segment that is a plain word.
    is_path = len(segments) > 1 and any(re.fullmatch(r"[a-z_-]{3,}", part) for part in segments)
    parts = segments if is_path else [run]
    return "/".join(MASK if _looks_random(part) else _mask_hex(part) for part in parts)


def _mask_hex(text: str) -> str:
    return _HEX_ID.sub(lambda found: found[0] if _is_number_or_filler(found[0]) else MASK, text)


def _is_number_or_filler(digits: str) -> bool:
    """Neither a big number nor filler such as `aaaa…` is a secret."""
    return digits.isdigit() or len(set(digits)) < 3


def _looks_random(run: str) -> bool:
    """Names are made of words; random text changes case or turns to digits every few letters."""
    if len(run) < 20:
        return False
    pieces = re.split(r"[-_/]", run)
    words = _WORD.findall(run)
    word_breaks = len(words) - sum(1 for piece in pieces if piece)
    in_words = sum(len(word) for word in words if _is_pronounceable(word))
    return word_breaks * 6 >= len(run) and in_words < 0.6 * sum(map(len, words))


def _is_pronounceable(word: str) -> bool:
    return (
        len(word) >= 3
        and re.search(r"(?i)[aeiouy]", word) is not None
        and re.search(r"(?i)[^aeiouy]{5}|q(?!u)|[jvwxz][^aeiouyhnpst]", word) is None
    )
