"""Relays between a client on stdio, called the agent, and a server on HTTPS."""
