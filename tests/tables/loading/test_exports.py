import json
from datetime import UTC, datetime

import polars as pl
import pytest

from scoutbench.tables.loading.exports import SNOWPLOW_COLUMNS
from scoutbench.workbench import Workbench
from scoutbench.workspace import Workspace

MOMENT = datetime(2026, 1, 20, 17, tzinfo=UTC)
PLAIN, ISO, SECONDS = "2026-01-20 17:00:00", "2026-01-20T17:00:00Z", 1768928400
PLAN = {"plan": "pro"}


def lines(**row):
    return "a.jsonl", json.dumps(row) + "\n"


def table(**row):
    return "a.csv", pl.DataFrame([row]).write_csv()


SNOWPLOW = {
    "event_id": "e1",
    "collector_tstamp": PLAIN,
    "event": "unstruct",
    "event_name": "buy",
    "domain_userid": "u1",
}
EXPORTS = {
    "PostHog batch": lines(
        uuid="e1", event="buy", distinct_id="u1", timestamp=PLAIN, created_at=PLAIN, properties=PLAN
    ),
    "PostHog capture": lines(
        api_key="k",
        batch=[
            {
                "uuid": "e1",
                "event": "buy",
                "properties": PLAN | {"distinct_id": "u1", "$time": SECONDS},
            }
        ],
    ),
    "Segment": lines(
        messageId="e1",
        type="track",
        event="buy",
        userId=None,
        anonymousId="u1",
        timestamp=ISO,
        properties=PLAN,
    ),
    "Segment warehouse": table(
        id="e1",
        event="buy",
        user_id="u1",
        anonymous_id="a",
        timestamp=PLAIN,
        received_at=PLAIN,
        plan="pro",
    ),
    "Amplitude": lines(
        uuid="e1",
        event_type="buy",
        user_id="u1",
        amplitude_id=5,
        event_time=PLAIN,
        event_properties=PLAN,
    ),
    "Amplitude Fivetran": table(
        id=7,
        _insert_id="e1",
        event_type="buy",
        device_id="u1",
        amplitude_id=5,
        event_time=PLAIN,
        event_properties=json.dumps(PLAN),
    ),
    "Mixpanel": lines(
        event="buy", properties=PLAN | {"time": SECONDS, "distinct_id": "u1", "$insert_id": "e1"}
    ),
    "Mixpanel Fivetran": table(
        _fivetran_id="e1",
        name="buy",
        time=PLAIN,
        distinct_id="u1",
        insert_id="i",
        properties=json.dumps(PLAN),
    ),
    "GA4 Fivetran": table(
        fivetran_id="e1", name="buy", event_timestamp=PLAIN, user_pseudo_id="u1", plan="pro"
    ),
    "Snowplow": table(**SNOWPLOW, plan="pro"),
}


@pytest.fixture
def bench(tmp_path):
    """Not in UTC, since vendors' times are, though they seldom say so."""
    return Workbench(Workspace.create(tmp_path / "ws", "Asia/Tokyo", now="2026-03-01"))


def load(bench, name, text, **options):
    (bench.workspace.root / name).write_text(text)
    return bench.load(bench.workspace.root / name, **options)


@pytest.mark.parametrize("vendor", EXPORTS)
def test_an_export_loads_with_no_options(bench, vendor):
    load(bench, *EXPORTS[vendor])
    found = bench.sql("select uuid, timestamp, event, distinct_id, properties.plan from events")
    assert found.rows() == [("e1", MOMENT, "buy", "u1", "pro")]


def test_posthogs_created_at_is_the_arrival_time(bench):
    load(bench, *EXPORTS["PostHog batch"])
    assert bench.data.reader().catalog.tables["events"].has_arrival


def test_snowplows_enriched_tsv_has_no_header(bench):
    load(bench, "a.tsv", "\t".join(SNOWPLOW.get(name, "") for name in SNOWPLOW_COLUMNS) + "\n")
    assert bench.sql("select * exclude (properties) from events").row(0) == (
        "e1",
        MOMENT,
        "buy",
        "u1",
    )


def test_ga4_parameters_become_typed_properties(bench):
    parameters = [
        {"key": "page", "value": {"string_value": "/a"}},
        {"key": "ms", "value": {"int_value": "12"}},
    ]
    row = {"event_name": "view", "event_timestamp": f"{SECONDS}000000", "user_pseudo_id": "1.20"}
    load(bench, *lines(**row, event_params=parameters))
    found = bench.sql("select timestamp, distinct_id, properties.page, properties.ms from events")
    assert found.rows() == [(MOMENT, "1.20", "/a", 12)]


def test_posthog_persons_are_a_table_that_keeps_the_newest_version(bench):
    for version, plan in ((1, "free"), (3, "pro"), (2, "trial")):
        row = {"person_id": "p", "distinct_id": "u1", "person_version": version, "created_at": ISO}
        assert load(bench, *lines(**row, properties={"plan": plan})).table == "persons"
    assert bench.sql("select properties.plan from persons").item() == "pro"


def test_web_logs_load_as_events_or_as_a_table(bench):
    log = (
        '10.0.0.1 - - [20/Jan/2026:18:00:00 +0100] "GET /a?b=1 HTTP/1.1" 503 - "-" "A \\"b\\""\n\n'
        '10.0.0.2 - ann [20/Jan/2026:17:00:00 +0000] "-" 400 12\n'
    )
    load(bench, "access.log", log)
    load(bench, "access.log", log, table="web")
    query = "select event, distinct_id, properties.status from events order by 2"
    assert bench.sql(query).row(0) == ("http_request", "10.0.0.1", 503)
    found = bench.sql("select time, path, bytes from web order by ip")
    assert found.rows() == [(MOMENT, "/a", None), (MOMENT, None, 12)]


def test_json_logs_need_no_event_column(bench):
    load(bench, "app.log", json.dumps({"@timestamp": ISO, "level": "error", "msg": "No."}) + "\n")
    found = bench.sql("select timestamp, event, properties.level from events")
    assert found.rows() == [(MOMENT, "log", "error")]


def test_posthogs_person_properties_are_json_though_parquet_holds_them_as_text(bench):
    row = dict.fromkeys(("uuid", "event", "distinct_id"), "a")
    row |= dict.fromkeys(("timestamp", "created_at"), "2026-01-01")
    bench.load(pl.DataFrame([row | {"person_properties": '{"seats": 3}', "set": "not JSON"}]))
    found = bench.sql("select properties.person_properties.seats, properties.set from events")
    assert found.rows() == [(3, "not JSON")]
