"""A scripted server that provokes a client, and records what the client does."""
