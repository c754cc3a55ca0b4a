"""What a message says to a person, in text that can mention nobody and link nowhere."""

import json
import re
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from scoutbench.domain.outbox import Message
from scoutbench.domain.reports import Report
from scoutbench.domain.validation import adapter
from scoutbench.render.markdown import Writer
from scoutbench.render.reports import byline, labelled
from scoutbench.render.values import clipped

SHOWN_EVIDENCE = 10
MAX_LINE = 500

# Chat services find mentions and addresses in any text. An invisible joiner breaks the pattern.
_JOINER = "\u2060"
_LIVE = re.compile(
    rf"@(?![\s{_JOINER}])|<(?=[!#])|:(?=//)|www(?=\.)|\](?=\()|mailto(?=:)", re.IGNORECASE
)


class PlainWriter(Writer):
    """Markdown as plain text."""

    STRONG, EMPHASIS, STRUCK, BULLET, BREAK = "", "", "", "• ", "\n"

    def text(self, text: str) -> str:
        return _inert(text)

    def paragraph(self, text: str) -> str:
        return _inert(text)  # once more, since `@**here**` is a mention only when joined

    def code(self, code: str) -> str:
        return self.text(code)

    def link(self, label: str, address: str) -> str:
        return label

    def heading(self, text: str, level: int) -> str:
        return _inert(text)

    def code_block(self, code: str, language: str) -> str:
        return self.text(code.rstrip())

    def table(self, rows: list[list[str]]) -> str:
        return _inert("\n".join(" | ".join(row) for row in rows))


@dataclass(frozen=True, kw_only=True)
class Letter:
    """Each text is already in the writer's dialect."""

    title: str
    byline: str = ""
    lead: list[str]
    sections: list[list[str]] = field(default_factory=list)
    footer: str = ""

    @property
    def paragraphs(self) -> list[str]:
        return [*self.lead, *(text for section in self.sections for text in section)]


def compose(message: Message, writer: PlainWriter, zone: ZoneInfo) -> Letter:
    payload = message.payload
    if message.kind == "notice":
        return Letter(title=writer.text(payload["title"]), lead=[writer.text(payload["text"])])
    if message.kind == "event":
        event = clipped(json.dumps(payload, indent=2, ensure_ascii=False), 2_000)
        return Letter(title="A workflow matched an event", lead=[writer.code_block(event, "")])

    report: Report = adapter(Report).validate_python(payload)
    lead, *sections = _summary_sections(report.summary, writer)
    changed = message.kind == "report.changed"
    if change := payload.get("change"):
        lead.insert(0, writer.text(f"{'What changed' if changed else 'Filed'}: {change}"))
    if metrics := labelled(report.metrics, zone):
        lead.append(writer.text(clipped(" · ".join(metrics), MAX_LINE)))
    if report.next_step:
        sections.append([writer.heading("Next step", 2), writer.text(report.next_step)])
    if texts := [" ".join(piece["text"].split()) for piece in report.evidence if piece.get("text")]:
        lines = (writer.BULLET + writer.text(clipped(t, MAX_LINE)) for t in texts[:SHOWN_EVIDENCE])
        sections.append([writer.heading("Evidence", 2), "\n".join(lines)])
    return Letter(
        title=writer.text(f"{'Updated: ' if changed else ''}{report.title}"),
        byline=writer.text(byline(report, zone)),
        lead=lead,
        sections=sections,
        footer=f"The whole report: {writer.code(f'scoutbench show {report.id}')}",
    )


def _inert(text: str) -> str:
    return _LIVE.sub(rf"\g<0>{_JOINER}", text)


def _summary_sections(summary: str, writer: PlainWriter) -> list[list[str]]:
    """What precedes the first label, then what follows each: a heading, or a bold opening."""
    sections: list[list[str]] = [[]]
    for block in writer.blocks(summary):
        if block.is_label:
            sections.append([])
        sections[-1].append(block.text)
    return sections
