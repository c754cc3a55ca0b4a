"""What one synthetic product is like on an ordinary day. The seed decides all of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from scoutbench.demo.product import vocabulary as words
from scoutbench.domain.clock import parse_zone

AUDIENCES = ("b2b", "consumer")
WEB, SERVER, MOBILE = "web", "posthog-python", ("posthog-ios", "posthog-android")

Array = NDArray[Any]
Mix = dict[str, float]
"""Values and their shares, largest first."""
Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Issue:
    id: str
    type: str
    message: str
    rate: float
    """The share of sessions that meet it."""


@dataclass(frozen=True, kw_only=True)
class Shape:
    name: str
    zone: ZoneInfo
    audience: str
    growth: float
    """Per week, as a share."""
    noise: float
    """The day-to-day spread of traffic, as a share."""
    hours: list[float]
    weekdays: list[float]
    libs: Mix
    countries: Mix
    browsers: Mix
    referrers: Mix
    plans: Mix
    app_pages: Mix
    site_pages: Mix
    features: Mix
    models: Mix
    funnels: dict[str, dict[str, float]]
    """For `signup` and `checkout`, each step's event and its conversion from the step before."""
    flags: dict[str, float]
    """Each flag's rollout."""
    experiments: dict[str, Mix]
    """Each experiment's configured split."""
    issues: list[Issue]
    spare_issues: list[Issue]
    """Errors that occur only when planted."""
    blocked_urls: list[str]
    """The first three are blocked now and then; the rest only when planted."""

    @property
    def app_host(self) -> str:
        return f"app.{self.name}.example"

    @property
    def site_host(self) -> str:
        return f"www.{self.name}.example"


def draw_shape(
    rng: np.random.Generator, *, zone: str | None, audience: str | None, growth: float | None
) -> Shape:
    # Drawn even when given, so that fixing one option leaves the rest of the product as it was.
    drawn = pick(rng, words.ZONES), pick(rng, AUDIENCES), rng.uniform(-0.01, 0.05)
    audience = audience or drawn[1]
    business = audience == "b2b"
    weekend = rng.uniform(0.25, 0.5) if business else rng.uniform(1.1, 1.5)
    weekdays = np.array([1, 1.05, 1.03, 1, 0.9, weekend, weekend]) * rng.lognormal(0, 0.03, 7)
    hours = np.full(24, rng.uniform(0.08, 0.25))
    for peak, height in ((10.5, 1), (15, 0.9)) if business else ((12.5, 0.6), (20, 1)):
        distance = (np.arange(24) - peak - rng.normal(0, 0.6) + 12) % 24 - 12
        hours += height * np.exp(-0.5 * (distance / 2.4) ** 2)
    mobile = rng.uniform(0.1, 0.18) if business else rng.uniform(0.2, 0.35)
    issues = [
        Issue(id=rng.bytes(6).hex(), type=kind, message=message, rate=0.025 / (1 + rank) ** 1.1)
        for rank, (kind, message) in enumerate(some(rng, words.ERRORS, len(words.ERRORS)))
    ]
    return Shape(
        name=pick(rng, words.NAMES),
        zone=parse_zone(zone or drawn[0]),
        audience=audience,
        growth=drawn[2] if growth is None else growth,
        noise=rng.uniform(0.04, 0.09),
        hours=(hours / hours.mean()).tolist(),
        weekdays=(weekdays / weekdays.mean()).tolist(),
        libs={WEB: 1 - mobile, MOBILE[0]: 0.55 * mobile, MOBILE[1]: 0.45 * mobile},
        countries=_mix(rng, some(rng, words.COUNTRIES, 10)),
        browsers=_mix(rng, [words.BROWSERS[0], *some(rng, words.BROWSERS[1:], 4)]),
        referrers=_mix(rng, ["$direct", words.REFERRERS[0], *some(rng, words.REFERRERS[1:], 5)]),
        plans=_mix(rng, ["free", *words.PRICES]),
        app_pages=_mix(rng, some(rng, words.APP_PAGES, rng.integers(9, 14))),
        site_pages=_mix(rng, words.SITE_PAGES),
        features=_mix(rng, some(rng, words.FEATURE_EVENTS, rng.integers(5, 9))),
        models=_mix(rng, some(rng, words.MODELS, 3)),
        funnels={
            "signup": _funnel(rng, pick(rng, words.SIGNUP_FUNNELS), rng.uniform(0.4, 0.6)),
            "checkout": _funnel(rng, pick(rng, words.CHECKOUT_FUNNELS), rng.uniform(0.3, 0.45)),
        },
        flags={flag: rng.uniform(0.15, 0.8) for flag in some(rng, words.FLAGS, 5)},
        experiments={name: pick(rng, words.SPLITS) for name in some(rng, words.EXPERIMENTS, 3)},
        issues=issues[:14],
        spare_issues=issues[14:],
        blocked_urls=some(rng, list(words.BLOCKED_URLS), len(words.BLOCKED_URLS)),
    )


def pick(rng: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


def some(rng: np.random.Generator, items: Sequence[Item], count: int | np.integer) -> list[Item]:
    return [items[index] for index in rng.permutation(len(items))[:count]]


def _mix(rng: np.random.Generator, values: Sequence[str]) -> Mix:
    weights = 1 / np.arange(1, len(values) + 1) ** rng.uniform(0.8, 1.15)
    return dict(zip(values, (weights / weights.sum()).tolist(), strict=True))


def _funnel(rng: np.random.Generator, steps: Sequence[str], entering: float) -> dict[str, float]:
    return {steps[0]: entering} | {step: rng.uniform(0.65, 0.88) for step in steps[1:]}
