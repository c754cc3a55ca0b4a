import pytest


@pytest.fixture(scope="session")
def clickhouse(tmp_path_factory):
    """One for all the tests, because a process can embed only one."""
    from tests.tables.embedded import serve

    with serve(tmp_path_factory.mktemp("clickhouse")) as server:
        yield server
