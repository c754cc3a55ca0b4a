"""The events of each product surface, drawn from sessions and their page views."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from scoutbench.demo.product import vocabulary as words
from scoutbench.demo.product.dice import Dice
from scoutbench.demo.product.shape import SERVER, WEB, Issue
from scoutbench.demo.product.traffic import views, with_context
from scoutbench.demo.product.truth import VITALS

Frames = Iterator[pl.DataFrame]


class Surfaces:
    def __init__(self, dice: Dice, sessions: pl.DataFrame) -> None:
        self.dice, self.rng, self.shape = dice, dice.rng, dice.shape
        self.sessions = sessions
        self.members = sessions.filter(~pl.col("visitor"))
        self.customers = self.members.filter(~pl.col("developer"))
        self.views = views(dice, sessions)
        self.pages = self.views.filter(pl.col("$lib") == WEB)
        self.landings = self.views.unique("$session_id", keep="first", maintain_order=True)

    def events(self) -> pl.DataFrame:
        """`t`, `event`, `distinct_id` and `properties`, less what dark sources never sent."""
        surfaces = (
            *(self._navigation, self._features, self._funnels, self._errors, self._friction),
            *(self._vitals, self._flags, self._experiments, self._generations, self._violations),
            *(self._searches, self._surveys, self._support),
        )
        events = pl.concat(frame for surface in surfaces for frame in surface())
        return events.filter(self.dice.scale(events, "source_dark", "event_dark") > 0)

    def _navigation(self) -> Frames:
        url = pl.format("https://{}{}", pl.col("$host"), pl.col("$pathname"))
        yield _event(self.pages, "$pageview", "$pathname", "$referring_domain", current_url=url)
        screens = self.views.filter(pl.col("$lib") != WEB)
        yield _event(screens, "$screen", screen_name=pl.col("$pathname").str.slice(1))

    def _features(self) -> Frames:
        dice = self.dice
        counts = self.rng.negative_binomial(1.2, 0.45, len(self.members))
        rows = dice.repeat(self.members, counts, 45)
        yield _event(rows, dice.choose(self.shape.features, self.rng.random(len(rows))))
        for one, inside in dice.hits(self.sessions, "unwatched_event"):
            yield _event(dice.later(dice.keep(self.sessions, inside * one.size), 60), one.entity)

    def _funnels(self) -> Frames:
        dice = self.dice
        for name, steps in self.shape.funnels.items():
            rows = self.sessions.filter("visitor") if name == "signup" else self.members
            for number, (step, share) in enumerate(steps.items(), 1):
                chance = share * dice.wobble(rows["t"], step, 0.025)
                chance *= dice.scale(rows, "conversion_drop", entity=step)
                if name == "checkout" and number == 3:
                    chance *= dice.scale(rows, "bad_release")
                rows = dice.later(dice.keep(rows, chance), 40)
                if name == "signup" or number < len(steps):
                    yield _event(rows, step)
                    continue
                prices = self.rng.choice(
                    list(words.PRICES.values()), len(rows), p=[0.5, 0.38, 0.12]
                )
                seats = np.ceil(self.rng.lognormal(-0.4, 0.6, len(rows)))
                amount = (prices * seats * dice.scale(rows, "revenue_drop")).round(2)
                yield _event(rows.with_columns(amount=amount), step, "amount")

    def _errors(self) -> Frames:
        dice, rows, shape = self.dice, self.landings, self.shape
        known = {issue.id: issue for issue in (*shape.issues, *shape.spare_issues)}

        def met(issue: Issue, chance: Any) -> pl.DataFrame:
            unlucky = dice.keep(rows, chance)
            repeats = np.minimum(self.rng.zipf(2.6, len(unlucky)), 40)
            return _exception(dice.repeat(unlucky, repeats, 8), issue)

        for issue in shape.issues:
            grown = dice.scale(rows, "error_grown", entity=issue.id)
            yield met(issue, issue.rate * grown * dice.wobble(rows["t"], issue.id, 0.15))
        for one, inside in dice.hits(rows, "error_new", "error_returned"):
            yield met(known[one.entity], inside * one.size)
        for one, inside in dice.hits(rows, "bad_release"):
            yield met(shape.spare_issues[0], inside * one.size)
        for one, inside in dice.hits(rows, "localhost_burst", "staging_burst"):
            yield met(shape.spare_issues[-2 if one.kind == "staging_burst" else -3], inside * 0.9)
        for one, _ in dice.hits(rows, "chronic_error"):
            kind, message = words.CHRONIC_ERROR
            issue = Issue(id=one.entity, type=kind, message=message, rate=one.size)
            yield met(issue, one.size * dice.wobble(rows["t"], issue.id, 0.15))
        for entity, loop in self._loops("error_loop"):
            yield _exception(loop, known[entity])

    def _loops(self, kind: str) -> Iterator[tuple[str, pl.DataFrame]]:
        """One user doing one thing over and over, in the chunk where it starts."""
        pages = self.pages.filter(~pl.col("visitor"), ~pl.col("developer"))
        first, last = self.dice.span
        for one in self.dice.planted:
            start, end = one.start.timestamp(), one.end.timestamp()
            if one.kind == kind and first <= start < last and len(pages):
                user = pages.sort((pl.col("t") - start).abs(), maintain_order=True)
                times = self.rng.uniform(start, end, round(one.size))
                yield one.entity, user[[0] * len(times)].with_columns(t=times)

    def _friction(self) -> Frames:
        dice, pages = self.dice, self.pages
        proneness = self._by_page(pages, "friction", 0.6)
        for event, kind, rate in (
            ("$rageclick", "rage_clicks", 0.01),
            ("$dead_click", "dead_clicks", 0.018),
        ):
            chance = rate * proneness * dice.wobble(pages["t"], event, 0.12)
            chance *= dice.scale(pages, kind)
            for one, inside in dice.hits(pages, "bad_release"):
                chance += inside * one.size * (0.3 if event == "$rageclick" else 0)
            rows = dice.keep(pages, chance)
            yield _event(
                dice.repeat(rows, self.rng.geometric(0.7, len(rows)), 4), event, "$pathname"
            )
        for page, loop in self._loops("rage_user"):
            yield _event(loop, "$rageclick", pathname=pl.lit(page))

    def _by_page(self, rows: pl.DataFrame, salt: str, spread: float) -> Any:
        paths = (*self.shape.app_pages, *self.shape.site_pages)
        levels = {path: self.dice.level(path, salt, spread) for path in paths}
        return rows["$pathname"].replace_strict(levels, return_dtype=pl.Float64).to_numpy()

    def _vitals(self) -> Frames:
        dice = self.dice
        rows = dice.later(dice.keep(self.pages, 0.45), 3)
        device = 0.8 + 0.4 * dice.fixed(rows["user"], "device")
        values = {}
        for vital, median in VITALS.items():
            value = median * self._by_page(rows, vital, 0.15) * device
            value *= self.rng.lognormal(0, 0.42, len(rows)) * dice.wobble(rows["t"], vital, 0.02)
            value *= np.where(self.rng.random(len(rows)) < 0.01, 6, 1)
            for one, inside in dice.hits(rows, "slow_page"):
                value[inside] *= one.size if one.segment["vital"] == vital else 1
            values[f"web_vitals_{vital}_value"] = pl.Series(value.round(4 if median < 1 else 1))
        yield _event(rows, "$web_vitals", "$pathname", **values)

    def _calls(self, flag: str, share: float) -> pl.DataFrame:
        rows = self.members.with_columns(pl.lit(flag).alias("$feature_flag"))
        chance = share * self.dice.scale(rows, "flag_cliff", "experiment_stall")
        return self.dice.later(self.dice.keep(rows, chance), 2)

    def _flags(self) -> Frames:
        for flag, rollout in self.shape.flags.items():
            rows = self._calls(flag, 0.3 * self.dice.level(flag, "calls", 0.4))
            on = self.dice.fixed(rows["user"], flag) < rollout
            for _, inside in self.dice.hits(rows, "flag_stale"):
                on |= inside
            response = pl.Series(on).cast(pl.String)
            yield _event(
                rows, "$feature_flag_called", "$feature_flag", feature_flag_response=response
            )

    def _experiments(self) -> Frames:
        dice = self.dice
        for flag, split in self.shape.experiments.items():
            rows = self._calls(flag, 0.55 * dice.level(flag, "calls", 0.2))
            uniform = dice.fixed(rows["user"], flag)
            for one, inside in dice.hits(rows, "variant_mixing"):
                afresh = inside & (self.rng.random(len(rows)) < one.size)
                uniform[afresh] = self.rng.random(afresh.sum())
            rows = rows.with_columns(dice.choose(split, uniform).alias("$feature_flag_response"))
            kept = dice.fixed(rows["user"], "lost") < dice.scale(rows, "sample_ratio")
            rows = rows.filter((rows["$feature_flag_response"] == "control") | pl.Series(kept))
            yield _event(rows, "$feature_flag_called", "$feature_flag", "$feature_flag_response")

    def _generations(self) -> Frames:
        dice, rng = self.dice, self.rng
        rows = dice.keep(self.customers, 0.35)
        rows = dice.repeat(rows, rng.geometric(0.4, len(rows)), 50)
        rows = rows.with_columns(
            pl.lit(SERVER).alias("$lib"),
            pl.lit(None, pl.String).alias("$host"),
            dice.choose(self.shape.models, rng.random(len(rows))).alias("$ai_model"),
        )
        for model in self.shape.models:
            calls = with_context(rows.filter(pl.col("$ai_model") == model), ("$lib", "plan"))
            count, times = len(calls), calls["t"]
            tokens = rng.lognormal(6.8, 0.7, count) * dice.wobble(times, f"{model} tokens", 0.04)
            latency = 2 * dice.level(model, "latency", 0.6) * rng.lognormal(0, 0.5, count)
            latency *= dice.wobble(times, f"{model} latency", 0.06) * dice.scale(
                calls, "ai_latency"
            )
            tokens *= dice.scale(calls, "ai_cost")
            failing = 0.02 * dice.wobble(times, model, 0.2) * dice.scale(calls, "ai_errors")
            yield _event(
                calls,
                "$ai_generation",
                "$ai_model",
                ai_latency=pl.Series(latency.round(3)),
                ai_is_error=pl.Series(rng.random(count) < failing),
                ai_input_tokens=pl.Series(tokens.astype(np.int64)),
                ai_total_cost_usd=pl.Series((tokens * 6e-6 * dice.level(model, "$", 0.9)).round(6)),
            )

    def _violations(self) -> Frames:
        dice = self.dice
        rows = self.landings.filter(pl.col("$lib") == WEB)

        def blocked(chosen: pl.DataFrame, url: str, repeats: float) -> pl.DataFrame:
            return _event(
                dice.repeat(chosen, self.rng.geometric(1 / repeats, len(chosen)), 5),
                "$csp_violation",
                "$pathname",
                csp_blocked_url=pl.lit(url),
                csp_effective_directive=pl.lit(words.BLOCKED_URLS.get(url, "script-src-elem")),
            )

        for rank, url in enumerate(self.shape.blocked_urls):
            chance = (0.012 / (1 + rank) if rank < 3 else 0) * dice.wobble(rows["t"], url, 0.2)
            for one, inside in dice.hits(rows, "csp_domain"):
                chance += inside * one.size * (one.entity in url)
            yield blocked(dice.keep(rows, chance), url, 1.5)
        for one, inside in dice.hits(rows, "extension_csp"):
            installed = dice.fixed(rows["user"], "extension") < 0.006
            yield blocked(rows.filter(inside & installed), one.entity, one.size)

    def _searches(self) -> Frames:
        dice = self.dice
        rows = dice.keep(self.members, 0.3)
        rows = dice.repeat(rows, self.rng.geometric(0.6, len(rows)), 25)
        nothing = 0.08 * dice.wobble(rows["t"], "search", 0.08) * dice.scale(rows, "zero_results")
        found = np.ceil(self.rng.lognormal(2, 1, len(rows))).astype(np.int64)
        rows = rows.with_columns(
            query=dice.among(words.SEARCHES, len(rows)),
            result_count=found * (self.rng.random(len(rows)) >= nothing),
        )
        yield _event(rows, "search_performed", "query", "result_count")

    def _surveys(self) -> Frames:
        dice = self.dice
        rows = dice.later(dice.keep(self.customers, 0.09), 90)
        score = 10.4 - self.rng.gamma(1.6, 1.3 * dice.level("nps", "mood", 0.2), len(rows))
        for one, inside in dice.hits(rows, "score_drop"):
            score -= inside * one.size
        answers = pl.Series(score.round().clip(0, 10).astype(np.int64)).cast(pl.String)
        yield _event(rows, "survey sent", survey_id=pl.lit("nps"), survey_response=answers)
        rows = dice.later(dice.keep(self.customers, 0.06), 90)
        texts = self._sentences(words.COMMENTS, len(rows))
        for one, inside in dice.hits(rows, "survey_theme"):
            upset = pl.Series(inside & (self.rng.random(len(rows)) < one.size))
            texts = self._sentences(words.THEMES[one.entity], len(rows)).zip_with(upset, texts)
        yield _event(rows, "survey sent", survey_id=pl.lit("feedback"), survey_response=texts)

    def _support(self) -> Frames:
        dice = self.dice
        topics: list[tuple[tuple[str, ...], Any]] = [(words.QUESTIONS, 0.025)]
        for one, inside in dice.hits(self.customers, "support_theme"):
            topics.append((words.THEMES[one.entity], inside * one.size))
        for phrases, chance in topics:
            rows = dice.later(dice.keep(self.customers, chance), 120)
            rows = rows.with_columns(message=self._sentences(phrases, len(rows)))
            yield _event(rows, "support_ticket_created", "message")

    def _sentences(self, phrases: tuple[str, ...], count: int) -> pl.Series:
        among = self.dice.among
        return among(words.OPENERS, count) + among(phrases, count) + among(words.CLOSERS, count)


def _exception(rows: pl.DataFrame, issue: Issue) -> pl.DataFrame:
    return _event(
        rows,
        "$exception",
        "$pathname",
        exception_issue_id=pl.lit(issue.id),
        exception_type=pl.lit(issue.type),
        exception_message=pl.lit(issue.message),
    )


def _event(
    rows: pl.DataFrame, name: str | pl.Series, *columns: str, **reserved: pl.Expr | pl.Series
) -> pl.DataFrame:
    """Events whose properties are the context, `columns`, and `reserved` with a `$` in front."""
    rows = rows.with_columns(value.alias(f"${key}") for key, value in reserved.items())
    own = [*columns, *(f"${key}" for key in reserved)]
    rest = "," + pl.struct(own).struct.json_encode().str.slice(1) if own else pl.lit("}")
    rows = rows.with_columns(event=pl.lit(name), properties=pl.col("context") + rest)
    return rows.select("t", "event", "distinct_id", "properties", "$lib", "$host")
