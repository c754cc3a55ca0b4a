"""Bad rows stop a load, unless the user asked for them to be set aside."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from scoutbench.domain.records import to_json
from scoutbench.errors import InvalidError
from scoutbench.tables.loading.raw import ROW, BadRow, Batch
from scoutbench.tables.loading.scratch import Scratch
from scoutbench.tables.sql.quoting import quote_name

MAX_SET_ASIDE = 100_000


def bad_rows(scratch: Scratch, batch: Batch, problems: str, limit: int) -> Iterator[BadRow]:
    """The first rows of a table of (ROW, reason), each with its place and its cells."""
    cells = ", ".join(f"{name} := {name}" for name in map(quote_name, batch.like.columns))
    found = scratch.run(
        f"select {ROW}, __reason, to_json(struct_pack({cells})) from {batch.source} "
        f"join {problems} using ({ROW}) order by 1 limit {limit}"
    )
    places = batch.locate(row for row, *_ in found)
    return (BadRow(places[row], reason, text) for row, reason, text in found)


def refusal(first: BadRow, count: int) -> InvalidError:
    others = f" It is one of {count:,} bad rows." if count > 1 else ""
    advice = ", or load the rest with --set-aside" if count <= MAX_SET_ASIDE else ""
    return InvalidError(
        f"{first.where}: {first.reason}.{others} Nothing was loaded. Correct the file{advice}."
    )


def write_bad_rows(path: Path, rows: Sequence[BadRow]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(to_json(row) + "\n" for row in rows), encoding="utf-8")
