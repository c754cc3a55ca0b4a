"""Giving a job its folder, environment and imports, and taking them away afterwards."""

import builtins
import os
import site
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import machinery
from pathlib import Path
from types import CodeType

from scoutbench.running.engine.wire import Setting

# As ipykernel sets them.
_KERNEL_ENVIRONMENT = {
    "TERM": "xterm-color",
    "CLICOLOR": "1",
    "FORCE_COLOR": "1",
    "CLICOLOR_FORCE": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
}
_INLINE_PLOTS = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
_INSTALLED = tuple(
    f"{folder}{os.sep}"
    for folder in (
        Path(os.__file__).parent,
        Path(__file__).parents[2],
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
)


@contextmanager
def surroundings(setting: Setting) -> Iterator[None]:
    _set_environment({**_INLINE_PLOTS, **setting.environment, **_KERNEL_ENVIRONMENT})
    os.chdir(setting.cwd)
    modules, names, depth = set(sys.modules), dict(vars(builtins)), sys.getrecursionlimit()
    use_path(setting)
    try:
        with warnings.catch_warnings():
            yield
    finally:
        sys.path_hooks[:] = [hook for hook in sys.path_hooks if not isinstance(hook, _Helpers)]
        _forget_helpers(sys.modules.keys() - modules, _Helpers(setting))
        for name in vars(builtins).keys() - names:
            del vars(builtins)[name]
        vars(builtins).update(names)
        sys.setrecursionlimit(depth)


def use_path(setting: Setting) -> None:
    """The caller's import path, with the notebook's folder where a kernel has it."""
    path = list(setting.path)
    first_site = next((i for i, entry in enumerate(path) if entry.endswith("-packages")), 0)
    path.insert(first_site, setting.cwd)
    sys.path[:] = path
    sys.path_hooks.insert(0, _Helpers(setting))
    sys.path_importer_cache.pop(setting.cwd, None)


class _Helpers:
    """A path hook for the notebook's own modules: those beside it, or on a path that it added."""

    def __init__(self, setting: Setting) -> None:
        self._cwd = f"{setting.cwd}{os.sep}"
        self._callers = tuple(f"{entry}{os.sep}" for entry in setting.path)

    def holds(self, place: str) -> bool:
        place = f"{os.path.abspath(place)}{os.sep}"  # noqa: PTH100
        if place.startswith(_INSTALLED):
            return False
        return place.startswith(self._cwd) or not place.startswith(self._callers)

    def __call__(self, folder: str) -> machinery.FileFinder:
        if not (self.holds(folder) and Path(folder).is_dir()):
            raise ImportError(folder)
        return machinery.FileFinder(
            folder,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (_SourceLoader, machinery.SOURCE_SUFFIXES),
        )


class _SourceLoader(machinery.SourceFileLoader):
    """Ignores `__pycache__`, which misses an edit that keeps a file's size and second."""

    def get_code(self, fullname: str) -> CodeType:
        return _compiled(self.get_data(self.path), self.path)


@lru_cache(maxsize=256)
def _compiled(source: bytes, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)


def _forget_helpers(imported: set[str], helpers: _Helpers) -> None:
    def is_helper(name: str) -> bool:
        spec = getattr(sys.modules[name], "__dict__", {}).get("__spec__")
        if spec is None or isinstance(spec.loader, machinery.ExtensionFileLoader):
            return False
        places = [spec.origin] if spec.has_location else spec.submodule_search_locations or ()
        return any(map(helpers.holds, places))

    for name in list(filter(is_helper, imported)):
        del sys.modules[name]
    for folder, finder in list(sys.path_importer_cache.items()):
        if (finder is None or not folder.startswith(_INSTALLED)) and helpers.holds(folder):
            del sys.path_importer_cache[folder]


def _set_environment(wanted: dict[str, str]) -> None:
    if dict(os.environ) == wanted:
        return
    os.environ.clear()
    os.environ.update(wanted)
    # Both remember what the environment said when they first looked.
    tempfile.tempdir = None
    if hasattr(time, "tzset"):
        time.tzset()
