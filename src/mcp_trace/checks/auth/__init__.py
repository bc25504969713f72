"""Authorization over HTTP: challenges, tokens and the discovery documents."""
