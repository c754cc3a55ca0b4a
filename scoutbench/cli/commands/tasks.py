"""Scout tasks and ship tasks."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from scoutbench.cli.output import details, show, table
from scoutbench.cli.root import cli, fail_if, json_option, open_bench

if TYPE_CHECKING:
    from scoutbench.tasks.task import Task
    from scoutbench.tasks.view import TaskView
    from scoutbench.workbench import Workbench

_id = click.argument("task_id", metavar="ID")
_repo = click.option("--repo", metavar="PATH", help="The git repository. Data alone needs none.")


def _terms(command: Callable[..., None]) -> Callable[..., None]:
    modes = click.Choice(["no-mistakes", "direct-PR", "local-only"])
    options = (
        click.option("--mode", type=modes, help="How a ship task delivers its change."),
        click.option(
            "--unattended/--attended",
            default=None,
            help="Whether a ship task may merge without your approval.",
        ),
        click.option("--check", metavar="COMMAND", help="Checks to pass before delivery."),
    )
    for option in reversed(options):
        command = option(command)
    return command


@cli.group()
def task() -> None:
    """Have a report investigated, or a change delivered."""


@task.command("search")
@click.argument("question")
@json_option
def search_tasks(question: str, as_json: bool) -> None:
    """Find reports and finished tasks that may answer QUESTION."""
    found = open_bench().tasks.search(question)
    lines = [f"{m.kind} {m.id} ({m.status}): {m.title}\n{m.excerpt}" for m in found]
    show(found, as_json, "\n\n".join(lines) or "Nothing is known of that.")


@task.command("new")
@click.option(
    "--kind",
    type=click.Choice(["scout", "ship"]),
    required=True,
    help="A scout task investigates; a ship task changes code.",
)
@click.option("--brief", default="", metavar="TEXT", help="What you want done; - reads stdin.")
@click.option("--report", metavar="ID", help="The report in the inbox that it starts from.")
@_repo
@_terms
@click.option("--after", multiple=True, metavar="ID", help="A task that must finish first.")
@click.option("--could-change", metavar="TEXT", help="What it could change in a plan under way.")
@click.option("--anyway", is_flag=True, help="Though another task has done it, or is doing it.")
@json_option
def new_task(kind: str, brief: str, as_json: bool, **options: Any) -> None:
    """Make a task from a request or a report."""
    bench = open_bench()
    _show(bench, bench.tasks.new(kind, _read(brief), **options), as_json)


@task.command("start")
@_id
@click.option(
    "--worker", metavar="COMMAND", help="A shell command, a configured name, agent or person."
)
@click.option("--worktree", metavar="PATH", help="A worktree of your own, in place of a new one.")
@click.option("--wait", is_flag=True, help="Return when the worker has ended.")
@json_option
def start_task(task_id: str, worker: str | None, as_json: bool, **options: Any) -> None:
    """Start or restart a task's worker, in the background."""
    bench = open_bench()
    started = bench.tasks.start(task_id, worker, **options)
    _show(bench, started, as_json)
    fail_if(started.status == "failed")


@task.command("list")
@click.option("--all", "closed", is_flag=True, help="Also those that have been torn down.")
@click.option("--report", metavar="ID", help="Only those that started from this report.")
@json_option
def list_tasks(as_json: bool, **filters: Any) -> None:
    """List the tasks, newest first."""
    bench = open_bench()
    _list(bench, bench.tasks.list(**filters), as_json)


@task.command("watch")
@json_option
def watch_tasks(as_json: bool) -> None:
    """Follow pull requests and dependencies now, as a tick does."""
    bench = open_bench()
    _list(bench, bench.tasks.watch(), as_json)


@task.command("show")
@_id
@json_option
def show_task(task_id: str, as_json: bool) -> None:
    """Show a task with its report, decisions and history."""
    view = open_bench().tasks.get(task_id)
    blocks = [
        _headline(view.task),
        details(view.facts()),
        view.task.brief if view.task.brief != view.task.title else "",
        view.report,
        table(view.decisions, ("key", "question", "answer"), empty=""),
        table(view.events, view.events[0].HEADLINE, zone=view.zone),
        _next_step(view),
    ]
    show(view, as_json, "\n\n".join(filter(None, blocks)))


@task.command("tell")
@_id
@click.argument("instruction")
@json_option
def tell_task(task_id: str, instruction: str, as_json: bool) -> None:
    """Give the worker an instruction. It is recorded, and overrides the brief."""
    told = open_bench().tasks.tell(task_id, _read(instruction))
    show(told, as_json, f"Recorded, and added to the brief of task {told.id}.")


