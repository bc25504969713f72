"""The tasks of 2025-11-25, which either party may run for the other."""
