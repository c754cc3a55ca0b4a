"""What the template imports, so that no job has to."""

import sys
from collections.abc import Container, Iterable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# Imported but never used here: a fork of a process that has run a query crashes or hangs.
ESSENTIAL = ("scoutbench.running.current", "scoutbench.tables.reader", "scoutbench.analysis")
# Known to be safe to import before a fork, but too slow to import for a job that has no need.
_SHAREABLE = {
    *("duckdb", "numpy", "pandas", "polars", "pyarrow", "scipy"),
    *("anthropic", "openai", "pydantic", "pydantic_ai", "scoutbench"),
}
_IRI_CHECKER = "rfc3987_syntax"


def preload(names: Iterable[str]) -> None:
    for name in names:
        # A notebook that needs a broken module fails on its own import, with a traceback.
        with suppress(Exception):
            import_module(name)


def shareable(known: Container[str]) -> tuple[str, ...]:
    """The modules imported here, beyond `known`, that the template may import for later jobs."""
    fresh = (name for name in list(sys.modules) if name not in known)
    return tuple(name for name in fresh if name.partition(".")[0] in _SHAREABLE)


def open_duckdb() -> None:
    """Start DuckDB, which is half the cost of a light job and cannot be done before a fork."""
    with suppress(Exception):
        from scoutbench.tables.sql.engine import parser

        parser().close()


def import_jsonschema() -> ModuleType:
    """Import jsonschema, putting off its checker of the `iri` format until one is checked.

    That optional package comes with JupyterLab and spends over a second building a grammar.
    """
    if "jsonschema" in sys.modules or _IRI_CHECKER in sys.modules or not find_spec(_IRI_CHECKER):
        return import_module("jsonschema")
    deferred = ModuleType(_IRI_CHECKER)
    vars(deferred)["is_valid_syntax"] = lambda term, value: import_module(
        _IRI_CHECKER
    ).is_valid_syntax(term, value)
    sys.modules[_IRI_CHECKER] = deferred
    try:
        return import_module("jsonschema")
    finally:
        del sys.modules[_IRI_CHECKER]
