"""Runs inside the user's Python, 3.10 or later, and imports only the standard library."""
