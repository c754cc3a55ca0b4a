import pkgutil

import scoutbench as sb
from scoutbench import analysis


def test_no_subpackage_hides_a_public_name():
    modules = {module.name for module in pkgutil.iter_modules(sb.__path__)}
    assert not modules & {*sb.__all__, *analysis.__all__}
    assert all(getattr(sb, name) is getattr(analysis, name) for name in analysis.__all__)
