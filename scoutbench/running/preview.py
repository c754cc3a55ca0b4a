"""A scout's notebook opened by hand: the same calls, shown inline, with nothing saved."""

from contextlib import suppress
from dataclasses import fields
from html import escape
from pathlib import Path
from typing import Any, ClassVar

from IPython import get_ipython
from IPython.display import display

from scoutbench.domain.clock import TimeLike
from scoutbench.domain.effects import Edit, FollowUp, Recovery, Write
from scoutbench.domain.memory import Entry
from scoutbench.domain.reports import STATUS_BY_ACTIONABILITY, Content, Finding, Report
from scoutbench.ledger.request import current_request
from scoutbench.ledger.scouts import find_config, new_config
from scoutbench.ledger.view import LedgerView
from scoutbench.render.reports import report_html
from scoutbench.running.run import Run
from scoutbench.shipped import STARTER
from scoutbench.skills import MANIFEST, Skill, read_skill
from scoutbench.workspace import Workspace


class Preview(Run):
    supervised = False
    _latest: ClassVar["Preview | None"] = None

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._cell: str | None = None
        self._asked: dict[str | None, list[object]] = {}
        if shell := get_ipython():
            if Preview._latest:
                with suppress(ValueError):  # it belonged to another shell
                    shell.events.unregister("pre_run_cell", Preview._latest._forget_earlier)
            shell.events.register("pre_run_cell", self._forget_earlier)
            Preview._latest = self

    def _forget_earlier(self, info: Any) -> None:
        """A cell that runs again takes back what it asked for last time."""
        self._cell = info.cell_id or info.raw_cell
        stale = {id(effect) for effect in self._asked.pop(self._cell, ())}
        lists: list[list[Any]] = [self.effects.reports, self.effects.records, self.effects.writes]
        for effects in lists:
            effects[:] = [effect for effect in effects if id(effect) not in stale]

    def _show(self, effect: object) -> None:
        asked = self._asked.setdefault(self._cell, [])
        asked += effect if isinstance(effect, list) else [effect]
        match effect:
            case Finding():
                card = report_html(self._as_report(effect), zone=self.zone)
                _display(f"Would report: {effect.title}", card)
            case Recovery():
                _display(f"Would mark {effect.key} recovered.")
            case Edit():
                _display(f"Would edit report {effect.report_id}.")
            case FollowUp():
                _display(f"Would attach the check: {effect.claim.claim}")
            case Entry():
                _display(f"Would remember {effect.key}.")
            case Write():
                _display(
                    f"Would {'write' if effect.body else 'delete'} {effect.kind} {effect.name}."
                )
            case list():
                _display(f"Would record {len(effect)} valid records.")

    def _stop(self) -> None:
        _display(f"A real run ends here, as {self.status}. {self.summary}")
        kernel = getattr(get_ipython(), "kernel", None)
        # Stopping halts "Run All" for a person, but a headless runner would call it a failure.
        if kernel and kernel.get_parent()["content"].get("allow_stdin"):
            super()._stop()

    def _as_report(self, finding: Finding) -> Report:
        return Report(
            **{field.name: getattr(finding, field.name) for field in fields(Content)},
            id="preview",
            scout=self.scout,
            status=STATUS_BY_ACTIONABILITY[finding.actionability],
            created_at=self.now,
            updated_at=self.now,
            last_seen_at=self.now,
        )


def start_preview(now: TimeLike | None) -> Preview:
    workspace = Workspace.find(now=now)
    folder = Path.cwd()
    skill = read_skill(folder if (folder / MANIFEST).exists() else STARTER)
    with workspace.store.read() as db:
        config = find_config(db, folder.name) if folder.parent == workspace.skills else None
    config = config or new_config("preview", workspace.author())
    request = current_request(workspace, config, skill, "manual")
    preview = Preview(request, LedgerView(workspace.store, request.ticket.now).answer)
    applied = _apply_saved_parameters(skill, config.parameters)
    _display(f"{preview!r}. Nothing is saved.{applied}")
    return preview


def _apply_saved_parameters(skill: Skill, saved: dict[str, Any]) -> str:
    """Set the config's parameters as a real run would, except those changed by hand just now."""
    namespace = getattr(get_ipython(), "user_ns", {})
    untouched = {
        name: value
        for name, value in saved.items()
        if name in skill.parameters and namespace.get(name) == skill.parameters[name].default
    }
    namespace.update(untouched)
    shown = ", ".join(f"{name} = {value!r}" for name, value in untouched.items())
    return f" From its config: {shown}." if shown else ""


def _display(text: str, html: str | None = None) -> None:
    if not get_ipython():  # in a plain script, `display` would print the whole bundle
        print(text)
        return
    line = f'<p class="mathjax_ignore tex2jax_ignore" style="opacity:.7">{escape(text)}</p>'
    display({"text/plain": text, "text/html": html or line}, raw=True)
