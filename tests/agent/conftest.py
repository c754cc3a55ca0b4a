import pytest

from scoutbench.skills import Skill
from tests.helpers import HOUR, NOW, events
from tests.models import ModelServer


@pytest.fixture
def server(request):
    with ModelServer(getattr(request, "param", "openai")) as server:
        yield server
