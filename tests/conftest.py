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


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the browser, the server and the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        slow = [item for item in items if item.get_closest_marker("slow") or "browser" in item.path.parts[-2:]]
        items[:] = [item for item in items if item not in slow]
        config.hook.pytest_deselected(items=slow)


@pytest.fixture(scope="session")
def cora():
    return gcn.load("cora")


@pytest.fixture(scope="session")
def cora_run(cora):
    return gcn.train(cora)
