"""Plants as people write them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from scoutbench.domain.clock import format_time, parse_deadline, parse_time
from scoutbench.domain.validation import validated
from scoutbench.errors import InvalidError
from scoutbench.replay.plan import Replay
from scoutbench.tables.overlay import Plant
from scoutbench.tables.sql import quote_name

PlantLike = Plant | Mapping[str, Any]


def read_plant(given: PlantLike, replay: Replay) -> Plant:
    """A plant that touches some rows, since one that touched none would pass for a miss."""
    plant = given if isinstance(given, Plant) else plant_from(given, replay)
    if not has_rows(plant, replay):
        first, last = (format_time(moment, replay.zone) for moment in (plant.start, plant.end))
        raise InvalidError(
            f"No row of {plant.table} from {first} to {last} matches the planted {plant.kind}. "
            "Check its segment and its times."
        )
    return plant


def plant_from(given: object, replay: Replay) -> Plant:
    """`Plant`'s fields, with `from` and `to` allowed as names, and an end that may be a length."""
    if not isinstance(given, Mapping):
        raise InvalidError(
            f"{given!r} is not a plant. Write it as "
            '{"kind": "drop", "size": 0.3, "from": "2026-03-01T09:00", "to": "6h"}.'
        )
    fields = {{"from": "start", "to": "end"}.get(key, key): value for key, value in given.items()}
    if not {"start", "end"} <= fields.keys():
        raise InvalidError("A plant needs `from`, and `to` as a time or a length such as 6h.")
    fields["start"] = parse_time(fields["start"], replay.zone)
    fields["end"] = parse_deadline(fields["end"], fields["start"], replay.zone)
    return validated(Plant, {"table": _watched_table(replay), **fields}, "A plant")


def has_rows(plant: Plant, replay: Replay) -> bool:
    def count(*overlay: Plant) -> int:
        # From well after it, when its late rows have arrived too.
        reader = replace(replay.world, overlay=overlay).reader(plant.end + timedelta(days=365))
        table = reader.snapshot.table(plant.table)
        window = plant.window(quote_name(table.time or ""))
        return int(
            reader.sql(f"select count(*) from {quote_name(table.name)} where {window}").item()
        )

    count(plant)  # a name or a condition that is wrong fails here, not in every slot
    return count(replace(plant, kind="outage", size=1, column=None, values={})) < count()


def _watched_table(replay: Replay) -> str:
    """The `table` parameter of the first scout, where it has one."""
    scout = replay.scouts[0]
    declared = scout.skill.parameters.get("table")
    return str(scout.config.parameters.get("table", declared and declared.default) or "events")
