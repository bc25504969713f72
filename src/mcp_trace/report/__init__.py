"""The report: one model behind every output."""
