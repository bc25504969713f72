"""Reads the client file, and the key and certificates that it names."""

import base64
import json
import os
import re
import ssl
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from yarl import URL

from mcp_trace.capture.addresses import BadAddress, parse_url
from mcp_trace.secrets import mask

_REQUIRED = ("url", "key_file")
_KEYS = (*_REQUIRED, "ca")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----(.*?)-----END CERTIFICATE-----", re.DOTALL)


class BadClientFile(Exception):
    """The message begins with the setting at fault, and never quotes the key file."""


@dataclass(frozen=True)
class ClientFile:
    url: URL
    key: str = field(repr=False)
    tls: ssl.SSLContext


def read_client_file(path: Path) -> ClientFile:
    settings = _read_settings(path)
    try:
        url = parse_url(settings["url"], ("https",))
    except BadAddress as error:
        raise BadClientFile(f"url: {error} (in {path})") from None
    # Paths are relative to the client file, since the agent chooses the working directory.
    files = {
        name: path.parent / os.path.expanduser(settings[name])
        for name in ("key_file", "ca")
        if name in settings
    }
    return ClientFile(url, _read_key(files["key_file"]), _tls_context(files.get("ca")))


def _read_settings(path: Path) -> dict[str, str]:
    try:
        settings = tomllib.loads(_read_text("client file", path))
    except tomllib.TOMLDecodeError as error:
        raise BadClientFile(f"client file: {path} is not TOML: {error}") from None
    for name, value in settings.items():
        if name not in _KEYS:
            raise BadClientFile(
                f"{mask(name)}: unknown key in {path}; the keys are {', '.join(_KEYS)}"
            )
        if not isinstance(value, str) or not value.strip():
            raise BadClientFile(f"{name}: must be a string that is not empty (in {path})")
    for name in _REQUIRED:
        if name not in settings:
            raise BadClientFile(f"{name}: missing from {path}")
    return settings


def _read_text(cause: str, path: Path) -> str:
    try:
        data = path.read_bytes()
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", error)
        # The name is not shown, since the user may have pasted the key itself in its place.
        if cause == "key_file" and not os.path.lexists(path):
            raise BadClientFile(
                f"key_file: cannot read the file that it names: {why}; give a path from the "
                "client file's folder, not the key itself"
            ) from None
        shown = path.parent / mask(path.name)
        raise BadClientFile(f"{cause}: cannot read {shown}: {why}") from None
    return data.decode(json.detect_encoding(data), errors="replace")


def _read_key(path: Path) -> str:
    words = _read_text("key_file", path).split()
    if not words:
        raise BadClientFile(f"key_file: {path} is empty")
    if len(words) > 1:
        raise BadClientFile(f"key_file: {path} must hold one token, with no white space inside")
    if not (words[0].isascii() and words[0].isprintable()):
        raise BadClientFile(f"key_file: {path} holds a character that a header cannot carry")
    return words[0]


def _tls_context(bundle: Path | None) -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if bundle is None:
        tls.load_default_certs()
        return tls
    bodies = _CERTIFICATE.findall(_read_text("ca", bundle))
    if not bodies:
        raise BadClientFile(f"ca: {bundle} holds no PEM certificate")
    for number, body in enumerate(bodies, 1):
        try:
            tls.load_verify_locations(cadata=base64.b64decode(body))
        except (ssl.SSLError, ValueError):
            raise BadClientFile(f"ca: certificate {number} in {bundle} is damaged") from None
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # The bundle may lack the root certificate.
    return tls
