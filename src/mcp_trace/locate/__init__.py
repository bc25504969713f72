"""Finds the line of the user's repository that defines or prints what a finding is about."""

from mcp_trace.locate.place import parse_anchor, place_findings

__all__ = ["parse_anchor", "place_findings"]
