from datetime import timedelta
from functools import cache

import duckdb
import polars as pl
import pytest

from scoutbench.demo.product import DECOYS, INCIDENTS, generate
from scoutbench.demo.product import product as making
from scoutbench.errors import InvalidError

END = "2026-03-02T06:00Z"
# Planted apart from the rest, which they would hide or mimic.
BROAD = ("source_dark", "table_dark", "bad_release", "segment_surge")


def share(condition, among="true"):
    return f"avg(({condition})::int) filter ({among})"


def has(name, value="$entity"):
    return f"coalesce((properties ->> '/{name}') = {value}, false)"


def median(name, among):
    return f"median((properties ->> '/{name}')::double) filter ({among})"


def users(among):
    return f"count(distinct distinct_id) filter ({among}) / count(distinct distinct_id)"


MODEL, FLAG, PAGE = has("$ai_model"), has("$feature_flag"), has("$pathname")
LINE = "regexp_replace(message, '(^|[ /:])\\d+', '\\1{}', 'g') = $entity"
RESPONSE = "(properties ->> '/$feature_flag_response')"
SEGMENT = "contains(properties, $segment)"
RISES = {
    "error_new": users(has("$exception_issue_id")),
    "error_grown": users(has("$exception_issue_id")),
    "error_returned": users(has("$exception_issue_id")),
    "log_new": share(LINE),
    "log_shifted": share(LINE),
    "ai_cost": median("$ai_total_cost_usd", MODEL),
    "ai_latency": median("$ai_latency", MODEL),
    "ai_errors": share(has("$ai_is_error", "'true'"), MODEL),
    "variant_mixing": f"count(distinct (distinct_id, {RESPONSE})) filter ({FLAG})"
    f" - count(distinct distinct_id) filter ({FLAG})",
    "rage_clicks": share("event = '$rageclick'", PAGE),
    "dead_clicks": share("event = '$dead_click'", PAGE),
    "segment_surge": share(SEGMENT, "event = '$pageview'"),
    "slow_page": "median((properties ->> ('/$web_vitals_' || $vital || '_value'))::double)"
    f" filter ({PAGE})",
    "survey_theme": share(
        "regexp_matches(properties, 'PDF|logged|twice')", has("$survey_id", "'feedback'")
    ),
    "csp_domain": users("contains(properties, $entity)"),
    "bad_release": share("event = '$rageclick'", SEGMENT),
    "unwatched_event": share("event = $entity"),
    "zero_results": share(has("result_count", "'0'"), "event = $entity"),
    "support_theme": share("event = 'support_ticket_created'"),
}
FALLS = {
    "log_gone": share(LINE),
    "sample_ratio": f"sum(({RESPONSE} != 'control')::int) filter ({FLAG})"
    f" / sum(({RESPONSE} = 'control')::int) filter ({FLAG})",
    "experiment_stall": share(FLAG),
    "flag_cliff": share(FLAG),
    "segment_drop": share(SEGMENT, "event = '$pageview'"),
    "conversion_drop": share("event = $entity", SEGMENT),
    "score_drop": f"avg(try_cast(properties->>'/$survey_response' as int) - 3) filter ({SEGMENT})",
    "source_dark": share(SEGMENT),
    "event_dark": share("event = $entity"),
    "table_dark": "count(*)",
    "revenue_drop": median("amount", "true"),
}


@cache
def product(*kinds, decoys=False):
    return generate(seed=5, end=END, days=21, size=200_000, incidents=kinds, decoys=decoys)


def measure(made, planted, expression, weeks_ago=0):
    table = made.logs if planted.kind.startswith(("log_", "table_")) else made.events
    shift = timedelta(weeks=weeks_ago)
    rows = table.filter(pl.col("timestamp").is_between(planted.start - shift, planted.end - shift))
    values = {
        "entity": planted.entity,
        "segment": next((f'"{k}":"{v}"' for k, v in planted.segment.items()), ""),
        "vital": planted.segment.get("vital"),
    }
    used = {name: value for name, value in values.items() if f"${name}" in expression}
    with duckdb.connect() as connection:
        connection.register("t", rows)
        return connection.execute(f"select {expression} from t", used).fetchall()[0][0]


@pytest.mark.parametrize("kind", [kind for kind in INCIDENTS if kind != "flag_stale"])
def test_an_incident_shows_in_the_data_where_the_truth_says(kind):
    made = product(*(k for k in INCIDENTS if (k in BROAD) == (kind in BROAD)))
    planted = next(one for one in made.incidents if one.kind == kind)
    during, before = (measure(made, planted, (RISES | FALLS)[kind], weeks) for weeks in (0, 1))
    assert during > 1.5 * before if kind in RISES else during < 0.7 * before


def test_a_stale_flag_has_one_value_and_the_others_two():
    made = product(*(kind for kind in INCIDENTS if kind not in BROAD))
    stale = next(one for one in made.incidents if one.kind == "flag_stale")
    assert measure(made, stale, f"count(distinct {RESPONSE}) filter ({FLAG})") == 1


def test_decoys_are_loud_but_narrow_or_explained():
    made = product(decoys=True)
    decoys = {one.kind: one for one in made.decoys}
    assert list(decoys) == list(DECOYS)
    issue, extension = has("$exception_issue_id"), has("$csp_blocked_url")
    assert measure(made, decoys["error_loop"], f"count(*) filter ({issue})") >= 300
    people = "count(distinct distinct_id) filter"
    assert measure(made, decoys["error_loop"], f"{people} ({issue})") <= 3
    assert 0 < measure(made, decoys["extension_csp"], users(extension)) < 0.02
    assert measure(made, decoys["staging_burst"], share(SEGMENT)) > 0.1
    campaign = decoys["campaign"]
    assert (campaign.start, campaign.end) in [(note.at, note.until) for note in made.annotations]


def test_the_same_arguments_give_the_same_rows_and_another_seed_another_product():
    first, again, other = (generate(seed=s, end=END, size=5_000) for s in (1, 1, 2))
    assert first.events.equals(again.events)
    assert first.logs.equals(again.logs)
    assert first.incidents == again.incidents
    assert first.shape.app_pages != other.shape.app_pages


def test_chunks_add_up_to_a_labelled_product_of_about_the_size_asked(monkeypatch):
    monkeypatch.setattr(making, "EVENTS_PER_CHUNK", 10_000)
    made = generate(seed=3, end=END, size=30_000)
    chunks = [events for events, _ in made.chunks()]
    events = pl.concat(chunks)
    assert len(chunks) == 3
    assert 22_000 < len(events) == events["uuid"].n_unique() < 38_000
    assert events["timestamp"].is_between(made.start, made.end, "left").all()
    assert (events["properties"].str.json_path_match("$.synthetic") == "true").all()


@pytest.mark.parametrize(("audience", "busier"), [("b2b", False), ("consumer", True)])
def test_weekends_and_nights_follow_the_audience_in_its_zone(audience, busier):
    options = {"zone": "Asia/Tokyo", "audience": audience, "incidents": 0, "decoys": False}
    local = generate(end=END, size=30_000, **options).events["timestamp"]
    local = local.dt.convert_time_zone("Asia/Tokyo")
    assert ((local.dt.weekday() > 5).mean() > 2 / 7) == busier
    assert local.dt.hour().is_between(2, 5).mean() < 0.1


@pytest.mark.parametrize(
    "options",
    [{"incidents": ["meteor"]}, {"incidents": 99}, {"days": 0}, {"incidents": ["ai_cost"] * 4}],
)
def test_an_impossible_product_is_refused(options):
    with pytest.raises(InvalidError):
        generate(end=END, **options)
