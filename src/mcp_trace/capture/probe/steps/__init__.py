"""The things that a probe does in a session, one topic a file."""
