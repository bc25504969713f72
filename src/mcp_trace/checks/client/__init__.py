"""What a server asks of a client: sampling, elicitation, roots, and the round trips for them."""
