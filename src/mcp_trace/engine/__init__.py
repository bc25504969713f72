"""Runs the checks on each subject of a trace, and counts their verdicts."""
