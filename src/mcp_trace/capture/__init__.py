"""The commands that produce traces: record, probe and bridge."""
