"""An IPython shell that behaves as a kernel's does, without the kernel."""

# IPython's methods, called here on subclasses of ours, carry no annotations.
# mypy: allow-untyped-calls

import ast
import inspect
import linecache
import sys
import tempfile
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, SimpleNamespace
from typing import Any, NamedTuple

import comm
from comm.base_comm import BaseComm
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from scoutbench.running.engine.attendance import accept_stop

Bundle = dict[str, Any]


class _Formatter(DisplayFormatter):
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        return super().format(obj, include, exclude) if _shell().watched else ({}, {})


class _Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Bundle, md_dict: Bundle | None = None) -> None:
        content = {"data": format_dict, "metadata": md_dict or {}}
        _shell().publish("execute_result", {**content, "execution_count": self.prompt_count})

    def finish_displayhook(self) -> None:
        self._is_active = False

    def forget(self) -> None:
        """`flush` without its garbage collection, which costs more than a light job."""
        self._ = self.__ = self.___ = ""


class _Publisher(DisplayPublisher):
    def publish(self, data: Bundle, metadata: Any = None, *_: Any, **options: Any) -> None:
        self._validate_data(data, metadata)
        _shell().publish(
            "update_display_data" if options.get("update") else "display_data",
            {"data": data, "metadata": metadata or {}, "transient": options.get("transient")},
        )

    def clear_output(self, wait: bool = False) -> None:
        _shell().publish("clear_output", {"wait": wait})


class _Comm(BaseComm):
    """A widget's state goes into the notebook. Nothing ever answers, or waits for an answer."""

    def publish_msg(
        self,
        msg_type: str,
        data: Any = None,
        metadata: Any = None,
        buffers: Any = None,
        **keys: Any,
    ) -> None:
        content = {"data": data or {}, "comm_id": self.comm_id, **keys}
        _shell().publish(msg_type, content, tuple(map(bytes, buffers or ())))


class _Compiled(NamedTuple):
    name: str
    lines: list[str]
    body: CodeType
    last: CodeType | None
    """The closing expression, whose value becomes `_`."""
    flags: int


class Shell(InteractiveShell):
    watched = False
    """Whether anybody will see the output."""
    publish: Callable[..., None] = staticmethod(lambda *_: None)
    # Where ipywidgets learns which request an Output widget captures.
    kernel = SimpleNamespace(get_parent=lambda: {"header": {"msg_id": "run"}})

    @classmethod
    def create(cls) -> "Shell":
        if cls.initialized():
            return _shell()
        config = Config({"HistoryManager": {"enabled": False, "hist_file": ":memory:"}})
        shell = cls.instance(config=config, displayhook_class=_Hook, display_pub_class=_Publisher)
        accept_stop(shell)
        shell.set_hook("show_in_pager", lambda *_, **__: None)
        vars(comm)["create_comm"] = _Comm
        return shell

    def run(self, source: str) -> BaseException | None:
        """Run one cell, and return what it raised."""
        if self.watched:
            result = self.run_cell(source, store_history=True)
            raised: BaseException | None = result.error_before_exec or result.error_in_exec
            return raised
        try:
            self._run_unseen(source)
        except BaseException as error:
            return error
        return None

    def begin(self) -> None:
        """Make the namespace that a new kernel has."""
        self.execution_count = 1
        self.user_ns.update(self._bare)
        self.init_user_ns()
        self.user_ns.update(exit=sys.exit, quit=sys.exit, _="", __="", ___="")
        self.compile.flags = self._bare_flags

    def forget(self) -> None:
        """Drop all that the cells made. Files that they left open are flushed by this."""
        assert self.history_manager is not None
        assert isinstance(self.displayhook, _Hook)
        self.displayhook.forget()
        self.history_manager.reset(new_session=False)
        del self.history_manager.input_hist_parsed[1:], self.history_manager.input_hist_raw[1:]
        self.history_manager.db_input_cache.clear()
        self.history_manager.output_hist_reprs.clear()
        self.user_ns.clear()
        self.user_ns_hidden.clear()
        self.last_execution_result = sys.last_value = sys.last_traceback = None
        for name in self.compile._filename_map:
            linecache.cache.pop(name, None)
        self.compile._filename_map.clear()
        if widgets := sys.modules.get("ipywidgets"):
            widgets.Widget.close_all()

    def _run_unseen(self, source: str) -> None:
        """`run_cell` without its parsing and formatting, which are most of its cost."""
        count = self.execution_count
        self.execution_count += 1
        cell = _compile(source, count, self.compile.flags)
        self.compile.flags = cell.flags
        assert self.history_manager is not None
        self.history_manager.store_inputs(count, "".join(cell.lines), source)
        linecache.cache[cell.name] = (len(source), None, cell.lines, cell.name)
        with self.builtin_trap:
            self.events.trigger("pre_execute")
            try:
                self._evaluate(cell.body)
                if cell.last and (value := self._evaluate(cell.last)) is not None:
                    self.displayhook.update_user_ns(value)
            finally:
                self.events.trigger("post_execute")

    def _evaluate(self, code: CodeType) -> Any:
        value = eval(code, self.user_ns)
        return self.loop_runner(value) if code.co_flags & inspect.CO_COROUTINE else value

    # The rest overrides IPython.

    def init_ipython_dir(self, ipython_dir: str | None) -> None:
        self.set_trait("ipython_dir", tempfile.gettempdir())

    def init_profile_dir(self, profile_dir: Any) -> None:
        """A run neither reads the user's profile nor needs a home folder to make one in."""

    def init_virtualenv(self) -> None:
        """The import path is the caller's."""

    def init_display_formatter(self) -> None:
        self.display_formatter = _Formatter(parent=self)
        self.configurables.append(self.display_formatter)  # type: ignore[arg-type]

    def init_payload(self) -> None:
        super().init_payload()
        self._bare = {k: v for k, v in self.user_ns.items() if k.startswith("__") and k.strip("_")}
        self._bare_flags = self.compile.flags

    def enable_gui(self, gui: str | None = None) -> None:
        """`%matplotlib inline` calls this; there is no window to draw in."""

    def ask_exit(self) -> None:
        raise SystemExit

    def atexit_operations(self) -> None:
        """There is no history to save."""

    def _format_exception_for_storage(self, *_: Any, **__: Any) -> dict[str, Any]:
        return {}

    def _showtraceback(self, etype: Any, evalue: Any, stb: list[str]) -> None:
        self.publish("error", {"ename": etype.__name__, "evalue": str(evalue), "traceback": stb})


def refuse_input(*_: object, **__: object) -> str:
    raise StdinNotImplementedError(
        "raw_input was called, but this frontend does not support input requests."
    )


def _shell() -> Shell:
    return Shell.instance()


@lru_cache(maxsize=512)
def _compile(source: str, count: int, flags: int) -> _Compiled:
    """`flags` are the `__future__` imports of earlier cells, which carry on as in a kernel."""
    shell, name = _shell(), f"<cell {count}>"
    python = shell.transform_cell(source)
    compiler: Any = shell.compile  # its annotations take text only, though IPython gives it trees
    tree = compiler.ast_parse(python, filename=name)
    shown = tree.body and not DisplayHook.semicolon_at_end_of_expression(python)
    closing = tree.body.pop() if shown and isinstance(tree.body[-1], ast.Expr) else None
    with compiler.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
        body = compiler(tree, name, "exec")
        last = closing and compiler(ast.Expression(closing.value), name, "eval")
    return _Compiled(name, python.splitlines(keepends=True), body, last, compiler.flags)
