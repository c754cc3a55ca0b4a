import pytest

from tests.agent.support import model_scout
from tests.models import ModelServer
from tests.outside.site import Site


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def errors(bench, server):
    bench = server.connect(bench)
    model_scout(bench)
    return bench
