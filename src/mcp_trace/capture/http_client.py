"""An HTTP client that shows the wire as it is."""

import ssl

import aiohttp

MAX_HEADER_BYTES = 1024 * 1024
# Shorter than servers keep an idle connection, so that we never send into one that is closing.
_IDLE_SECONDS = 1.0
_CONNECT_SECONDS = 30.0


def plain_session(tls: ssl.SSLContext | None = None) -> aiohttp.ClientSession:
    """A session with no cookies, proxies, decompression, headers of its own or read time-out.

    Pass `allow_redirects=False` to each request, and read bodies by `content.iter_any()`.
    """
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=tls or True, limit=0, keepalive_timeout=_IDLE_SECONDS),
        timeout=aiohttp.ClientTimeout(total=None, connect=_CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        auto_decompress=False,
        trust_env=False,
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
    )


def describe(error: BaseException) -> str:
    """What went wrong, without the URL and the headers that aiohttp's own text can hold."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = error.certificate_error
        return f"its certificate is not trusted ({getattr(cause, 'verify_message', cause)})"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"cannot connect to {error.host}:{error.port} ({error.os_error})"
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, aiohttp.ClientResponseError):
        return "its answer is not valid HTTP"
    return f"the connection broke ({type(error).__name__})"
