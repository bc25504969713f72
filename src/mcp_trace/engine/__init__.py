"""Routes subjects to checks, and tallies their verdicts."""
