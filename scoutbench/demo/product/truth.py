"""The ground truth: which incidents and decoys are planted, where, when and how large."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from scoutbench.demo.product import vocabulary as words
from scoutbench.demo.product.shape import MOBILE, SERVER, WEB, Shape, pick, some
from scoutbench.domain.objects import Annotation
from scoutbench.errors import InvalidError

# Kind: the scout that should see it, the range of its size, and what it is.
INCIDENTS: dict[str, tuple[str, float, float, str]] = {
    "error_new": ("error-tracking", 0.04, 0.15, "a new error in {:.0%} of sessions"),
    "error_grown": ("error-tracking", 5, 15, "a known error is {:.1f} times as common"),
    "error_returned": ("error-tracking", 0.04, 0.12, "a fixed error is back in {:.0%} of sessions"),
    "log_new": ("logs", 0.1, 0.5, "a new error line, {:.2f} a session"),
    "log_shifted": ("logs", 5, 20, "a warning is {:.1f} times as common"),
    "log_gone": ("logs", 0, 0, "a routine line stops"),
    "ai_cost": ("ai-observability", 1.8, 4, "a call costs {:.1f} times as much"),
    "ai_latency": ("ai-observability", 1.8, 4, "a call takes {:.1f} times as long"),
    "ai_errors": ("ai-observability", 8, 20, "calls fail {:.1f} times as often"),
    "sample_ratio": ("experiments", 0.25, 0.55, "a variant keeps {:.0%} of its users"),
    "variant_mixing": ("experiments", 0.4, 0.9, "{:.0%} of calls draw a variant afresh"),
    "experiment_stall": ("experiments", 0, 0, "exposures stop"),
    "flag_cliff": ("feature-flags", 0, 0.1, "calls fall to {:.0%}"),
    "flag_stale": ("feature-flags", 0, 0, "a flag has only ever been true"),
    "rage_clicks": ("session-replay", 8, 25, "rage clicks are {:.1f} times as common"),
    "dead_clicks": ("session-replay", 6, 18, "dead clicks are {:.1f} times as common"),
    "segment_drop": ("web-analytics", 0.05, 0.35, "a segment's visits fall to {:.0%}"),
    "segment_surge": ("web-analytics", 0.2, 0.5, "an unannounced referrer adds {:.0%} to visits"),
    "slow_page": ("web-vitals", 2.2, 4, "a vital is {:.1f} times as high"),
    "conversion_drop": ("product-analytics", 0.1, 0.45, "a step converts at {:.0%} of its rate"),
    "score_drop": ("surveys", 2, 3.5, "scores fall by {:.1f} points"),
    "survey_theme": ("surveys", 0.3, 0.55, "{:.0%} of comments share a complaint"),
    "csp_domain": ("csp-violations", 0.08, 0.35, "a new domain is blocked in {:.0%} of sessions"),
    "source_dark": ("liveness", 0, 0, "a source stops sending"),
    "event_dark": ("liveness", 0, 0, "an event stops arriving"),
    "table_dark": ("liveness", 0, 0, "the logs stop arriving"),
    "revenue_drop": ("metrics", 0.05, 0.3, "purchases are charged {:.0%} of their price"),
    "bad_release": ("general", 0.2, 0.45, "errors, rage clicks and lost sales in one browser"),
    "unwatched_event": ("general", 0.3, 0.8, "a new event, {:.2f} a session"),
    "zero_results": ("zero-results", 4, 8, "searches find nothing {:.1f} times as often"),
    "support_theme": ("open-text-themes", 0.02, 0.05, "{:.0%} of sessions write in on one fault"),
}
PATTERN_KINDS = ("zero_results", "support_theme")
"""Seen by a pattern, not by a scout of the canonical fleet."""
FLEET_KINDS = tuple(kind for kind in INCIDENTS if kind not in PATTERN_KINDS)

DECOYS: dict[str, tuple[float, float, str]] = {
    "error_loop": (300, 1500, "one user meets an error {:.0f} times"),
    "rage_user": (40, 150, "one user rage-clicks {:.0f} times"),
    "localhost_burst": (0.15, 0.5, "a developer's machine adds {:.0%} to visits, with errors"),
    "staging_burst": (0.3, 0.9, "a test run on staging adds {:.0%} to visits, with errors"),
    "campaign": (0.2, 0.5, "an annotated campaign adds {:.0%} to visits"),
    "chronic_error": (0.05, 0.12, "a harmless error in {:.0%} of sessions, all along"),
    "extension_csp": (20, 60, "a few users' browser extension is blocked {:.0f} times a session"),
}
VITALS = {"LCP": 1500.0, "INP": 110.0, "CLS": 0.045, "FCP": 1000.0}
"""Each vital's usual median, which puts its p75 in the good band."""

