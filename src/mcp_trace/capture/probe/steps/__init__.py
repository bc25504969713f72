"""The things that a probe does in a session, with one file for each topic."""
