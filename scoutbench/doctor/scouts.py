"""Whether each scout could start. How well it is written is for `lint` to say."""

from scoutbench import shipped
from scoutbench.agent.settings import ModelSettings
from scoutbench.doctor.checkup import Sheet
from scoutbench.doctor.sections import check_model
from scoutbench.domain.config import PREFIX, Config, short_name
from scoutbench.services.config_checks import check_against_workspace
from scoutbench.services.scouts import Scouts
from scoutbench.skills import MANIFEST, Skill, read_skill
from scoutbench.workspace import Workspace


def check_scouts(sheet: Sheet, workspace: Workspace, *, with_settings: bool) -> None:
    configs, before = Scouts(workspace).list(), len(sheet.checkup)
    for config in configs:
        name, skill = config.short_name, None
        # A paused scout breaks nothing until someone enables it.
        note = sheet.fail if config.enabled else sheet.warn
        advice = f"Mend or restore its folder, or retire it with `scoutbench remove {name}`."
        with sheet.trying(name, advice, note):
            skill = _read(workspace, config.name)
        if skill:
            with sheet.trying(
                name, f"Mend that, or change the scout with `scoutbench config {name}`.", note
            ):
                skill.check_parameters(config.parameters)
                if with_settings:
                    _check_config(workspace, config, skill)
    if sound := len(configs) - (len(sheet.checkup) - before):
        sheet.ok("files", f"{sound} of {len(configs)} can be read, and fit their configs.")
    elif not configs:
        sheet.ok("files", "There are no scouts yet.")
    known = {config.name for config in configs}
    for name in _folders(workspace):
        if name not in known and not name.startswith(PREFIX):  # a tick registers those
            detail = "This folder has no config, so it never runs."
            sheet.warn(name, detail, f"Run `scoutbench new {name}` to make it a scout.")


def check_folders(sheet: Sheet, workspace: Workspace) -> None:
    """What can be said without the database."""
    for name in _folders(workspace):
        with sheet.trying(short_name(name), "Mend or restore its folder."):
            _read(workspace, name)


def _folders(workspace: Workspace) -> list[str]:
    names = sorted(path.parent.name for path in workspace.skills.glob(f"[!.]*/{MANIFEST}"))
    return [name for name in names if name not in shipped.GUIDES]


def _read(workspace: Workspace, name: str) -> Skill:
    skill = read_skill(workspace.skills / name)
    _ = skill.parameters
    return skill


def _check_config(workspace: Workspace, config: Config, skill: Skill) -> None:
    # Checking a repository would go to the network.
    check_against_workspace(workspace, vars(config) | {"repositories": []})
    if skill.notebook is None:
        check_model(workspace.settings.section("model", ModelSettings).endpoint(config.model))
