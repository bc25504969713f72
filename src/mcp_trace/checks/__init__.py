"""Small named functions that judge one subject each, in packages that mirror the topics of the
specification. The catalog cites them by name; CONTRIBUTING.md shows how to add one."""
