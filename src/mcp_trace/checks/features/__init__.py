"""Checks of the utilities, and of resources, prompts and subscriptions."""
