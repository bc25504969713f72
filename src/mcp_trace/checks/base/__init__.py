"""The base protocol: JSON-RPC, `_meta`, the lifecycle, versions and stdio."""
