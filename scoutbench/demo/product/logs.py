"""The server logs that go with a product's sessions."""

import numpy as np
import polars as pl

from scoutbench.demo.product import vocabulary as words
from scoutbench.demo.product.dice import Dice


def log_lines(dice: Dice, sessions: pl.DataFrame) -> pl.DataFrame:
    """`t`, `service`, `level` and `message`."""
    visits = sessions.filter(~pl.col("developer")).select("t")
    rates = {line: 0.9 / rank for rank, line in enumerate(words.LOGS, 1)}
    rates |= {line: 0.05 / rank for rank, line in enumerate(words.WARNINGS, 1)}
    parts = []
    for line in (*rates, *words.NEW_LOGS):
        service, level, template = line
        rate = rates.get(line, 0) * dice.level(template, "rate", 0.3)
        mean = rate * dice.wobble(visits["t"], template, 0.08 if line in words.LOGS else 0.2)
        mean *= dice.scale(visits, "log_shifted", entity=template)
        for one, inside in dice.hits(visits, "log_new"):
            mean += inside * one.size * (one.entity == template)
        rows = dice.repeat(visits, dice.rng.poisson(mean), 20)
        rows = rows.filter(dice.scale(rows, "log_gone", entity=template) > 0)
        numbers = dice.rng.lognormal(6, 1.5, (template.count("{}"), len(rows))).astype(np.int64)
        message = pl.format(template, *(pl.lit(pl.Series(column)) for column in numbers))
        parts.append(
            rows.with_columns(service=pl.lit(service), level=pl.lit(level), message=message)
        )
    lines = pl.concat(parts)
    return lines.filter(dice.scale(lines, "table_dark") > 0)
