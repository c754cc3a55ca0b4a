"""Criteria that a scout's own files and past runs suggest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scoutbench.domain.records import Json, Listing, plain
from scoutbench.domain.reports import Report
from scoutbench.domain.runs import RunResult
from scoutbench.render.values import clipped
from scoutbench.replay import Scout
from scoutbench.replay.player import is_news
from scoutbench.trials.judge import Judge
from scoutbench.trials.rubric import MAX_TEXT, Criterion, Source, checked_criterion

_SECTIONS = {
    "Discriminator": ("on-topic", "On topic", "The report is of the kind that the scout looks for"),
    "Disqualifiers": ("not-disqualified", "Not disqualified", "The report is about none of these"),
}
_WORDING = ("id", "title", "description", "pass_condition", "applicability", "scope")


@dataclass(frozen=True, kw_only=True)
class Suggestions:
    source: Source
    criteria: Listing[Criterion]

    def _repr_html_(self) -> str:
        return self.criteria._repr_html_()


@dataclass(frozen=True, kw_only=True)
class History:
    scout: Scout
    version: str
    runs: Sequence[RunResult]
    reports: Sequence[Report]

    def suggestions(self, judge: Judge | None) -> Suggestions:
        found = [*self._from_files(), *self._from_runs()]
        for given in judge.suggest(self._for_model()) if judge else ():
            # A model writes words, never a rule.
            words = {name: given[name] for name in _WORDING if name in given}
            found.append(checked_criterion({**words, "grader": "model"}))
        criteria = Listing({criterion.id: criterion for criterion in found}.values())
        source = replace(self._source(), suggested=[criterion.id for criterion in criteria])
        return Suggestions(source=source, criteria=criteria)

    def _source(self) -> Source:
        skill = self.scout.skill
        return Source(
            version=self.version,
            description=skill.description,
            instructions=skill.body.strip(),
            runs=len(self.runs),
        )

    def _for_model(self) -> Json:
        cells = (self.scout.skill.notebook or {}).get("cells", ())
        return vars(self._source()) | {
            "code": "\n\n".join(cell["source"] for cell in cells),
            "runs": [
                plain({"now": r.now, "status": r.status, "summary": r.summary}) for r in self.runs
            ],
            "reports": [
                {name: getattr(report, name) for name in ("title", "summary", "status", "rating")}
                for report in self.reports
            ],
        }

    def _from_files(self) -> Iterator[Criterion]:
        for heading, (name, title, lead) in _SECTIONS.items():
            pattern = rf"^#+ {heading}\s*$(.*?)(?=^#+ |^```|\Z)"
            section = re.search(pattern, self.scout.skill.body, re.M | re.S | re.I)
            if section and (words := " ".join(section[1].split())):
                yield Criterion(
                    id=name,
                    title=title,
                    description=f"From the section {heading} of SKILL.md.",
                    pass_condition=clipped(f"{lead}: {words}", MAX_TEXT),
                    applicability="Every report.",
                    grader="person",
                )

    def _from_runs(self) -> Iterator[Criterion]:
        if self.reports and all(report.charts for report in self.reports):
            yield Criterion(
                id="has-chart",
                title="Has a chart",
                description="Every past report had one.",
                pass_condition="The report has a chart.",
                applicability="Every report.",
                sql="select json_array_length(charts) > 0 as verdict, title as evidence\n"
                "from reports",
            )
        if most := max((sum(map(is_news, run.findings)) for run in self.runs), default=0):
            yield Criterion(
                id="no-flood",
                title="No flood",
                description=f"No past run filed or changed more than {most}.",
                pass_condition=f"A run files or changes at most {2 * most + 1} reports.",
                applicability="Runs that file or change a report.",
                sql=f"select count(*) <= {2 * most + 1} as verdict, "
                "count(*) || ' in one run.' as reason\nfrom reports",
            )
        unwanted = Counter(
            report.title
            for report in self.reports
            if report.status == "dismissed" or report.rating == "not_useful"
        )
        if unwanted:
            examples = "; ".join(title for title, _ in unwanted.most_common(5))
            yield Criterion(
                id="not-known-noise",
                title="Not known noise",
                description="From the reports that were dismissed or rated not useful.",
                pass_condition=f"The report is unlike these: {examples}",
                applicability="Every report.",
                grader="person",
            )
