"""A workbook's sheet as CSV, so that titles, empty rows and types are read in one way."""

from pathlib import Path

from scoutbench.errors import InvalidError, suggest


def sheet_to_csv(path: Path, name: str, sheet: str | None, target: Path) -> None:
    import fastexcel
    import polars as pl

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
        raise InvalidError(f"{name} cannot be read as a workbook: {error}") from None

    def exact(column: str) -> pl.Expr:
        """As text, a number comes rounded to nine places."""
        text, number = pl.col(column), pl.lit(numbers[column])
        error = (text.cast(pl.Float64, strict=False) - number).abs()
        rounded = error.is_between(0, 1e-9, closed="right")
        return pl.when(rounded).then(number.cast(pl.String)).otherwise(text).alias(column)

    texts.select(map(exact, texts.columns)).write_csv(target, include_header=False)
