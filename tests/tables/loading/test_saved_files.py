from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import xlsxwriter

from scoutbench.errors import InvalidError
from scoutbench.tables.loading import read_small_table

CLEAN = [
    (datetime(2026, 1, 5, 9, 30, tzinfo=UTC), "Köln", 1234.5),
    (datetime(2026, 1, 20, 17, 0, tzinfo=UTC), "a, b", 2.0),
]


@pytest.fixture
def load(bench, tmp_path):
    def call(text, name="in.csv", /, **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        call.loaded = bench.load(tmp_path / name, table="t", **options)
        return bench.sql("from t")

    return call


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffTime,City,Total\r\n2026-01-05T09:30Z,Köln,1234.5\r\n2026-01-20 17:00,"a, b",2\r\n',
        "sep=;\ntime;city;total\n05.01.2026 09:30;Köln;1.234,5\n20.01.2026 17:00;a, b;2\n",
        'Orders,,\n"Exported 1/2/2026",,\n,,\n TIME , CITY ,TOTAL\n1/5/2026 9:30 AM,Köln,'
        '"1,234.50"\n\n,,\n1/20/2026 5:00 PM,"a, b",2.00\n',
        "Orders, all\n\ntime\tcity\ttotal\r1767605400\tKöln\t1234.5\r1768928400000\ta, b \t2",
    ],
)
def test_saved_files_give_the_clean_table(load, text):
    table = load(text)
    assert (table.columns, table.rows()) == (["time", "city", "total"], CLEAN)


def test_every_spelling_of_a_time_is_the_same_moment(load):
    spellings = [
        "2026-01-20T18:00:00+01:00",
        "2026-01-20 12:00:00 -0500",
        "2026-01-20 17:00:00,000",
        "2026/01/20 17:00:00 UTC",
        "20/01/26 17:00",
        "20-Jan-2026 5:00 pm",
        "January 20, 2026 at 5:00 PM",
        "Tue, 20 Jan 2026 17:00:00 GMT",
        "20/Jan/2026:10:00:00 -0700",
        "2026年1月20日 17:00",
        "20260120T170000Z",
        "1768928400.000",
        "1768928400000000",
        "1768928400000000000",
    ]
    table = load("time|n\n" + "".join(f"{text}|1\n" for text in spellings))
    assert table["time"].to_list() == [CLEAN[1][0]] * len(spellings)


def test_ids_and_codes_stay_text_and_other_cells_get_their_types(load):
    table = load(
        "zip,big,app_version,country,n,paid,day,n\n"
        "01067,9223372036854775808,1.10,NA,NA,TRUE,2026-01-05,1\n"
        "10115,1234567890123456789,1.1,DE,-4,false,,2\n"
    )
    assert table.row(0) == (
        *("01067", "9223372036854775808", "1.10", "NA"),
        *(None, True, date(2026, 1, 5), 1),
    )
    assert table.columns[-1] == "n_2"


