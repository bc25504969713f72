"""Records the traffic between a real client and a real server."""