@task.command("decisions")
@click.argument("task_id", metavar="[ID]", required=False)
@click.option(
    "--open", "opened", nargs=2, multiple=True, metavar="KEY QUESTION", help="Declare one."
)
@click.option("--none", is_flag=True, help="Declare that none are open.")
@json_option
def task_decisions(
    task_id: str | None, opened: tuple[tuple[str, str], ...], none: bool, as_json: bool
) -> None:
    """Declare or show a task's decisions. With no ID, list the open ones of all tasks."""
    if (opened and none) or ((opened or none) and not task_id):
        raise click.UsageError("Give a task's ID, with either --open or --none.")
    tasks, empty = open_bench().tasks, "No decisions are open."
    if not task_id:
        found = tasks.decisions()
        show(found, as_json, table(found, ("task_id", "key", "question"), empty=empty))
        return
    if opened or none:
        tasks.declare(task_id, dict(opened))
    view = tasks.get(task_id)
    empty = empty if view.task.declared else "It has not declared its decisions yet."
    show(view, as_json, table(view.decisions, ("key", "question", "answer"), empty=empty))


@task.command("answer")
@_id
@click.argument("key")
@click.argument("answer")
@json_option
def answer_task(task_id: str, key: str, answer: str, as_json: bool) -> None:
    """Answer a decision, even after its task has been torn down."""
    show(open_bench().tasks.answer(task_id, key, answer), as_json, f"Answered {key}.")


@task.command("finish")
@_id
@click.option(
    "--file",
    "report",
    type=click.File("rb"),
    metavar="FILE",
    help="A scout task's report; - reads stdin.",
)
@json_option
def finish_task(task_id: str, report: Any, as_json: bool) -> None:
    """Hand in work done by hand. That is a scout task's report, or a ship task's commits."""
    bench, text = open_bench(), report and report.read().decode("utf-8-sig", errors="replace")
    _show(bench, bench.tasks.finish(task_id, report=text), as_json)


@task.command("promote")
@_id
@click.option("--brief", default="", metavar="TEXT", help="The change that you authorise.")
@_repo
@_terms
@json_option
def promote_task(task_id: str, brief: str, as_json: bool, **terms: Any) -> None:
    """Turn a scout task into a ship task."""
    bench = open_bench()
    _show(bench, bench.tasks.promote(task_id, _read(brief), **terms), as_json)


@task.command("merge")
@_id
@json_option
def merge_task(task_id: str, as_json: bool) -> None:
    """Approve a ship task's change, and merge it."""
    bench = open_bench()
    _show(bench, bench.tasks.merge(task_id), as_json)


@task.command("stop")
@_id
@json_option
def stop_task(task_id: str, as_json: bool) -> None:
    """End a task's worker. Its work stays."""
    bench = open_bench()
    _show(bench, bench.tasks.stop(task_id), as_json)


@task.command("cancel")
@_id
@json_option
def cancel_task(task_id: str, as_json: bool) -> None:
    """Give up a task that has delivered nothing."""
    bench = open_bench()
    _show(bench, bench.tasks.cancel(task_id), as_json)


@task.command("teardown")
@_id
@click.option("--force", is_flag=True, help="Though a ship task's work has not landed.")
@json_option
def teardown_task(task_id: str, force: bool, as_json: bool) -> None:
    """Remove a task's worktree. Its report, its decisions and unlanded work all stay."""
    bench = open_bench()
    _show(bench, bench.tasks.teardown(task_id, force=force), as_json)


def _read(value: str) -> str:
    return sys.stdin.read() if value == "-" else value


def _list(bench: "Workbench", tasks: "list[Task]", as_json: bool) -> None:
    columns, empty = ("id", "kind", "status", "title", "summary"), "There are no open tasks."
    show(tasks, as_json, table(tasks, columns, zone=bench.workspace.zone, empty=empty))


def _show(bench: "Workbench", found: "Task", as_json: bool) -> None:
    view = bench.tasks.get(found.id)
    related = [
        f"Related: {match['kind']} {match['id']}, {match['title']}"
        for match in (found.related if found.status == "new" else ())
    ]
    show(view, as_json, "\n".join(filter(None, [_headline(view.task), *related, _next_step(view)])))


def _headline(found: "Task") -> str:
    status = found.status.replace("_", " ")
    first = f"{found.kind.capitalize()} task {found.id} ({status}): {found.title}"
    return f"{first}\n{found.summary}".strip()


def _next_step(view: "TaskView") -> str:
    found = view.task
    if view.by_hand and found.kind == "scout":
        return f"Next: open {view.files.notebook}"
    if view.by_hand:
        return f"Next: commit in {found.worktree}, then scoutbench task finish {found.id}"
    steps = {
        "new": "start {} --worker COMMAND",
        "running": "show {}",
        "blocked": "start {0}, or task finish {0}",
        "failed": "start {0}, or task cancel {0}",
        "reported": "promote {0} --mode MODE --attended, or task teardown {0}"
        if found.declared
        else "decisions {} --none, or --open KEY QUESTION",
        "in_review": "watch" if found.unattended else "merge {}",
        "landed": "teardown {}",
    }
    step = steps.get(found.status)
    return f"Next: scoutbench task {step.format(found.id)}" if step else ""
