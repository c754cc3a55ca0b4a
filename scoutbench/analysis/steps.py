"""Which events are steps of a funnel, judged by the order in which people do them."""

import polars as pl

NEARLY_ALWAYS = 0.85
MIN_VISITS = 20


def funnel_steps(firsts: pl.DataFrame, entry: str | None = None) -> list[tuple[str, str]]:
    """Pairs of a step and the next, busiest first, from `visit`, `event` and its first `at`.

    A step nearly always follows the one before it. Of several such, that is the rarest, since
    everything follows what everyone does. `entry`, such as a page view, counts only as the way
    into a funnel of other events.
    """
    visits = firsts.group_by("event").agg(visits=pl.len())
    earlier = firsts.select("visit", before="event", then="at")
    pairs = (
        firsts.filter(pl.col("event").ne_missing(entry))
        .join(earlier, on="visit")
        .filter(pl.col("then") < pl.col("at"))
        .group_by("before", "event")
        .agg(both=pl.len(), gap=(pl.col("at") - pl.col("then")).median())
        .join(visits, on="event")
        .filter(pl.col("visits") >= MIN_VISITS, pl.col("both") >= NEARLY_ALWAYS * pl.col("visits"))
        .join(visits.select(before="event", entrants="visits"), on="before")
        .sort("entrants", "gap", "before")
        .unique("event", keep="first", maintain_order=True)
        .sort(-pl.col("visits").cast(pl.Int64), "event")
        .select("before", "event")
        .rows()
    )
    continued = {before for before, _ in pairs}
    return [(before, step) for before, step in pairs if before != entry or step in continued]
