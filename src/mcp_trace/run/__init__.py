"""Turns options into reports."""
