from tests.sample_runs import project  # noqa: F401