_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class Planted:
    """An incident, or a decoy, which has no `scout` because none should report it."""

    kind: str
    scout: str | None
    entity: str
    """What a report on it would name: an issue id, a page, a model, a flag, a source."""
    start: datetime
    end: datetime
    size: float
    description: str
    segment: dict[str, str] = field(default_factory=dict)
    """The property values that it is confined to."""
    related: tuple[str, ...] = ()
    """Other scouts that may fairly see a side effect of it."""


class Planter:
    """Places things at random in the stretch from `earliest` to `end`, each on its own entity."""

    def __init__(
        self,
        rng: np.random.Generator,
        shape: Shape,
        start: datetime,
        earliest: datetime,
        end: datetime,
    ) -> None:
        self._rng, self._shape = rng, shape
        self._start, self._earliest, self._end = start, earliest, end
        self._taken: set[tuple[str, Any]] = set()

    def incident(self, kind: str) -> Planted:
        scout, low, high, text = INCIDENTS[kind]
        entity, segment, related = self._target(kind)
        hours = self._rng.uniform(30, 96)
        if kind in ("source_dark", "table_dark"):  # short, as it hides whatever else is going on
            hours = self._rng.uniform(10, 20) if entity in (WEB, SERVER, "logs") else hours
        start, end = (self._start, self._end) if kind == "flag_stale" else self._window(hours)
        size = float(self._rng.uniform(low, high))
        return Planted(
            kind=kind,
            scout=scout,
            entity=entity,
            start=start,
            end=end,
            size=size,
            description=f"{entity}: {text.format(size)}",
            segment=segment,
            related=related,
        )

    def decoy(self, kind: str) -> Planted:
        low, high, text = DECOYS[kind]
        rng, shape = self._rng, self._shape
        start, end = self._window(rng.uniform(48, 96) if kind == "campaign" else rng.uniform(2, 8))
        segment: dict[str, str] = {}
        match kind:
            case "error_loop":
                entity = pick(rng, [*shape.issues[6:], shape.spare_issues[-1]]).id
            case "rage_user":
                entity = pick(rng, list(shape.app_pages))
            case "localhost_burst" | "staging_burst":
                staging = f"staging.{shape.name}.example"
                entity = staging if kind == "staging_burst" else "localhost:3000"
                segment = {"$host": entity}
            case "campaign":
                entity = self._fresh("referrer", list(shape.referrers)[3:])
                segment = {"$referring_domain": entity}
            case "chronic_error":
                entity, start, end = rng.bytes(6).hex(), self._start, self._end
            case _:
                entity, end = pick(rng, words.EXTENSION_URLS), self._end
        size = float(rng.uniform(low, high))
        return Planted(
            kind=kind,
            scout=None,
            entity=entity,
            start=start,
            end=end,
            size=size,
            description=f"{entity}: {text.format(size)}",
            segment=segment,
        )

    def annotations(self, planted: Sequence[Planted]) -> list[Annotation]:
        """Routine deploys, the deploy behind each bad release, and the campaigns."""
        span = self._end - self._start
        times = [self._start + span * share for share in self._rng.random(span.days // 5)]
        times += [one.start for one in planted if one.kind == "bad_release"]
        deploys = [
            Annotation(at=at.replace(second=0, microsecond=0), text=f"Deploy 2.{n}", kind="deploy")
            for n, at in enumerate(sorted(times), 1)
        ]
        campaigns = [
            Annotation(at=p.start, until=p.end, text=f"Campaign on {p.entity}", kind="campaign")
            for p in planted
            if p.kind == "campaign"
        ]
        return sorted(deploys + campaigns, key=lambda annotation: annotation.at)

    def _window(self, hours: float) -> tuple[datetime, datetime]:
        """Starts at least a day and a half before the end, so that there is time to see it."""
        room = max(self._end - 1.5 * _DAY - self._earliest, timedelta())
        start = (self._earliest + room * self._rng.random()).replace(second=0, microsecond=0)
        return start, min(start + round(hours) * _HOUR, self._end)

    def _fresh(self, group: str, values: Sequence[Any]) -> Any:
        free = [value for value in values if (group, value) not in self._taken]
        if not free:
            raise InvalidError(f"Too many incidents need a {group} of their own. Plant fewer.")
        self._taken.add((group, value := pick(self._rng, free)))
        return value

    def _target(self, kind: str) -> tuple[str, dict[str, str], tuple[str, ...]]:
        """An entity with enough traffic to show the change, its segment, and related scouts."""
        rng, shape = self._rng, self._shape
        related: tuple[str, ...] = ()
        name: str | None = None
        match kind:
            case "error_new" | "error_returned":
                entity = self._fresh("issue", shape.spare_issues[1:-3]).id
            case "error_grown":
                entity = self._fresh("issue", shape.issues[:4]).id
            case "log_new" | "log_shifted" | "log_gone":
                lines = {"log_new": words.NEW_LOGS, "log_shifted": words.WARNINGS[:3]}
                service, _, entity = self._fresh("line", lines.get(kind, words.LOGS[2:7]))
                return entity, {"service": service}, ()
            case "ai_cost" | "ai_latency" | "ai_errors":
                name, entity = "$ai_model", self._fresh("model", list(shape.models))
            case "sample_ratio" | "variant_mixing" | "experiment_stall":
                name, entity = "$feature_flag", self._fresh("flag", list(shape.experiments))
                related = () if kind == "variant_mixing" else ("feature-flags",)
            case "flag_cliff" | "flag_stale":
                name, entity = "$feature_flag", self._fresh("flag", list(shape.flags))
                related = ("experiments",) if kind == "flag_cliff" else ()
            case "rage_clicks" | "dead_clicks":
                name, entity = "$pathname", self._fresh("page", list(shape.app_pages)[:4])
            case "slow_page":
                page = self._fresh("slow page", list(shape.app_pages)[:4])
                return page, {"$pathname": page, "vital": pick(rng, list(VITALS))}, ()
            case "segment_drop":
                name, entity = self._segment("$referring_domain", "$geoip_country_code", "$browser")
                related = ("general", "liveness", "metrics")
            case "segment_surge":
                name = "$referring_domain"
                entity = self._fresh("referrer", list(shape.referrers)[3:])
                related = ("general", "metrics")
            case "conversion_drop":
                steps = list(shape.funnels[pick(rng, list(shape.funnels))])
                name, value = self._segment("$geoip_country_code", "$browser", largest=True)
                return pick(rng, steps[1:3]), {name: value}, ("metrics", "general")
            case "score_drop":
                name, entity = "$survey_id", "nps"
            case "survey_theme" | "support_theme":
                entity = self._fresh("theme", list(words.THEMES))
            case "csp_domain":
                entity = self._fresh("domain", shape.blocked_urls[3:]).split("/")[2]
            case "source_dark":
                entity = self._fresh("source", [WEB, SERVER, *MOBILE, shape.site_host])
                name = "$host" if entity == shape.site_host else "$lib"
                related = tuple(
                    sorted({INCIDENTS[k][0] for k in FLEET_KINDS} - {"liveness", "logs"})
                )
            case "event_dark":
                name, entity = "event", self._fresh("event", list(shape.features)[:3])
                related = ("general", "product-analytics")
            case "table_dark":
                entity, related = "logs", ("logs",)
            case "revenue_drop":
                entity = "revenue"
            case "bad_release":
                name, entity = self._segment("$browser")
                related = ("error-tracking", "session-replay", "product-analytics", "metrics")
            case "unwatched_event":
                entity = self._fresh("event", words.NEW_EVENTS)
            case _:
                entity = "search_performed"
        return entity, {name: entity} if name else {}, related

    def _segment(self, *names: str, largest: bool = False) -> tuple[str, str]:
        mixes = {
            "$referring_domain": self._shape.referrers,
            "$geoip_country_code": self._shape.countries,
            "$browser": self._shape.browsers,
        }
        ranks = slice(0, 2) if largest else slice(1, 3)
        pairs = [(name, value) for name in names for value in list(mixes[name])[ranks]]
        chosen: tuple[str, str] = self._fresh("segment", pairs)
        return chosen


def usual_kinds(rng: np.random.Generator, count: int) -> list[str]:
    """A new error, which makes the plainest first report, and others that the fleet can see."""
    others = [kind for kind in FLEET_KINDS if kind not in ("error_new", "flag_stale")]
    return ["error_new", *some(rng, others, len(others))][:count]


def first_episode(returned: Planted, start: datetime) -> Planted:
    """The days at the start of history when an error that later returns was first around."""
    return replace(returned, start=start, end=start + min(4 * _DAY, (returned.start - start) / 4))
