"""Judges recorded Model Context Protocol sessions against the specification."""
