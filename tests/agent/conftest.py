import pytest

from tests.agent.support import load_errors, model_scout
from tests.models import ModelServer


@pytest.fixture
def server(request):
    with ModelServer(getattr(request, "param", "openai")) as server:
        yield server


@pytest.fixture
def errors(bench, server):
    """A workspace with the model, 37 exceptions and the scout `errors`."""
    bench = load_errors(server.connect(bench))
    model_scout(bench)
    return bench
