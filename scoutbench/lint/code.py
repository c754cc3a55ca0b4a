"""The rules for the notebook. Code is parsed, so that comments and SQL raise no alarm."""

import ast
import re
import warnings
from collections.abc import Iterator

from scoutbench.errors import InvalidError
from scoutbench.lint.flaw import Flaw, error
from scoutbench.lint.secrets import ADVICE, is_secret
from scoutbench.skills import NOTEBOOK, Skill
from scoutbench.skills.notebook import declared_parameters

_CLOCK = re.compile(
    r"(.*\.)?(datetime|date|Timestamp|arrow|pendulum)\.(now|utcnow|today)|time\.time(_ns)?"
)
_CLOCK_BY_DEFAULT = {"time.localtime": 0, "time.gmtime": 0, "time.ctime": 0, "time.strftime": 1}
"""With this many arguments, these read the clock."""
_CLOCK_BY_WORD = ("Timestamp", "to_datetime", "datetime64")
_REPORTING = {"report": "emit_report", "report_change": "emit_report", "report_list": "emit_report"}
_REPORTING |= dict.fromkeys(("recovered", "recover_others", "edit_report"), "edit_report")


def check_code(skill: Skill) -> Iterator[Flaw]:
    if skill.notebook is None:
        return
    try:
        if declared_parameters(skill.notebook) is None:
            advice = "Add that tag to the cell that sets the defaults, so that they can be tuned."
            yield error("parameters", NOTEBOOK, f"No cell is tagged `parameters`. {advice}")
    except InvalidError as problem:
        yield error("parameters", NOTEBOOK, str(problem))
    imported: dict[str, str] = {}
    tools = set(skill.allowed_tools)
    for number, cell in enumerate(skill.notebook["cells"], 1):
        if cell["cell_type"] != "code":
            continue
        place = f"{NOTEBOOK}, cell {number}"
        try:
            nodes = list(ast.walk(_parsed(cell["source"])))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
            if "parameters" not in cell["metadata"].get("tags", ()):
                yield error("notebook", place, f"The cell is not valid Python: {problem}.")
            continue
        imported |= _imports(nodes)
        for node in nodes:
            where = f"{place}, line {getattr(node, 'lineno', 1)}"
            if name := _secret_name(node):
                yield error("secret", where, f"{name} holds what looks like a secret. {ADVICE}")
            if not isinstance(node, ast.Call):
                continue
            called = _dotted(node.func, imported)
            if _reads_clock(called, node):
                advice = "Use `run.now`, which a backtest can set."
                yield error("clock", where, f"{called}() reads the wall clock. {advice}")
            tool = _REPORTING.get(called.removeprefix("run.")) if called[:4] == "run." else None
            if tool and tool not in tools:
                tools.add(tool)
                yield error("frontmatter", where, f"{called}() needs {tool} in allowed-tools.")


def _parsed(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except SyntaxError:  # perhaps magics, which are worth a slow import only then
            from IPython.core.inputtransformer2 import TransformerManager

            return ast.parse(TransformerManager().transform_cell(source))


def _imports(nodes: list[ast.AST]) -> dict[str, str]:
    """The full name behind each name that an import binds."""
    names: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            home = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names |= {alias.asname or alias.name: home + alias.name for alias in node.names}
    return names


def _dotted(node: ast.expr, imported: dict[str, str]) -> str:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    root = imported.get(node.id, node.id) if isinstance(node, ast.Name) else "…"
    return ".".join([root, *attributes])


def _reads_clock(called: str, call: ast.Call) -> bool:
    match call.args:
        case [ast.Constant("now" | "today"), *_] if called.endswith(_CLOCK_BY_WORD):
            return True
    return bool(_CLOCK.fullmatch(called)) or _CLOCK_BY_DEFAULT.get(called) == len(call.args)


def _secret_name(node: ast.AST) -> str | None:
    """The variable, argument or key to which `node` gives a secret."""
    pairs: list[tuple[object, ast.expr | None]] = []
    match node:
        case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, value):
            key = target.slice if isinstance(target, ast.Subscript) else target
            pairs = [(next(filter(None, (getattr(key, a, None) for a in _NAMING)), None), value)]
        case ast.keyword(name, value):
            pairs = [(name, value)]
        case ast.Dict(keys, values):
            pairs = [(getattr(k, "value", None), v) for k, v in zip(keys, values, strict=True)]
    texts = ((n, v.value) for n, v in pairs if isinstance(v, ast.Constant))
    return next((n for n, text in texts if isinstance(n, str) and is_secret(n, text)), None)


_NAMING = ("id", "attr", "value")
