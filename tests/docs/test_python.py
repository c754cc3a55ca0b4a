"""docs/python.md lists what `sb` and `bench` offer, and nothing that they do not."""

import scoutbench as sb
from scoutbench.running.run import Run
from tests.docs.pages import DOCS, code, tables

TABLES = tables(DOCS / "python.md")


def listed(heading, column=0):
    return {name.partition("(")[0] for row in TABLES[heading] for name in code(row[column])}


def test_every_function_of_the_package_is_listed():
    assert listed("`sb`") == {name for name in dir(sb) if name.islower()} | {"ScoutbenchError"}


def test_every_method_and_service_of_a_workbench_is_listed():
    public = {name for name in vars(sb.Workbench) if not name.startswith("_")}
    assert listed("`bench`") | listed("Services") == public


def test_each_service_has_the_methods_listed_for_it(bench):
    for services, methods, *_ in TABLES["Services"]:
        for service in code(services):
            assert set(code(methods)) <= set(dir(getattr(bench, service))), service


def test_a_run_has_the_names_listed_for_it():
    assert listed("`run`") <= set(dir(Run))
