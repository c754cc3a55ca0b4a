"""A model's work as a trace."""

from scoutbench.distill import observe
from scoutbench.domain.records import Json
from scoutbench.domain.runs import COMPLETE, Outcome
from scoutbench.workspace import Workspace


def observe_run(
    workspace: Workspace, outcome: Outcome, *, intent: str = "", answer: str = ""
) -> None:
    """Observe a finished run if a model worked in it. By default its intent is its scout's job."""
    ticket = outcome.ticket
    if ticket.dry_run or not outcome.usage.get("requests"):
        return

    def trace() -> Json:
        # The query log has the text of each `sql` call that worked.
        calls = [c for c in outcome.usage["tool_calls"] if not (c["ok"] and c["name"] == "sql")]
        steps = [{"tool": call["name"], "ok": call["ok"]} for call in calls]
        steps += [_query_step(entry) for entry in outcome.queries]
        if outcome.status not in COMPLETE:
            steps.append({"tool": "finish", "ok": False})
        return {
            "intent": intent or f"{ticket.scout} {ticket.note or ''}",
            "steps": steps,
            "answer": answer or outcome.summary,
        }

    observe(workspace, "agent", trace, agent=ticket.scout, ref=ticket.id)


def _query_step(entry: Json) -> Json:
    # A series is logged as an outline of its SQL, which would make a false recipe.
    outline = "group by all -- " in entry["sql"]
    note = entry["error"] or ("" if outline else entry["sql"])
    return {"tool": "series" if outline else "sql", "ok": not entry["error"], "note": note}
