"""Relays between an agent on stdio and a server on HTTPS."""
