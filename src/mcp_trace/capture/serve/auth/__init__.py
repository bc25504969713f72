"""A mock authorization server, and the scenarios in which a client must sign in."""
