"""Compares the traces of the two sides of a gateway: its front, and its upstreams."""
