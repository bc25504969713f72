"""The JSON Schemas that tools declare: whether one is valid, and whether a value fits it.

`validity` and `fit` load jsonschema-rs, so import them on first use.
"""
