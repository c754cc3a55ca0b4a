"""A workbook's sheet as CSV, so that titles, empty rows and types are read in one way."""

import re
import zipfile
from contextlib import suppress
from functools import reduce
from pathlib import Path

from scoutbench.errors import InvalidError, suggest
from scoutbench.tables.loading.unpacking import check_growth

MAX_CELLS = 20_000_000

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')


def sheet_to_csv(path: Path, name: str, sheet: str | None, target: Path) -> None:
    import fastexcel
    import polars as pl

    _check_size(path, name)
    try:
        book = fastexcel.read_excel(path)
        if sheet is not None and sheet not in book.sheet_names:
            raise InvalidError(f"{name} has no sheet {sheet!r}.{suggest(sheet, book.sheet_names)}")
        sheets = (
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            for title in ([sheet] if sheet else book.sheet_names)
        )
        filled = [one for one in sheets if one.height and (sheet or one.visible == "visible")]
        if len(filled) > 1:
            titles = ", ".join(repr(one.name) for one in filled)
            raise InvalidError(f"{name} has the sheets {titles}. Choose one with --sheet.")
        if not filled:
            target.touch()
            return
        texts = filled[0].to_polars()
        numbers = book.load_sheet(
            filled[0].name, header_row=None, skip_rows=0, dtypes="float"
        ).to_polars()
    except fastexcel.FastExcelError as error:
        reason = str(error).partition("\n")[0].rpartition("error: ")[2]
        raise InvalidError(f"{name} cannot be read as a workbook: {reason}.") from None

    def exact(column: str) -> pl.Expr:
        """As text, a number comes rounded to nine places."""
        text, number = pl.col(column), pl.lit(numbers[column])
        error = (text.cast(pl.Float64, strict=False) - number).abs()
        rounded = error.is_between(0, 1e-9, closed="right")
        # A date comes with a time of midnight.
        dates = text.str.contains(r"^\d{4}-\d\d-\d\d 00:00:00$") | ~text.str.contains(r"\d:\d")
        shown = pl.when(dates.all()).then(text.str.strip_suffix(" 00:00:00")).otherwise(text)
        return pl.when(rounded).then(number.cast(pl.String)).otherwise(shown).alias(column)

    texts.select(map(exact, texts.columns)).write_csv(target, include_header=False)


def _check_size(path: Path, name: str) -> None:
    """The reader makes room for every cell up to the last, and aborts the process if it cannot."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as book:  # an .xls is no archive
        check_growth(path, name, sum(member.file_size for member in book.infolist()))
        for member in book.infolist():
            with book.open(member) as part:
                last = _LAST_CELL.search(part.read(4096))
            if last and _column_number(last[1]) * int(last[2]) > MAX_CELLS:
                raise InvalidError(
                    f"{name} has a sheet that reaches to {(last[1] + last[2]).decode()}, past the "
                    f"limit of {MAX_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
