"""What the user asked of a probe."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

from mcp_trace.capture.addresses import BadAddress, HasCredentials, parse_url
from mcp_trace.capture.messages import parse_json
from mcp_trace.capture.probe.errors import ProbeError
from mcp_trace.protocol.json_values import Json
from mcp_trace.secrets import KnownSecrets, given_secrets

# What a program needs to start and find its files, on POSIX and on Windows.
_INHERITED: Final = frozenset(
    {"HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"}
    | {"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES"}
    | {"PROCESSOR_ARCHITECTURE", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME"}
    | {"USERPROFILE", "WINDIR", "LD_LIBRARY_PATH", "VIRTUAL_ENV"}
)
_OWN_HEADERS: Final = re.compile(r"accept|content-(type|length)|last-event-id|mcp-.*")
_HEADER_NAME: Final = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VARIABLE: Final = re.compile(r"\$\{(\w+)\}|(?<!\S)\$([A-Za-z_]\w*)$")


@dataclass(frozen=True)
class ToolChoice:
    calls: tuple[tuple[str, Json | None], ...] = ()
    """The tools that the user named, in order, with their arguments where those were given."""
    only_named: bool = False
    everything: bool = False
    skipped: frozenset[str] = frozenset()

    @property
    def named(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.calls))

    def allows(self, name: str, read_only: bool) -> bool:
        if self.skips(name):
            return False
        return self.everything or name in self.named or (read_only and not self.only_named)

    def skips(self, name: object) -> bool:
        """Whether this name or URI is one of `--skip`, or fits a pattern there."""
        text = name if isinstance(name, str) else None
        return text is not None and any(s == text or fnmatchcase(text, s) for s in self.skipped)


@dataclass(frozen=True)
class Settings:
    command: tuple[str, ...] = ()
    url: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    root: Path | None = None
    one_process: bool = False
    revision: str | None = None
    tools: ToolChoice = ToolChoice()
    timeout: float = 15
    max_time: float = 300
    max_requests: int = 2000
    users_limits: frozenset[str] = frozenset()
    """The flags, such as `--max-time`, whose limit the user set. Stopping there is no surprise."""

    @property
    def long_timeout(self) -> float:
        """The wait for a server that is starting, or may be busy with a cancelled call."""
        return 2 * self.timeout

    def secrets(self) -> KnownSecrets:
        return given_secrets(self.headers, self.url, self.env, self.command)


def check_url(url: str) -> str:
    try:
        parse_url(url, ("http", "https"))
    except HasCredentials:
        raise ProbeError("--url holds credentials; give them with --header instead") from None
    except BadAddress:
        example = "http://localhost:3000/mcp"
        raise ProbeError(f"--url must be an http or https URL, such as {example}") from None
    return url.strip()


def parse_calls(options: Iterable[str]) -> list[tuple[str, Json | None]]:
    calls = []
    for option in options:
        name, given, text = option.partition("=")
        if not name:
            raise ProbeError("--call needs a tool's name, as NAME or NAME=JSON")
        try:
            arguments = parse_json(text.encode()) if given else None
        except (ValueError, RecursionError) as error:
            raise ProbeError(f"--call {name}: the arguments are not JSON: {error}") from None
        if given and not isinstance(arguments, dict):
            raise ProbeError(f"--call {name}: the arguments must be a JSON object")
        calls.append((name, arguments))
    return calls


def server_environment(options: Iterable[str], environ: Mapping[str, str]) -> dict[str, str]:
    env = {name: value for name, value in environ.items() if name.upper() in _INHERITED}
    for option in options:
        name, given, value = option.partition("=")
        if not name:
            raise ProbeError("--env needs a variable's name, as NAME or NAME=VALUE")
        if not given and name not in environ:
            raise ProbeError(f"--env {name}: the variable is not set")
        env[name] = value if given else environ[name]
    return env


def parse_headers(options: Iterable[str], environ: Mapping[str, str]) -> dict[str, str]:
    """Names come back in lower case. `${NAME}`, or `$NAME` as the last word, is a variable."""
    headers = {}
    for number, option in enumerate(options, 1):
        name, colon, value = (part.strip() for part in option.partition(":"))
        if not colon or not _HEADER_NAME.fullmatch(name):
            raise ProbeError(f"--header number {number} is not of the form 'Name: value'")
        if _OWN_HEADERS.fullmatch(name.lower()):
            raise ProbeError(f"--header {name}: the probe sets this header itself")
        for found in _VARIABLE.finditer(value):
            if not environ.get(variable := found[1] or found[2], "").strip():
                raise ProbeError(f"--header {name}: the variable {variable} is empty or not set")
        value = _VARIABLE.sub(lambda found: environ[found[1] or found[2]].strip(), value)
        if not value.replace("\t", " ").isprintable():
            raise ProbeError(f"--header {name}: the value holds a control character")
        headers[name.lower()] = value
    return headers
