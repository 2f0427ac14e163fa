import pytest
from hypothesis import HealthCheck, settings

import gcn_core as gcn

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def cora():
    return gcn.load("cora")


@pytest.fixture(scope="session")
def cora_run(cora):
    return gcn.train(cora)
