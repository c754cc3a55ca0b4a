"""What the template imports, so that no job has to."""

import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# Imported but never used here: a fork of a process that has run a query crashes or hangs.
_LIBRARIES = ("duckdb", "polars", "pyarrow", "numpy", "sqlglot")
_OURS = ("scoutbench.analysis", "scoutbench.tables.reader", "scoutbench.running.current")
_IRI_CHECKER = "rfc3987_syntax"


def preload() -> None:
    for name in (*_LIBRARIES, *_OURS):
        # A notebook that needs a broken module fails on its own import, with a traceback.
        with suppress(Exception):
            import_module(name)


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
