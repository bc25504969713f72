"""Groups the events of HTTP traffic into exchanges, and the exchanges into flows."""
