"""A server's contract: what it offers, and which changes to that break its callers."""
