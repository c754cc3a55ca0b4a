"""Reading a sample of journeys, to find the funnels that nobody has written down."""

from datetime import timedelta
from typing import TYPE_CHECKING

from scoutbench.analysis.steps import funnel_steps
from scoutbench.tables.sql import literal

if TYPE_CHECKING:
    from scoutbench.running.comparing import Comparing

SPAN = timedelta(days=21)
SAMPLED_ROWS = 150_000
MAX_EVENTS = 100
MAX_STEPS = 25


def inferred_steps(run: "Comparing", entry: str | None) -> list[tuple[str, str]]:
    window = {"start": run.now - SPAN}
    counts = run.sql(
        "select event, count(*) as n from events where timestamp >= $start and (event = $entry "
        "or (event not like '$%' and event not like 'survey %')) "
        f"group by 1 order by 2 desc, 1 limit {MAX_EVENTS}",
        window | {"entry": entry or ""},
    )
    if len(counts) < 2:
        return []
    one_in = 1 + int(counts["n"].sum()) // SAMPLED_ROWS
    firsts = run.sql(
        "select distinct_id, epoch_us(timestamp) // 86400000000 as day, event, "
        "min(epoch_us(timestamp)) as at from events where timestamp >= $start "
        f"and event in ({', '.join(map(literal, counts['event']))}) "
        f"and md5_number_lower(distinct_id) % {one_in} = 0 group by 1, 2, 3",
        window,
    )
    visit = firsts.select("distinct_id", "day").hash_rows()
    return funnel_steps(firsts.with_columns(visit=visit), entry)[:MAX_STEPS]
