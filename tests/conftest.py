from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The labelled corpora and the specification's schemas, which are not in the repository."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("needs the corpora and schemas in ../shared")
    return SHARED
