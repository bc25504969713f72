"""The shape of every request, notification and result, in each revision.

Import it on first use: it loads pydantic's core, which does the validation.
"""