@pytest.mark.parametrize(
    ("text", "message", "option", "value"),
    [
        (
            "v\n01/02/2026\n",
            "line 2: the date '01/02/2026'.*--dates",
            {"dates": "dmy"},
            date(2026, 2, 1),
        ),
        ("v;w\n1.234;a\n", "line 2: '1.234' in v is ambiguous.*--decimal", {"decimal": ","}, 1234),
        ("v\nKöln\n".encode("cp1252"), "not UTF-8.*--encoding", {"encoding": "cp1252"}, "Köln"),
        ("v\nKöln\n".encode("utf-16"), "not UTF-8.*--encoding", {"encoding": "utf-16"}, "Köln"),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(load, text, message, option, value):
    with pytest.raises(InvalidError, match=message):
        load(text)
    assert load(text, **option)["v"].to_list() == [value]


def test_amounts_as_in_accounts_are_numbers_unless_currencies_are_mixed(load):
    table = load('Net Total,fee\n"$1,200.50",$1\n($20.00),2 €\n3.5-,$3\n')
    assert table.to_dict(as_series=False) == {
        "net_total": [1200.5, -20, -3.5],
        "fee": ["$1", "2 €", "$3"],
    }


def test_a_row_of_data_is_never_silently_taken_for_a_title_or_a_header(load):
    with pytest.raises(InvalidError, match="line 1: this looks like data"):
        load("2026-01-01,1\n2026-01-02,2\n")
    with pytest.raises(InvalidError, match="line 2: it has more cells"):
        load("time,n\n2026-01-01,1,5\n2026-01-02,2,5\n")
    load("Made Jan 5, 2026\na,b,c\n1,2,3\n")
    assert "the header was found below line 1" in load.loaded.notes[0]


def test_columns_may_share_a_name_with_anything_in_our_own_sql(load):
    text = "time,p,n,v,h,id,path,copy,shape,select,_load,properties\n1/20/2026,1/21/2026"
    for _ in range(2):
        table = load(text + ",1" * 9 + ",{}\n")
    assert (table.height, table["p"][0]) == (1, date(2026, 1, 21))


def test_the_day_order_of_one_load_settles_the_next(load):
    load("time\n20/01/2026\n")
    assert load("time\n01/02/2026\n")["time"].max() == datetime(2026, 2, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", 'time,n\n2026-01-01,"x\ny"\n\n2026-02-30,z\n', "line 5: time is '2026-02-30'"),
        ("a.csv", "time,n\n2026-01-01,1\n\n2026-01-02,1,2\n", "line 4: it has more cells"),
        ("a.csv", 'time,n\n2026-01-01,"1\n2026-01-02,2\n', "line 2: a quote is not closed"),
        ("a.csv", "time,n\n2026-01-01,1\n,2\n", "line 3: time is empty"),
        ("a.csv", "time,n\n2026-01-01,1\n42,2\n", "line 3: time is '42', not a time"),
        ("a.jsonl", '{"time": "2026-01-01"}\n\n{"time": \n', "line 3: it is not a JSON object"),
        ("a.json", '[\n{"time": "2026-01-01"},\n{"time" 1}\n]', "line 3: this is not valid JSON"),
        ("a.csv.gz", "time\n", "damaged or cut short"),
        ("a.parquet", "PAR1 and no more", "not a complete Parquet file"),
        ("a.xlsx", "time\n", "cannot be read as a workbook"),
    ],
)
def test_a_bad_row_stops_the_load_with_its_file_and_line(load, name, text, message):
    with pytest.raises(InvalidError, match=f"{name}.*{message}"):
        load(text, name, time="time")


def test_a_stray_word_never_retypes_a_column_silently(load):
    assert load("m,n\n1,1\n2,2\noops,3\n")["m"].to_list() == ["1", "2", "oops"]
    assert any("line 4 has 'oops'" in note for note in load.loaded.notes)
    with pytest.raises(InvalidError, match="line 2: n is 'many', not a number.*--text n"):
        load("m,n\n4,many\n")
    assert sorted(load("m,n\n4,many\n", text="n")["n"]) == ["1", "2", "3", "many"]


def test_a_workbook_with_several_sheets_asks_which(bench, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write("A2", "Quarterly orders")
        for index, row in enumerate([("Time", "Zip"), ("2026-01-05", "007"), ("soon", "008")]):
            sheet.write_row(3 + index, 0, row)
    with pytest.raises(InvalidError, match="'Notes', 'Data'. Choose one with --sheet"):
        bench.load(tmp_path / "a.xlsx", table="t")
    with pytest.raises(InvalidError, match="line 6: time is 'soon'"):
        bench.load(tmp_path / "a.xlsx", table="t", sheet="Data")
    bench.load(tmp_path / "a.xlsx", table="t", sheet="Data", set_aside=True)
    assert bench.sql("select zip from t").item() == "007"


def test_a_workbooks_dates_are_dates_and_its_times_are_times(bench, tmp_path):
    times = [datetime(2026, 1, 5), datetime(2026, 1, 6, 9)]
    pl.DataFrame({"due": [t.date() for t in times], "at": times}).write_excel(tmp_path / "a.xlsx")
    bench.load(tmp_path / "a.xlsx", table="t")
    assert bench.sql("from t").row(0) == (date(2026, 1, 5), times[0].replace(tzinfo=UTC))


def test_a_small_table_gives_each_row_its_line_and_its_times(tmp_path):
    path = tmp_path / "incidents.csv"
    path.write_text("Known incidents\n\nShort Name;From;To\nOutage;20.01.2026 18:00;\n")
    [row] = read_small_table(path, zone=ZoneInfo("Europe/Berlin"), times=("from", "to"))
    assert row.where == f"{path}, line 4"
    assert row.values == {"short_name": "Outage", "from": CLEAN[1][0], "to": None}
