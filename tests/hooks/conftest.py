# These suites are input. They need other environments, and the tests here run them.
collect_ignore = ["suites"]
