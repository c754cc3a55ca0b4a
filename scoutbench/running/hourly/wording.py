"""A change in the words of a report, with its chart and its follow-up check."""

import numpy as np
import polars as pl

from scoutbench.analysis import charts
from scoutbench.analysis.attribution import segment_name
from scoutbench.analysis.results import label, number, percent, plural
from scoutbench.domain.clock import format_duration
from scoutbench.domain.records import Json, plain
from scoutbench.running.hourly.change import TOGETHER, Change
from scoutbench.running.hourly.selection import Selection
from scoutbench.running.watching.wording import at, escape, marks_near
from scoutbench.tables.sql import quote_name

CHARTED_HOURS = 14 * 24


def finding(change: Change, title: str, detail: str) -> Json:
    """The arguments of `run.report` that the change itself can supply."""
    run, found = change.comparison.hourly.run, change.departure
    if change.driver:
        title = f"{title[:200]}, in {segment_name(change.driver)}"
    where = {**change.segment, **change.driver}
    return {
        "key": change.key,
        "title": label(title, 300),
        "summary": _summary(change, detail),
        "evidence": [_by_hour(change), run.evidence(_window(change), "From the table")],
        "priority_reason": _reason(change),
        "metrics": {
            "observed": change.observed,
            "expected": change.expected,
            "score": round(change.score, 1),
            **({"people": change.people} if _reach(change) else {}),
        },
        "charts": [chart(change, label(_subject(change), 100))],
        "entity": change.entity[:2_000],
        "segments": [where] if where else [],
        "magnitude": abs(found.observed - found.expected) / (found.end - found.start),
        "onset": change.onset,
        "until": max(min(change.until, (change.follows or change).until), change.onset),
        "cause": change.cause,
    }


def chart(change: Change, title: str) -> Json:
    """Observed and expected, in steps long enough that chance does not drown the line."""
    comparison, found = change.comparison, change.departure
    scan, hourly, size = comparison.scan, comparison.hourly, len(comparison.hourly.hours)
    value = scan.value[found.row]
    base = scan.exposure[found.row] if comparison.per else np.ones(size)
    volume = found.exposure if scan.kind == "mean" else max(found.observed, found.expected)
    length = found.end - found.start
    step = next((n for n in (1, 3, 6) if volume / length * n >= 25 or 2 * n > length), 12)
    starts = np.arange(size - step, max(size - CHARTED_HOURS, 0) - 1, -step)[::-1]
    seen, due, per = (np.add.reduceat(row, starts) for row in (value, scan.expected(found), base))
    per = np.where(per > 0, per, np.nan) / (100 if comparison.unit == "%" else 1)
    unit = "percent" if comparison.unit == "%" else comparison.unit.format("").strip(" $")
    middle = starts + step / 2
    points = {
        "timestamp": hourly.traffic["timestamp"].gather(starts),
        unit or "value": seen / per,
        "expected": due / per,
        "anomaly": (middle >= found.start) & (middle <= found.end),
    }
    return charts.series_chart(
        pl.DataFrame(points, nan_to_null=True),
        value=unit or "value",
        title=title,
        zone=hourly.run.zone,
        annotations=hourly.run.annotations(),
    )


