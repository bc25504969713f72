rules:
  unpinned-uses:
    config:
      policies:
        # The examples follow the major version, as users are told to.
        org/mcp-trace-action/*: ref-pin
        "*": hash-pin
  # actionlint, which checks the inputs of a local action, knows only the `./` form.
  self-repository:
    disable: true
