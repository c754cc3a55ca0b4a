import pytest

from tests.widgets.support import load_orders


@pytest.fixture
def shop(bench):
    return load_orders(bench)


@pytest.fixture
def watched(shop):
    """The shop, with a scout named `orders` that splits by region."""
    parameters = {"table": "orders", "bucket": "1d", "dimensions": ["region"]}
    shop.scouts.create("orders", source="anomaly", parameters=parameters)
    return shop
