import pytest

from tests.trials.support import open_shop


@pytest.fixture
def shop(bench):
    return open_shop(bench)
