"""Giving each change its cause, so that one cause is one report across all scouts.

Scouts run side by side and cannot see each other's findings. So a cause is named from the data
alone, in words that any scout would arrive at, and the ledger joins those that begin together.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

import polars as pl

from scoutbench.domain.memory import segment_pairs
from scoutbench.domain.records import Json
from scoutbench.domain.reports import segment_label
from scoutbench.running.hourly.change import Change
from scoutbench.running.hourly.comparison import CROWD
from scoutbench.running.hourly.production import field
from scoutbench.running.hourly.selection import Segment
from scoutbench.tables.sql import quote_name

if TYPE_CHECKING:
    from scoutbench.running.comparing import Comparing

SEGMENTS = ("$browser", "$geoip_country_code", "$os", "$device_type", "$app_version")
"""The ways of dividing people in which a driver is looked for, before the page."""
SOURCES = ("$lib", "$host", "service", "event")
SILENT = 4.0
"""A source is silent when it sends this many times less than usual."""
OUTAGE = 12.0
"""The same for a whole table: a holiday takes most of the traffic, and an outage all of it."""
MAX_CHANGES = 30
ROWS_FOR_EACH_PERSON = 50_000
"""The least reach grows with the product: one person for so many rows a day."""


def cause_of(segment: Segment) -> str:
    return f"segment:{segment_label(segment)}"[:300]


def vet(run: "Comparing", changes: Iterable[Change], min_people: int) -> Iterator[Change]:
    leaders: list[Change] = []
    ranked = sorted(changes, key=lambda change: (-change.score, change.key))
    if len(ranked) > MAX_CHANGES:
        run.remarks.append(f"Looked into the {MAX_CHANGES} clearest of {len(ranked)} changes.")
    for change in ranked[:MAX_CHANGES]:
        if not _reaches(change, min_people):
            continue
        counted_more = change.rose and change.comparison.per is None
        dark = [] if counted_more else run.silences(change.selection.table.name)
        sources = (one for one in dark if one.follows is None or one.crowded)
        sources = (one for one in sources if change.coincides(one) or change.depends_on(one))
        leader = next((one for one in sources if not change.holds_without(one.segment)), None)
        leader = leader or next((one for one in leaders if _accounts_for(one, change)), None)
        if leader:
            change = replace(change, cause=leader.cause, follows=leader)
        else:
            change = _driven(change)
            leaders.append(change := replace(change, cause=_cause(run, change)))
        if change.is_fresh:
            yield change


def silences(run: "Comparing", table: str, sources: Sequence[str], factor: float) -> list[Change]:
    """The whole table, then the sources that missed most; each follows one that accounts for it."""
    names = run.present(sources, table=table)
    rows = run.hourly(table=table, by=names, measures={"rows": "count(*)"})
    how: Json = {"direction": "down", "unit": "{} rows an hour", "fold": False}
    what, outage = f"rows of {table}", max(factor, OUTAGE)
    found = rows.changes(what, by=[], against="clock", factor=outage, **how)
    for name in names:
        found += rows.changes(what, by=name, against="rest", factor=factor, **how)

    def is_silent(change: Change) -> bool:
        """With no rest to speak of, a source is the whole table under another name."""
        alone = change.samples < change.departure.expected / 10
        return change.ratio <= (1.3 / outage if alone else 1 / factor)

    def breadth(change: Change) -> float:
        """Of sources that missed about as much, the one listed first is the likelier cause."""
        place = sum(1 + names.index(name) for name in change.segment)
        return (change.departure.expected - change.count) * 0.6**place

    settled: list[Change] = []
    for change in sorted(filter(is_silent, found), key=lambda one: (-breadth(one), one.key)):
        leaders = (one for one in settled if one.follows is None and change.coincides(one))
        leader = next((one for one in leaders if not change.holds_without(one.segment)), None)
        # The whole table has the cause that a blocked run gives it.
        own = ":".join(filter(None, ("stale", table, segment_label(change.segment))))[:300]
        settled.append(replace(change, cause=leader.cause if leader else own, follows=leader))
    return _folded(settled)


def _folded(silent: list[Change]) -> list[Change]:
    """Several sources that stop together share a cause, though no property may name it."""
    roots = [one for one in silent if one.follows is None]
    leaders: dict[str | None, Change] = {}
    for root in roots:
        together = [one for one in roots if one.cause not in leaders and one.coincides(root)]
        if root.cause not in leaders and len(together) >= CROWD:
            leaders |= {one.cause: root for one in together}
    return [
        replace(one, cause=leader.cause, follows=leader, crowded=one.follows is None)
        if (leader := leaders.get(one.cause, one)) is not one
        else one
        for one in silent
    ]


def shared_cause(run: "Comparing", table: str, finding: Json) -> Json:
    """For a finding of `run.follow`, whose buckets may be days: the fields that give its cause."""
    fell = finding["metrics"]["observed"] < finding["metrics"]["expected"]
    for source in run.silences(table) if fell else ():
        if source.onset < finding["until"] and finding["onset"] < source.until:
            until = min(finding["until"], source.until)
            return {"cause": source.cause, "priority": "P4", "until": until}
    pairs = sorted(segment_pairs(next(iter(finding["segments"]), {})))
    return {"cause": cause_of(dict(pairs[:1])), "cause_within": 30} if pairs else {}


def _reaches(change: Change, min_people: int) -> bool:
    """Nobody is left to count in what has gone missing, and some rows name nobody."""
    if not min_people or not (change.rose or change.comparison.per) or change.people is None:
        return True
    daily = 24 * change.comparison.hourly.traffic["value"].to_numpy().mean()
    enough = change.people >= max(min_people, daily / ROWS_FOR_EACH_PERSON)
    return enough and change.is_widespread()


def _pin(change: Change) -> Segment:
    """The one property that another scout would name too."""
    shared = {name: value for name, value in change.segment.items() if name.startswith("$")}
    return change.driver or dict(list((shared or change.segment).items())[-1:])


def open_cause(run: "Comparing", key: str) -> str | None:
    known = next((p.report_id for p in run.problems if p.key == key), None)
    return run.get_report(known).cause if known else None


def _cause(run: "Comparing", change: Change) -> str:
    """A problem that is open keeps its cause, so that what follows it joins the same report."""
    if cause := open_cause(run, change.key):
        return cause
    return cause_of(pin) if (pin := _pin(change)) else f"{run.scout}:{change.name}"[:300]


def _accounts_for(leader: Change, change: Change) -> bool:
    if leader.rose != change.rose or not change.coincides(leader):
        return False
    alike = leader.name == change.name
    if alike and leader.crowded and change.crowded:
        return True
    pin = _pin(leader)
    return not change.holds_without(pin) if pin else alike


def _dividing(change: Change) -> dict[str, str]:
    """The properties that could hold its driver, each with its SQL."""
    selection = change.selection
    if selection.rows or change.comparison.per == "total" or change.segment.keys() & {*SEGMENTS}:
        return {}
    names = [name for name in (*SEGMENTS, "$pathname") if name not in change.segment]
    return {name: sql for name in names if (sql := field(selection.table, name))}


def _driven(change: Change) -> Change:
    """With the segment that holds nearly all of the move, and more than chance would give it."""
    selection, comparison = change.selection, change.comparison
    if not (fields := _dividing(change)):
        return change
    items = [f"{sql} as {quote_name(name)}" for name, sql in fields.items()]
    items += [f"{selection.time} >= $onset as during"]
    groups = ", ".join(str(place + 1) for place in range(len(items)))
    window = {"start": change.onset - timedelta(days=7), "onset": change.onset, "end": change.until}
    per = selection.measures[comparison.per] if comparison.per else "count(*)"
    totals = f"{selection.measures[comparison.value]} as value", f"{per} as per"
    run = comparison.hourly.run
    rows = run.sql(f"{selection.select(*items, *totals)}\ngroup by {groups}", window)
    if comparison.per is None and rows.filter(~pl.col("during"))["value"].sum() < 50:
        # It has too little past of its own, so it is held against everyone who was there.
        everyone = replace(selection, where=run.production(selection.table.name))
        counts = "count(distinct distinct_id) as value", "count(*) as per"
        query = f"{everyone.select(*items, *counts)}\ngroup by {groups}"
        crowd = run.sql(query, window | {"start": change.onset}).with_columns(during=False)
        rows = pl.concat([rows.filter("during"), crowd], how="vertical_relaxed")
    rows = rows.with_columns(pl.col("value", "per").cast(pl.Float64).fill_null(0))
    found = [(*_standing_out(change, rows, name), name) for name in fields]
    clear = [(name != "$pathname", score, {name: v}) for score, v, name in found if score >= 3]
    driver = max(clear, key=lambda one: one[:2])[2] if clear else {}
    searched = tuple(name for name in fields if rows.filter("during")[name].is_not_null().any())
    return replace(change, driver=driver, searched=searched)


def _standing_out(change: Change, rows: pl.DataFrame, name: str) -> tuple[float, str]:
    """The value of one dimension that best accounts for the move, and by how many deviations."""
    now, value, per = pl.col("during"), pl.col("value"), pl.col("per")
    sums = rows.drop_nulls(name).group_by(name)
    cells = sums.agg(
        seen=value.filter(now).sum(),
        size=per.filter(now).sum(),
        past=value.filter(~now).sum(),
        past_size=per.filter(~now).sum(),
    )
    seen, past = pl.col("seen"), pl.col("past")
    if change.comparison.per:
        rate = past.sum() / pl.col("past_size").sum()
        due = pl.col("size") * (past + 10 * rate) / (pl.col("past_size") + 10)
    else:
        due = past / past.sum() * seen.sum() / max(change.ratio, 1e-3)
    cells = cells.with_columns(due=due).with_columns(
        part=(seen - pl.col("due")) / (seen - pl.col("due")).sum(),
        usual=pl.col("due") / pl.col("due").sum(),
    )
    best = cells.filter(pl.col("part").is_between(0.7, 10), pl.col("usual") <= 0.75)
    if best.is_empty():
        return 0, ""
    top = best.sort(-pl.col("part"), name).row(0, named=True)
    # Were the move broad, the segment would hold its usual share of what was seen.
    total = float(cells["seen"].sum())
    count = float(cells["size"].sum()) if change.comparison.scan.kind == "mean" else total
    usual = min(max(top["usual"], 0.01), 0.99)
    lead = change.departure.sign * (top["seen"] / total - usual) if total else 0
    return lead * math.sqrt(count / (usual * (1 - usual))), top[name]
