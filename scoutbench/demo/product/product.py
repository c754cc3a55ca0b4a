"""Planning a synthetic product, and making its rows whole or in chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl
import pyarrow as pa

from scoutbench.demo.product.dice import Dice
from scoutbench.demo.product.logs import log_lines
from scoutbench.demo.product.shape import AUDIENCES, Shape, draw_shape
from scoutbench.demo.product.surfaces import Surfaces
from scoutbench.demo.product.traffic import hourly_rates, sessions
from scoutbench.demo.product.truth import (
    DECOYS,
    FLEET_KINDS,
    INCIDENTS,
    Planted,
    Planter,
    first_episode,
    usual_kinds,
)
from scoutbench.domain.clock import TimeLike, parse_time
from scoutbench.domain.objects import Annotation, Metric
from scoutbench.domain.validation import one_of
from scoutbench.errors import InvalidError

EVENTS_PER_CHUNK = 500_000
_EVENTS_PER_SESSION = 10.5


@dataclass(frozen=True, kw_only=True)
class Product:
    """A synthetic product and the truth about it. Its rows are made when first asked for."""

    seed: int
    size: int
    start: datetime
    end: datetime
    shape: Shape
    incidents: list[Planted]
    decoys: list[Planted]
    annotations: list[Annotation]

    @property
    def events(self) -> pl.DataFrame:
        """`uuid`, `timestamp`, `event`, `distinct_id` and `properties` (JSON text), by time."""
        return self._tables[0]

    @property
    def logs(self) -> pl.DataFrame:
        """`timestamp`, `service`, `level` and `message`, in time order."""
        return self._tables[1]

    @property
    def metrics(self) -> dict[str, Metric]:
        """The metric catalog that the product's team would keep."""
        signup, checkout = (list(self.shape.funnels[name]) for name in ("signup", "checkout"))
        measures = {
            "revenue": ("Dollars charged at checkout.", "sum(properties.amount)", checkout[-1]),
            "signups": ("Accounts created.", "count(*)", signup[1]),
        }
        return {
            name: Metric(
                definition=definition,
                owner="growth",
                measure=measure,
                where=f"event = '{event}'",
                dimensions=["$browser", "$geoip_country_code"],
                approved=True,
            )
            for name, (definition, measure, event) in measures.items()
        }

    def chunks(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """The same events and logs, oldest sessions first, half a million events at a time."""
        returned = [one for one in self.incidents if one.kind == "error_returned"]
        earlier = [first_episode(one, self.start) for one in returned]
        dice = Dice(
            seed=self.seed,
            rng=np.random.default_rng([self.seed, 3]),
            shape=self.shape,
            planted=[*self.incidents, *self.decoys, *earlier],
        )
        hours, shares = hourly_rates(dice, self.start, self.end)
        rates = shares * self.size / _EVENTS_PER_SESSION
        weights = dice.rng.lognormal(0, 1.1, max(50, round(rates.mean() * 24 * 7)))
        activity = np.cumsum(weights) / weights.sum()
        count = min(-(-self.size // EVENTS_PER_CHUNK), len(hours))
        for part in np.array_split(np.arange(len(hours)), count):
            dice = replace(dice, span=(hours[part[0]], hours[part[-1]] + 3600))
            visits = sessions(dice, hours[part], rates[part], activity)
            events = self._timed(Surfaces(dice, visits).events())
            events = events.with_columns(uuid=_uuids(dice.rng, len(events)))
            yield (
                events.select("uuid", "timestamp", "event", "distinct_id", "properties"),
                self._timed(log_lines(dice, visits)),
            )

    @cached_property
    def _tables(self) -> list[pl.DataFrame]:
        tables = zip(*self.chunks(), strict=True)
        return [pl.concat(parts).sort("timestamp", maintain_order=True) for parts in tables]

    def _timed(self, rows: pl.DataFrame) -> pl.DataFrame:
        micros = (pl.col("t") * 1000).cast(pl.Int64) * 1000
        rows = rows.filter(pl.col("t") < self.end.timestamp()).sort("t", maintain_order=True)
        return rows.select(
            micros.cast(pl.Datetime("us", "UTC")).alias("timestamp"), pl.exclude("t")
        )


def generate(
    *,
    seed: int = 0,
    end: TimeLike,
    days: int = 35,
    size: int = 350_000,
    zone: str | None = None,
    audience: str | None = None,
    growth: float | None = None,
    incidents: int | Sequence[str] = 6,
    decoys: bool | Sequence[str] = True,
    incident_days: float = 6,
    calm_days: int = 0,
) -> Product:
    """A synthetic SaaS product with about `size` events in the `days` before `end`.

    `zone`, `audience` (`b2b` or `consumer`) and `growth` (a share per week) follow from the seed
    unless given. `incidents` is a number to draw or a list of kinds from `INCIDENTS`; they and
    the `decoys` start in the last `incident_days`. `calm_days` more follow `end`, with neither.
    """
    if not (seed >= 0 and 2 <= days <= 3650 and size >= 1000 and incident_days > 0):
        raise InvalidError(
            "A product needs a seed of 0 or more, 2 to 3,650 days, a size of at least 1,000 "
            "events and incident_days above 0."
        )
    if growth is not None and not -0.5 <= growth <= 0.5:
        raise InvalidError(f"growth is {growth}; it is a share per week, from -0.5 to 0.5.")
    if audience is not None:
        one_of(audience, "audience", AUDIENCES)
    shape = draw_shape(
        np.random.default_rng([seed, 1]), zone=zone, audience=audience, growth=growth
    )
    last = parse_time(end, shape.zone)
    start = last - timedelta(days=days)
    rng = np.random.default_rng([seed, 2])
    if isinstance(incidents, int):
        if not 0 <= incidents < len(FLEET_KINDS):
            raise InvalidError(f"incidents is 0 to {len(FLEET_KINDS) - 1}, or a list of kinds.")
        incidents = usual_kinds(rng, incidents)
    if isinstance(decoys, bool):
        decoys = list(DECOYS) if decoys else []
    planter = Planter(rng, shape, start, last - timedelta(days=min(incident_days, days)), last)
    real = [planter.incident(one_of(kind, "An incident's kind", INCIDENTS)) for kind in incidents]
    harmless = [planter.decoy(one_of(kind, "A decoy's kind", DECOYS)) for kind in decoys]
    return Product(
        seed=seed,
        size=size + size * calm_days // days,
        start=start,
        end=last + timedelta(days=calm_days),
        shape=shape,
        incidents=sorted(real, key=lambda one: one.start),
        decoys=harmless,
        annotations=planter.annotations(real + harmless),
    )


def _uuids(rng: np.random.Generator, count: int) -> pl.Series:
    digits = np.frombuffer(b"0123456789abcdef", np.uint8)
    text = digits[rng.integers(16, size=(count, 36), dtype=np.uint8)]
    text[:, [8, 13, 18, 23]] = ord("-")
    text[:, [14, 19]] = ord("4"), ord("a")
    return pl.Series(pa.array(text.view("S36").ravel(), pa.string()))
