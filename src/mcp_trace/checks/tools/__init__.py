"""Tools: their definitions, their lists and their results."""
