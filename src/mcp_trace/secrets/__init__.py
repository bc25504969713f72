"""Masks credentials: in the text that reports quote, and in the traces that recorders write."""

from mcp_trace.secrets.excerpts import excerpt
from mcp_trace.secrets.http import mask_document, mask_given_header, mask_headers, mask_target
from mcp_trace.secrets.known import KnownSecrets, credentials_in, given_secrets
from mcp_trace.secrets.masker import Masker
from mcp_trace.secrets.patterns import (
    MASK,
    is_credential_name,
    is_secret_name,
    mask_for_fingerprint,
    mask_urls,
)
from mcp_trace.secrets.seen import SHORTEST_SECRET, SeenSecrets, is_under_secret_name
from mcp_trace.secrets.text import is_secret_flag, mask

__all__ = [
    "MASK",
    "SHORTEST_SECRET",
    "KnownSecrets",
    "Masker",
    "SeenSecrets",
    "credentials_in",
    "excerpt",
    "given_secrets",
    "is_credential_name",
    "is_secret_flag",
    "is_secret_name",
    "is_under_secret_name",
    "mask",
    "mask_document",
    "mask_for_fingerprint",
    "mask_given_header",
    "mask_headers",
    "mask_target",
    "mask_urls",
]
