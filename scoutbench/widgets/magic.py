"""The `%%sql` cell magic, which `%load_ext scoutbench` adds."""

from contextlib import nullcontext
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring
from IPython.display import display

from scoutbench.errors import ScoutbenchError
from scoutbench.render import html
from scoutbench.render.tables import SHOWN_ROWS, table_html
from scoutbench.running.run import Run
from scoutbench.running.session import RunSession
from scoutbench.workbench import Workbench, open


@magics_class
class Sql(Magics):
    @no_var_expand
    @magic_arguments()
    @argument("name", nargs="?", default="_sql", help="The variable that gets the polars frame.")
    @argument("--now", help="See the data as it was at this time (ISO 8601).")
    @cell_magic
    def sql(self, line: str, cell: str) -> None:
        """Run one SELECT on the workspace. `$name` binds the Python variable of that name.

        In a scout's notebook it is `run.sql`, with the run's clock and `$since`.
        """
        options = parse_argstring(self.sql, line)
        if not options.name.isidentifier():
            raise UsageError(f"{options.name!r} cannot be the name of a variable.")
        assert self.shell
        variables = self.shell.user_ns
        run = RunSession.active or _named(variables, "run", Run)
        if run and options.now:
            raise UsageError("A run has its own clock. Preview with sb.current_run(now=...).")
        try:
            with nullcontext() if run else (data := _bench(variables).data).observed(cell):
                reader = run.reader if run else data.reader(options.now)
                names = [*reader.compile(cell).parameters, *([] if run else ["since"])]
                values = {name: variables[name] for name in names if name in variables}
                frame = (run or reader).sql(cell, values)
        except ScoutbenchError as error:
            if RunSession.active:  # the harness tells a stale table from a failure by its type
                raise
            raise UsageError(str(error)) from None
        variables[options.name] = frame
        parts = [table_html(frame.head(SHOWN_ROWS).to_dicts(), frame.columns, zone=reader.zone)]
        if len(frame) > SHOWN_ROWS:
            rest = f"The first {SHOWN_ROWS} of {len(frame):,} rows. All are in {options.name}."
            parts.append(html.paragraph(rest, muted=True))
        display({"text/html": str(html.fragment(*parts)), "text/plain": repr(frame)}, raw=True)


def _named(variables: dict[str, Any], name: str, kind: type) -> Any:
    return variables[name] if isinstance(variables.get(name), kind) else None


def _bench(variables: dict[str, Any]) -> Workbench:
    return _named(variables, "bench", Workbench) or open()
