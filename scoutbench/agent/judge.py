"""A model that grades runs against a rubric, compares two of them, and drafts criteria."""

import json
from collections.abc import Callable
from contextlib import suppress

from scoutbench.agent.figures import texts_in
from scoutbench.agent.meter import Meter, require_price
from scoutbench.agent.model import Ending, Model, NoAnswerError
from scoutbench.agent.prompts import UNTRUSTED
from scoutbench.agent.settings import ModelSettings
from scoutbench.agent.tool import untrusted
from scoutbench.domain.records import Json, plain, stable_id, to_json
from scoutbench.errors import InvalidError
from scoutbench.store import write_atomically
from scoutbench.workspace import Workspace

MAX_CASE = 60_000
SHORTEST_QUOTE = 4

_EVIDENCE = """\
A scout watches a project's data and files a report when something deserves a person's time. \
Judge only by the record of the run: its reports, queries and summary. Length and confidence earn \
nothing. Call the tool `answer`: first reason, then quote word for word the passages of the record \
that decide it, and only then give your verdict."""
_GRADE = f"""\
You grade one run of a scout against one criterion. {_EVIDENCE} Say unknown if the record does \
not settle it, and not_applicable if the criterion does not apply."""
_PREFER = f"""\
You compare two runs, A and B, on the same data, by one criterion. Their order means nothing. \
{_EVIDENCE} Say tie if neither is clearly better."""
_SUGGEST = """\
You draft a rubric for a scout, which watches a project's data and files reports. Give three to \
eight criteria that are particular to this scout's job, and that can each be judged pass or fail \
from one run's reports, queries and summary. They must reward the job well done, not one way of \
doing it. The scope is `reports` if only a run that reported can be judged, else `runs`."""


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _verdict_schema(*verdicts: str) -> Json:
    # Models write fields in this order, so the reason comes before the verdict.
    return _object(
        reason={"type": "string", "minLength": 1},
        quotes={"type": "array", "items": {"type": "string"}, "maxItems": 10},
        verdict={"type": "string", "enum": list(verdicts)},
    )


_WORDS = {"type": "string", "minLength": 1, "maxLength": 1_000}
_CRITERION = _object(
    id={"type": "string", "pattern": "^[a-z0-9]+(-[a-z0-9]+)*$", "maxLength": 60},
    title=_WORDS | {"maxLength": 120},
    description=_WORDS,
    pass_condition=_WORDS,
    applicability=_WORDS,
    scope={"type": "string", "enum": ["reports", "runs"]},
)


class ModelJudge:
    def __init__(self, workspace: Workspace, *, budgeted: bool = True) -> None:
        """Refuses without a model, or if a budget is to hold one whose price is unknown."""
        self._settings = workspace.settings.section("model", ModelSettings)
        self._endpoint = self._settings.endpoint(self._settings.judge)
        self._cache = workspace.data / "verdicts"
        self._model()
        if budgeted:
            require_price(self._endpoint)

    def grade(self, criterion: Json, case: Json, source: Json) -> Json:
        """`verdict`, `reason`, `evidence` and `cost_usd`, for one blind case."""
        schema = _verdict_schema("pass", "fail", "unknown", "not_applicable")
        return self._verdict(_system(_GRADE, criterion, source), {"run": case}, schema)

    def prefer(self, criterion: Json, first: Json, second: Json, source: Json) -> Json:
        """Ask in both orders. `verdict` is first, second or tie if they agree, else unknown.

        `orders` holds each order's own verdict, in the same words.
        """
        system, schema = _system(_PREFER, criterion, source), _verdict_schema("A", "B", "tie")
        straight = self._verdict(system, {"run A": first, "run B": second}, schema)
        swapped = self._verdict(system, {"run A": second, "run B": first}, schema)
        orders = [
            {"A": "first", "B": "second"}.get(straight["verdict"], straight["verdict"]),
            {"A": "second", "B": "first"}.get(swapped["verdict"], swapped["verdict"]),
        ]
        steady = orders[0] == orders[1]
        return {
            "verdict": orders[0] if steady else "unknown",
            "orders": orders,
            "reason": straight["reason"] if steady else "The two orders gave different verdicts.",
            "cost_usd": straight["cost_usd"] + swapped["cost_usd"],
        }

    def suggest(self, source: Json) -> list[Json]:
        """Criteria for the scout that `source` describes."""
        criteria = {"type": "array", "items": _CRITERION, "minItems": 1, "maxItems": 12}
        ending = Ending.structured(_object(criteria=criteria))
        prompt = untrusted("scout", source, MAX_CASE)
        drafted = self._model().converse(f"{_SUGGEST}\n\n{UNTRUSTED}", prompt, ending)["criteria"]
        return [{name: one[name] for name in _CRITERION["required"]} for one in drafted]

    def _verdict(self, system: str, cases: dict[str, Json], schema: Json) -> Json:
        prompt = "\n\n".join(untrusted(name, case, MAX_CASE) for name, case in cases.items())
        who = self._endpoint.name, self._endpoint.base_url, self._settings.reasoning_effort
        path = self._cache / f"{stable_id(who, system, prompt, schema)}.json"
        with suppress(OSError, ValueError):
            return {**json.loads(path.read_bytes()), "cost_usd": 0.0}
        model = self._model()
        try:
            answer = model.converse(system, prompt, Ending.structured(schema, _quoting(cases)))
        except NoAnswerError as error:
            verdict = {"verdict": "unknown", "reason": str(error), "evidence": ""}
        else:
            quotes = "\n".join(answer["quotes"])
            verdict = {"verdict": answer["verdict"], "reason": answer["reason"], "evidence": quotes}
            write_atomically(path, to_json(verdict))
        return {**verdict, "cost_usd": model.meter.cost_usd}

    def _model(self) -> Model:
        """A fresh one, so that the limits of a run apply to each question."""
        return Model(Meter(self._endpoint, self._settings), self._settings.reasoning_effort)


def _system(task: str, criterion: Json, source: Json) -> str:
    rule = "\n".join(f"{name}: {value}" for name, value in criterion.items() if value)
    job = untrusted("scout", {name: source.get(name) for name in ("description", "instructions")})
    return f"{task}\n\n{UNTRUSTED}\n\n# Criterion\n{rule}\n\n# The scout's job\n{job}"


def _quoting(cases: dict[str, Json]) -> Callable[[Json], None]:
    """A check that a verdict rests on words that are really in the record."""
    values = plain(list(cases.values()))
    # A model may copy a passage as it was shown, in JSON, or as it reads.
    record = _squeezed("\0".join([to_json(values), *texts_in(values)]))

    def check(answer: Json) -> None:
        if answer["verdict"] in ("unknown", "not_applicable", "tie"):
            answer["quotes"] = [quote for quote in answer["quotes"] if _squeezed(quote) in record]
            return
        quotes = [_squeezed(quote) for quote in answer["quotes"]]
        if missing := [quote for quote in quotes if quote not in record]:
            raise InvalidError(f"This quote does not occur in the record: {missing[0][:200]!r}.")
        if max(map(len, quotes), default=0) < SHORTEST_QUOTE:
            raise InvalidError("A verdict needs a quote from the record.")

    return check


def _squeezed(text: str) -> str:
    return " ".join(text.replace("\\u003c", "<").split())
