"""Who visits and when: sessions, and the pages that they view."""

from datetime import datetime

import numpy as np
import polars as pl

from scoutbench.demo.product.dice import Dice
from scoutbench.demo.product.shape import WEB, Array

CONTEXT = ("$lib", "$host", "$session_id", "$browser", "$geoip_country_code", "plan")
_BURSTS = ("localhost_burst", "staging_burst")
# Regular users are numbered from 0; developers and one-time visitors far above them.
_DEVELOPERS, _VISITORS = 2**30, 2**31


def hourly_rates(dice: Dice, start: datetime, end: datetime) -> tuple[Array, Array]:
    """The start of each hour, in epoch seconds, and its share of all sessions."""
    shape = dice.shape
    hours = np.arange(start.timestamp(), end.timestamp(), 3600)
    local = pl.from_epoch(pl.Series(hours.astype(np.int64))).dt.convert_time_zone(shape.zone.key)
    rates = (
        np.array(shape.hours)[local.dt.hour().to_numpy()]
        * np.array(shape.weekdays)[local.dt.weekday().to_numpy() - 1]
        * (1 + shape.growth) ** ((hours - hours[0]) / (7 * 86400))
        * dice.wobble(hours, "traffic", shape.noise)
        * dice.rng.gamma(100, 0.01, len(hours))
    )
    return hours, rates / rates.sum()


def sessions(dice: Dice, hours: Array, rates: Array, activity: Array) -> pl.DataFrame:
    """One row a session. `activity` is the regular users' cumulative share of visits."""
    rng = dice.rng

    def arrivals(share: float) -> Array:
        starts: Array = np.repeat(hours, rng.poisson(rates * share))
        return starts + 3600 * rng.random(len(starts))

    def visitors(count: int) -> Array:
        return _VISITORS + rng.integers(2**40, size=count)

    times = arrivals(1)
    regulars = np.searchsorted(activity, rng.random(len(times)))
    users = np.where(rng.random(len(times)) < 0.27, visitors(len(times)), regulars)
    usual = _described(dice, times, users)
    chance = 0.85 * dice.scale(usual, "segment_drop")
    for name in ("$referring_domain", "$geoip_country_code"):
        for value in usual[name].drop_nulls().unique().sort():
            rows = usual[name].eq_missing(value).to_numpy()
            chance[rows] *= dice.wobble(times[rows], value, 0.06)
    parts = [dice.keep(usual, chance)]
    for one in dice.planted:
        if one.kind in ("campaign", "segment_surge", *_BURSTS):
            times = arrivals(0.85 * one.size)
            times = times[(times >= one.start.timestamp()) & (times < one.end.timestamp())]
            team = 2 if one.kind == "localhost_burst" else 25
            developers = _DEVELOPERS + rng.integers(team, size=len(times))
            users = developers if one.kind in _BURSTS else visitors(len(times))
            fixed = {name: pl.lit(value) for name, value in one.segment.items()}
            parts.append(_described(dice, times, users).with_columns(**fixed))
    return with_context(pl.concat(parts))


def with_context(frame: pl.DataFrame, names: tuple[str, ...] = CONTEXT) -> pl.DataFrame:
    """Adds the opening of the JSON that all of a session's events share, written once."""
    pairs = [pl.lit(f'"{name}":"') + pl.col(name) + '"' for name in names]
    opening = pl.lit('{"synthetic":true')
    return frame.with_columns(
        context=pl.concat_str(opening, *pairs, separator=",", ignore_nulls=True)
    )


def views(dice: Dice, visits: pl.DataFrame) -> pl.DataFrame:
    """One row for each page or screen that a session opens."""
    depth = dice.rng.lognormal(np.where(visits["visitor"], 0.3, 1.0), 0.8)
    rows = dice.repeat(visits, np.ceil(depth).astype(np.int64), 30)
    uniform = dice.rng.random(len(rows))
    site = dice.choose(dice.shape.site_pages, uniform)
    app = dice.choose(dice.shape.app_pages, uniform)
    return rows.with_columns(site.zip_with(rows["visitor"], app).alias("$pathname"))


def _described(dice: Dice, times: Array, users: Array) -> pl.DataFrame:
    shape, rng = dice.shape, dice.rng
    frame = pl.DataFrame(
        {
            "t": times,
            "user": users,
            "visitor": users >= _VISITORS,
            "developer": (users >= _DEVELOPERS) & (users < _VISITORS),
            "$lib": dice.choose(shape.libs, dice.fixed(users, "lib")),
            "$session_id": rng.integers(10**14, 10**15, len(times)),
            "$browser": dice.choose(shape.browsers, dice.fixed(users, "browser")),
            "$geoip_country_code": dice.choose(shape.countries, dice.fixed(users, "country")),
            "$referring_domain": dice.choose(shape.referrers, rng.random(len(times))),
            "plan": dice.choose(shape.plans, dice.fixed(users, "plan")),
        }
    )
    visitor, lib = pl.col("visitor"), pl.col("$lib")
    web = visitor | pl.col("developer") | (lib == WEB)
    host = pl.when(visitor).then(pl.lit(shape.site_host)).otherwise(pl.lit(shape.app_host))
    return frame.with_columns(
        pl.when(web).then(pl.lit(WEB)).otherwise(lib).alias("$lib"),
        pl.when(web).then(host).alias("$host"),
        pl.when(web).then(pl.col("$browser")),
        pl.when(web).then(pl.col("$referring_domain")),
        pl.when(~visitor).then(pl.col("plan")),
        pl.format("s{}", pl.col("$session_id")).alias("$session_id"),
        distinct_id=pl.when(visitor).then(pl.lit("anon-")).otherwise(pl.lit("user-"))
        + pl.col("user").cast(pl.String),
    )
