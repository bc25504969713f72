"""Checks of the protocol extensions: tasks, skills and apps."""
