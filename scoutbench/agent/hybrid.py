"""A notebook finds the candidate, and only then asks a model: to investigate, or to judge."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from scoutbench.agent.meter import LimitError
from scoutbench.agent.model import Ending, NoAnswerError
from scoutbench.agent.prompts import FIGURES, UNTRUSTED, identity
from scoutbench.agent.tool import untrusted
from scoutbench.agent.tools import Desk, tools_for
from scoutbench.analysis.frames import as_polars
from scoutbench.domain.output_schema import MAX_RECORDS, checked_schema
from scoutbench.domain.records import Json, Record, plain, to_json
from scoutbench.domain.validation import text
from scoutbench.errors import InvalidError

if TYPE_CHECKING:
    from scoutbench.running.run import Run

MAX_QUESTION = 50_000
MAX_CONTEXT = 50_000
MAX_ANSWER = 15_000
MAX_EVIDENCE = 10

_INVESTIGATOR = """\
You investigate one question about a project, with tools that only read. Nobody is there to \
answer you. Check before you claim, say what you could not establish, and answer concisely."""
_JUDGE = """\
You judge one item by the instructions below. Give your verdict by calling the tool `answer`. \
Where it has a field for a reason, write that first."""


@dataclass(frozen=True, kw_only=True)
class Answer(Record):
    """False when the model gave none."""

    text: str = ""
    """Markdown, or `data` as JSON."""
    data: Json | None = None
    evidence: list[Json] = field(default_factory=list)
    """The last results that the model read, for `run.report`."""

    def __bool__(self) -> bool:
        return bool(self.text)

    def __str__(self) -> str:
        return self.text


def investigate(
    run: "Run", question: str, context: Any, schema: Json | None, *, limit: int = MAX_ANSWER
) -> Answer:
    prompt = text(question, "The question", MAX_QUESTION)
    model, desk = run.model, Desk(run)
    desk.fact(question)
    if context is not None:
        prompt += f"\n\n{untrusted('context', desk.fact(_data(context)), MAX_CONTEXT)}"

    def in_words(words: str) -> str:
        desk.seen.require(text(words, "Your answer", limit))
        return words

    def check(data: Json) -> None:
        # A number that the schema asks for may be a judgement, such as a confidence.
        desk.seen.require([value for value in data.values() if isinstance(value, str)])

    ending = Ending(text=in_words, retries=2)
    if schema is not None:
        ending = Ending.structured(checked_schema(schema, "The schema"), check, retries=2)
    system = "\n\n".join([_INVESTIGATOR, UNTRUSTED, FIGURES, identity(run)])
    try:
        answer = model.converse(system, prompt, ending, tools_for(desk, writing=False))
    except LimitError:
        return Answer()
    except NoAnswerError as error:
        run.remarks.append(str(error))
        return Answer()
    evidence = list(desk.evidence.values())[-MAX_EVIDENCE:]
    if schema is None:
        return Answer(text=answer, evidence=evidence)
    return Answer(text=to_json(answer), data=answer, evidence=evidence)


def judge(run: "Run", items: Any, schema: Json, instructions: str | None) -> list[Json | None]:
    if isinstance(items, str | Mapping):
        raise InvalidError("judge takes a list of items, or a frame. Put one item in a list.")
    items = _data(items) if hasattr(items, "columns") else list(items)
    if len(items) > MAX_RECORDS:
        raise InvalidError(f"There are {len(items):,} items; the limit is {MAX_RECORDS:,}. Sample.")
    rubric = text(instructions or run.request.skill.body, "The instructions", MAX_QUESTION)
    ending = Ending.structured(checked_schema(schema, "The schema"))
    system = "\n\n".join([_JUDGE, UNTRUSTED, "# Instructions", rubric])
    verdicts: list[Json | None] = [None] * len(items)
    # One at a time, so that a hostile item can sway no verdict but its own.
    for index, item in enumerate(items):
        try:
            verdicts[index] = run.model.converse(system, untrusted("item", item), ending)
        except NoAnswerError:
            continue
        except LimitError:
            break
    if missing := verdicts.count(None):
        run.remarks.append(f"The model gave no verdict on {missing} of {len(items)} items.")
    return verdicts


def _data(value: Any) -> Any:
    return plain(as_polars(value) if hasattr(value, "columns") else value)