def follow_up(change: Change) -> Json:
    """The arguments of `run.check`: after a fix, the rate is nearer the usual than the change."""
    comparison, selection, found = change.comparison, change.selection, change.departure
    since, now = "$since", "now()"

    def total(measure: str, rows: Selection) -> str:
        hours = rows.select(f"{measure} as value", start=since, end=now)
        return f"(select sum(value) from ({hours}\ngroup by date_trunc('hour', {rows.time})))"

    value, usual, bad = selection.measures[comparison.value], change.expected, change.observed
    if comparison.per == "total":
        among = {name: change.segment[name] for name in comparison.among}
        base = total(value, comparison.hourly.selection.within(among))
    elif comparison.per:
        base = total(selection.measures[comparison.per], selection)
    else:  # for each thousand rows, so that a quiet weekend does not pass for a fix
        table = quote_name(selection.table.name)
        counted = f"select count(*) / 1000 from {table} where {selection.time} >="
        rows = change.sql(f"{counted} $start and {selection.time} < $end").item()
        rows = max(rows + max(found.expected - found.observed, 0) / 1000, 0.001)
        base, usual, bad = f"({counted} {since})", found.expected / rows, found.observed / rows
    query = f"select coalesce({total(value, selection)}, 0) / nullif({base}, 0)"
    return {
        "claim": f"{label(change.key, 300)} is back near its usual rate.",
        "query": query.replace("$start", f"{since} - interval 14 day"),
        "lte" if change.rose else "gte": float(f"{usual + (bad - usual) / 3:.3g}"),
    }


def _subject(change: Change) -> str:
    subject = " for ".join(filter(None, (change.name, segment_name(change.segment))))
    return subject[0].upper() + subject[1:]


def _summary(change: Change, detail: str) -> str:
    hourly = change.comparison.hourly
    run, lasted = hourly.run, format_duration(change.until - change.onset)
    ongoing = change.departure.end >= len(hourly.hours) - 2
    end = f"has gone on for {lasted}" if ongoing else f"last showed {at(change.until, run.zone)}"
    lines = [
        f"**{escape(_subject(change))}**: {escape(change.figures)}. "
        f"It began {at(change.onset, run.zone)} and {end}. {_reach(change)}".strip(),
        escape(detail[:2_000]),
    ]
    if change.follows:
        lines.append(f"It goes with another change: {escape(change.follows.description)}")
    elif change.driver:
        lines.append(f"Nearly all of the change is in {escape(segment_name(change.driver))}.")
    elif change.crowded:
        lines.append("Several others moved at the same time; they are listed with the evidence.")
    elif change.searched:
        lines.append(f"No one segment accounts for it, by {escape(', '.join(change.searched))}.")
    # What was marked after it had begun did not cause it.
    lines += marks_near(run.annotations(), change.onset, change.onset + TOGETHER, run.zone)
    return "\n\n".join(filter(None, lines))


def _reach(change: Change) -> str:
    if not (change.rose or change.comparison.per):
        missing = change.departure.expected - change.count
        return f"That is {percent(1 - change.ratio)} less, and about {missing:,.0f} short in all."
    if not change.people:
        return ""
    return f"It reached {plural(change.people, 'person', 'people')}."


def _reason(change: Change) -> str:
    if change.is_unheard_of:
        return f"It is not usually seen at all. {_reach(change)}".strip()
    size = f"{number(change.ratio)} times" if change.rose else percent(change.ratio) + " of"
    return f"It is at {size} its usual rate."


def _by_hour(change: Change) -> Json:
    """The change in at most twelve stretches."""
    comparison, found = change.comparison, change.departure
    step = -(-(found.end - found.start) // 12)
    rows = []
    for start in range(found.start, found.end, step):
        span = slice(start, min(start + step, found.end))
        seen, due = comparison.scan.value[found.row], comparison.scan.expected(found)
        base = (
            comparison.scan.exposure[found.row, span].sum() if comparison.per else len(seen[span])
        )
        if base:
            figures = {"observed": seen[span].sum() / base, "expected": due[span].sum() / base}
            rounded = {name: float(f"{figure:.3g}") for name, figure in figures.items()}
            rows.append({"from": comparison.hourly.time(start), **rounded})
    unit = "as a share" if comparison.unit == "%" else comparison.unit.format("").strip()
    return {"text": f"{change.name[:300]} ({unit or 'mean'})", "rows": plain(rows)}


def _window(change: Change) -> pl.DataFrame:
    selection, names = change.selection, (change.comparison.value, change.comparison.per)
    items = [f"{sql} as {quote_name(n)}" for n, sql in selection.measures.items() if n in names]
    return change.sql(selection.select(*items, 'count(*) as "rows"'))
