"""Masks credentials: in the text that reports quote, and in the traces that recorders write."""

from mcp_trace.secrets.excerpts import excerpt
from mcp_trace.secrets.http import mask_document, mask_given_header, mask_headers, mask_target
from mcp_trace.secrets.known import KnownSecrets, credentials_in, given_secrets
from mcp_trace.secrets.patterns import MASK, is_credential_name, is_secret_name, mask, mask_urls

__all__ = [
    "MASK",
    "KnownSecrets",
    "credentials_in",
    "excerpt",
    "given_secrets",
    "is_credential_name",
    "is_secret_name",
    "mask",
    "mask_document",
    "mask_given_header",
    "mask_headers",
    "mask_target",
    "mask_urls",
]
