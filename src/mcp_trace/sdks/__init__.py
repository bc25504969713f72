"""Recognizes the SDK behind a trace, and the findings that are its known behaviour."""
