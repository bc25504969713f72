"""The URLs and listening addresses that users give."""

import ipaddress
import socket
from urllib.parse import urlsplit

from yarl import URL

LOOPBACK = "127.0.0.1"


class BadAddress(Exception):
    """The message is for the user. It never quotes the URL, since a URL can hold a key."""


class HasCredentials(BadAddress):
    """The URL has a user name or a password in it."""


def parse_url(text: str, schemes: tuple[str, ...]) -> URL:
    try:
        url = URL(text.strip())
        (url.raw_host or "").encode("idna")  # This refuses a host that could not be looked up.
    except ValueError as error:
        raise BadAddress("is not a valid URL") from error
    if url.scheme not in schemes or not url.host or url.port == 0:
        raise BadAddress(f"must start with {' or '.join(f'{s}://' for s in schemes)} and a host")
    if url.user is not None or url.password is not None:
        raise HasCredentials("must not hold a user name or password")
    return url.with_fragment(None)


def same_origin(one: URL, other: URL) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def listen_on(address: str) -> socket.socket:
    """Bind `HOST:PORT`, `:PORT` or `PORT`. The host is loopback unless named; 0 is any port."""
    try:
        parts = urlsplit(f"//:{address}" if address.isdigit() else f"//{address}")
        host, port = parts.hostname or LOOPBACK, parts.port
    except ValueError:
        port = None
    if port is None:
        raise BadAddress(f"takes HOST:PORT, such as {LOOPBACK}:8080, not {address!r}")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise BadAddress(f"cannot use {address}: {error.strerror}") from error


def origin_of(listener: socket.socket) -> URL:
    """Where a client on this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return URL.build(scheme="http", host=host, port=port)
