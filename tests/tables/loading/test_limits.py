"""Files of hostile sizes are refused by name, or loaded."""

import bz2
import gzip
import json
import zipfile

import pytest
import xlsxwriter

from scoutbench.errors import InvalidError
from scoutbench.tables.catalog import MAX_LISTED_KEYS
from scoutbench.tables.loading.raw import MAX_COLUMNS, MAX_ROW_BYTES

EVENT = '{"timestamp": "2026-01-01", "event": "a", "properties": %s}\n'


def zipped(path, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", content)


PACKERS = {
    "a.csv.gz": lambda path, content: path.write_bytes(gzip.compress(content)),
    "a.parquet.bz2": lambda path, content: path.write_bytes(bz2.compress(content)),
    "a.zip": zipped,
    "a.xlsx": zipped,
}


@pytest.mark.parametrize("name", PACKERS)
def test_a_decompression_bomb_is_refused(bench, tmp_path, monkeypatch, name):
    monkeypatch.setattr("scoutbench.tables.loading.unpacking.FREE_BYTES", 2**20)
    PACKERS[name](tmp_path / name, b"0" * 2**21)
    with pytest.raises(InvalidError, match=f"{name} unpacks to over 250 times its size"):
        bench.load(tmp_path / name)


@pytest.mark.parametrize(("name", "first"), [("a.csv", "timestamp\n"), ("a.json", EVENT % "{}")])
def test_a_huge_line_is_refused_by_its_number(bench, tmp_path, name, first):
    (tmp_path / name).write_text(first * 2 + "x" * (MAX_ROW_BYTES + 1))
    with pytest.raises(InvalidError, match="line 3: it is longer than the limit of 32 MiB"):
        bench.load(tmp_path / name)


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(bench, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "time")
        sheet.write("AB999999", "stray")
    with pytest.raises(InvalidError, match="reaches to AB999999"):
        bench.load(tmp_path / "a.xlsx")


def test_too_many_columns_are_refused(bench, tmp_path):
    (tmp_path / "a.csv").write_text(",".join(f"c{n}" for n in range(MAX_COLUMNS + 1)))
    with pytest.raises(InvalidError, match="more columns than the limit of 2,000"):
        bench.load(tmp_path / "a.csv")


def test_deep_nesting_and_more_properties_than_are_listed_can_be_queried(bench, tmp_path):
    deep = '{"deep": %s}' % ("[" * 50_000 + "]" * 50_000)
    many = json.dumps({f"k{n}": n for n in range(MAX_LISTED_KEYS + 500)})
    (tmp_path / "a.jsonl").write_text(EVENT % deep + EVENT % many)
    assert [bench.load(tmp_path / "a.jsonl").added for _ in range(2)] == [2, 0]
    query = f"select sum(properties.k{MAX_LISTED_KEYS + 499}), count(properties.deep) from events"
    assert bench.sql(query).row(0) == (MAX_LISTED_KEYS + 499, 1)
