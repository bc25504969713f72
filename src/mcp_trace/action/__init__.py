"""The GitHub Action, and the entry point of the container."""
