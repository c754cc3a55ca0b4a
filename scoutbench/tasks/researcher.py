"""The workspace's own model as a scout task's worker. It keeps to the rules of any other."""

import os
import sys

from scoutbench.agent.research import MAX_BRIEF, research
from scoutbench.errors import ScoutbenchError
from scoutbench.store import write_atomically
from scoutbench.tasks.book import Book
from scoutbench.tasks.lines import parse_line
from scoutbench.tasks.task import TASK_VARIABLE
from scoutbench.workspace import Workspace


def main() -> None:
    book = Book(Workspace.find(os.environ["SCOUTBENCH_WORKSPACE"]), os.environ[TASK_VARIABLE])
    brief = sys.stdin.read()
    if len(brief) > MAX_BRIEF:  # the request comes first and the rules last, with evidence between
        brief = f"{brief[: MAX_BRIEF - 1_000]}\n\n[…]\n\n{brief[-900:]}"
    try:
        found = research(book.workspace, brief, repository=book.read().worktree)
    except ScoutbenchError as error:
        lines = [f"failed: {' '.join(str(error).split())}"]
    else:
        write_atomically(book.files.report, found.markdown + "\n")
        bare = (line.replace("`", "").replace("*", "") for line in found.markdown.splitlines())
        # A model may ask for a decision, but never speaks for the user.
        lines = [
            line
            for line in (line.lstrip(" -") for line in bare)
            if parse_line(line).kind in ("decision", "no_decisions")
        ]
    with book.files.status.open("a", encoding="utf-8") as status:
        status.writelines(f"{line}\n" for line in lines)


if __name__ == "__main__":
    main()
