"""Checks of authorization over HTTP: challenges, tokens and the discovery documents."""
