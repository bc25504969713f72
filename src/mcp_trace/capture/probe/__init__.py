"""A client that drives a server through as much of the specification as it safely can."""
