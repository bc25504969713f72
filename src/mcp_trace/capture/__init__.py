"""Making traces: record, probe and bridge."""
