"""`themes`: what people write about, and what is new or growing in it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import polars as pl

from scoutbench.analysis import vectors
from scoutbench.analysis.charts import bar_chart
from scoutbench.analysis.frames import Frame, as_polars, as_texts, require_columns
from scoutbench.analysis.masking import mask
from scoutbench.analysis.rates import fisher_tail, probability
from scoutbench.analysis.results import Result, captioned, label, paired_bars, percent, plural
from scoutbench.analysis.sampling import draw
from scoutbench.domain.records import Json, Listing
from scoutbench.errors import InvalidError

MAX_TEXTS = 200_000
MAX_CHARACTERS = 2000
CORE = 3000
"""How many distinct texts form the themes; the others then join them."""
SIMILARITY = {"words": 0.14, "embeddings": 0.5}
NARROWER = 0.8
"""The power of `similarity` at which a new topic is looked for inside a steady theme."""


@dataclass(frozen=True, kw_only=True)
class Theme:
    HEADLINE: ClassVar = ("label", "status", "people", "people_before", "count", "examples")

    label: str
    """Its most telling words."""
    key: str
    """The stem of the first of them, which changes less from run to run."""
    status: Literal["new", "growing", "steady"]
    count: int
    people: int
    share: float
    """Of the people who wrote anything."""
    people_before: int
    share_before: float | None
    p_value: float
    examples: list[str]
    """Typical texts by different people, masked."""

    @property
    def description(self) -> str:
        who = f"{plural(self.people, 'person', 'people')} ({percent(self.share)})"
        old = "" if self.share_before is None else f", against {percent(self.share_before)} before"
        return f'"{self.label}" is {self.status}: {who}{old}.'


@dataclass(frozen=True, kw_only=True)
class Themes(Result):
    themes: Listing[Theme]
    """New and growing themes first, then by people."""
    labels: list[str | None]
    """For each row of `recent`, the label of its theme, if it has one."""

    @property
    def emerging(self) -> Listing[Theme]:
        return Listing(theme for theme in self.themes if theme.status != "steady")

    @property
    def description(self) -> str:
        if not self.themes:
            return "No theme is shared by enough people."
        count, first = plural(len(self.themes), "theme"), self.themes[0]
        if self.emerging:
            return f"{len(self.emerging)} of {count} new or growing. {first.description}"
        calm = "" if first.share_before is None else ", none new or growing"
        return f'{count}{calm}. The largest is "{first.label}", from {first.people:,} people.'

    @property
    def chart(self) -> Json:
        rows = pl.DataFrame(
            [(t.label, t.status, t.share_before, t.share, t.people) for t in self.themes[:12]],
            {"theme": str, "status": str, "before": float, "recent": float, "people": int},
            orient="row",
        )
        if rows["before"].count():
            name = pl.format("{} ({})", "theme", "status").str.strip_suffix(" (steady)")
            spec = paired_bars(rows.select(name, "before", "recent"))
        else:
            spec = bar_chart(rows, label="theme", value="people")
        return captioned(spec, "Themes", self.description)


def themes(
    recent: Frame,
    before: Frame | None = None,
    *,
    text: str = "text",
    user: str | None = None,
    min_people: int = 3,
    embed: vectors.Embed = False,
    similarity: float | None = None,
    alpha: float = 0.05,
) -> Themes:
    """Group the texts of `recent` into themes, and compare each with its share of `before`.

    Both are frames, or lists of texts. Without `user`, each text is taken to be another person's.
    `embed` groups by meaning instead of words: True for the default model, a model's name, a
    `Path` to its folder, or a function from texts to vectors. `similarity` is how alike the texts
    of a theme must be on average; higher gives narrower themes.
    """
    probability(alpha, "alpha")
    if similarity is None:
        similarity = SIMILARITY["embeddings" if embed else "words"]
    probability(similarity, "similarity")
    new = _rows(recent, text, user, "recent")
    old = new.clear() if before is None else _rows(before, text, user, "before")
    rows = pl.concat([new, old], how="vertical_relaxed").with_row_index("row")
    rows = rows.with_columns(recent=pl.col("row") < len(new)).filter(pl.col("text") != "")
    if not rows["recent"].any():
        return Themes(themes=Listing(), labels=[None] * len(new))

    distinct = rows.group_by("text").agg(pl.col("recent").any()).sort("text").with_row_index("id")
    texts = distinct["text"].to_list()
    matrix = vectors.embedded(texts, embed) if embed else vectors.lexical(texts)
    core = _core(texts, distinct["recent"].to_numpy())
    rows = rows.join(distinct.select("text", "id"), on="text", maintain_order="left")

    def grouped(level: float) -> pl.Series:
        return pl.Series(vectors.clusters(matrix, core, level)).gather(rows["id"])

    rows = rows.with_columns(cluster=grouped(similarity))
    if len(old):
        rows = _split_off(rows, grouped(similarity**NARROWER), min_people, alpha)
    groups = _compare(rows, min_people, alpha)
    members = rows.filter("recent").partition_by("cluster", as_dict=True)
    usage = Counter(stem for one in texts for stem in set(map(vectors.stem, vectors.words(one))))

    result: dict[int, Theme] = {}
    for cluster, (emerging, figures) in groups.items():
        own = members[(cluster,)]
        terms = _terms(own, usage, len(texts))
        if not terms:
            continue
        result[cluster] = Theme(
            label=_unused(", ".join(terms), {theme.label for theme in result.values()}),
            key=vectors.stem(terms[0]),
            status="steady" if not emerging else "growing" if figures["people_before"] else "new",
            count=len(own),
            examples=_examples(own, matrix),
            **figures,
        )
    labels: list[str | None] = [None] * len(new)
    for cluster, theme in result.items():
        for row in members[(cluster,)]["row"]:
            labels[row] = theme.label
    ranked = sorted(result.values(), key=lambda t: (t.status == "steady", -t.people, t.label))
    return Themes(themes=Listing(ranked), labels=labels)


def _compare(rows: pl.DataFrame, min_people: int, alpha: float) -> dict[int, tuple[bool, Json]]:
    """For each cluster with enough people: whether it is emerging, and its figures."""
    writers = pl.col("who").filter("recent"), pl.col("who").filter(~pl.col("recent"))
    people = {"people": writers[0].n_unique(), "before": writers[1].n_unique()}
    everyone, everyone_before = rows.select(**people).row(0)
    groups = rows.group_by("cluster").agg(**people).sort("cluster")
    groups = groups.filter(pl.col("cluster") >= 0, pl.col("people") >= max(min_people, 1))
    compared = {}
    for cluster, count, count_before in groups.rows():
        share, share_before, p_value = count / everyone, None, 1.0
        if everyone_before:
            share_before = count_before / everyone_before
            p_value = fisher_tail(count, everyone, count_before, everyone_before)
        figures = {"people": count, "share": share, "p_value": p_value}
        figures |= {"people_before": count_before, "share_before": share_before}
        emerging = p_value * len(groups) < alpha and share >= 2 * (share_before or 0)
        compared[cluster] = emerging, figures
    return compared


def _split_off(
    rows: pl.DataFrame, narrow: pl.Series, min_people: int, alpha: float
) -> pl.DataFrame:
    """Make a cluster of each `narrow` one that is emerging, unseen, inside a steady one."""

    def emerging(clusters: pl.Series) -> pl.Series:
        compared = _compare(rows.with_columns(cluster=clusters), min_people, alpha)
        return clusters.is_in([cluster for cluster, (yes, _) in compared.items() if yes])

    hidden = emerging(narrow) & ~emerging(rows["cluster"])
    return rows.with_columns(cluster=(narrow + len(rows)).zip_with(hidden, rows["cluster"]))


def _rows(source: Any, text: str, user: str | None, what: str) -> pl.DataFrame:
    listed = isinstance(source, list | tuple) and not (source and isinstance(source[0], dict))
    if listed or getattr(source, "ndim", 0) == 1 or isinstance(source, pl.Series):
        source = {text: as_texts(source, what)}
    frame = as_polars(source)
    if frame.is_empty():
        return pl.DataFrame(schema={"text": pl.String, "who": pl.Null})
    require_columns(frame, text, user, what=f"`{what}`")
    if len(frame) > MAX_TEXTS:
        raise InvalidError(
            f"`{what}` has {len(frame):,} texts; the limit is {MAX_TEXTS:,}. Use sb.sample first."
        )
    texts = mask(as_texts(frame[text], text)).str.strip_chars().str.head(MAX_CHARACTERS)
    return pl.DataFrame({"text": texts, "who": frame[user] if user else range(len(frame))})


def _core(texts: list[str], recent: Any) -> Any:
    """A fixed sample in which the two windows have the same room, however long `before` is."""
    order = np.argsort(draw(texts, 0))
    turn = np.where(recent[order], recent[order].cumsum(), (~recent[order]).cumsum())
    return np.sort(order[np.argsort(turn, kind="stable")[:CORE]])


def _terms(rows: pl.DataFrame, usage: Counter[str], total: int) -> list[str]:
    """Up to three words that many of these texts use, and few others."""
    stems: Counter[str] = Counter()
    forms: Counter[str] = Counter()
    for text in rows.unique(["who", "text"])["text"]:
        words = set(vectors.words(text))
        forms.update(words)
        stems.update(set(map(vectors.stem, words)))
    spelling = {vectors.stem(word): word for word in sorted(forms, key=lambda w: (forms[w], w))}
    weight = {stem: count * np.log1p(total / usage[stem]) for stem, count in stems.items()}
    # A word that only one text uses, such as somebody's name, names no theme.
    shared = [stem for stem in stems if stems[stem] > 1] or list(stems)
    return [spelling[stem] for stem in sorted(shared, key=lambda s: (-weight[s], s))[:3]]


def _unused(name: str, taken: set[str]) -> str:
    names = (name if count == 1 else f"{name} ({count})" for count in range(1, len(taken) + 2))
    return next(option for option in names if option not in taken)


def _examples(rows: pl.DataFrame, matrix: Any) -> list[str]:
    typical = rows.with_columns(typical=vectors.typicality(matrix[rows["id"].to_numpy()]))
    typical = typical.sort(-pl.col("typical").round(6), "text")
    for column in ("who", "text"):
        typical = typical.unique(column, keep="first", maintain_order=True)
    return [label(text, 280) for text in typical["text"][:3]]
