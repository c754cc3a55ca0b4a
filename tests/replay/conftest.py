import pytest

from tests.replay.scouts import error_scout, load_errors


@pytest.fixture
def errors(bench):
    """A bench with a week of errors, two bursts among them, and a scout that watches them."""
    load_errors(bench)
    error_scout(bench)
    return bench
