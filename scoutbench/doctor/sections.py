"""Each section of the settings, read as the feature that owns it will read it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from scoutbench.agent.settings import Endpoint, ModelSettings
from scoutbench.distill.switches import Switches
from scoutbench.doctor.checkup import Sheet
from scoutbench.errors import NotFoundError, import_extra
from scoutbench.outside.network import Network
from scoutbench.outside.servers import ServerSettings
from scoutbench.patrol.retention import Retention
from scoutbench.running.hourly.production import FleetSettings
from scoutbench.running.leases import Budgets
from scoutbench.running.live import RunSettings
from scoutbench.schedule.workflows.endpoint import EndpointSettings
from scoutbench.settings import FILE_NAME, secret
from scoutbench.tables.retention import retention_cutoffs
from scoutbench.tasks.task import TaskSettings
from scoutbench.workspace import Workspace

ADVICE = f"Mend that, in {FILE_NAME} or the environment, and restart any `scoutbench serve`."

PLAIN_SECTIONS: dict[str, type] = {
    "budgets": Budgets,
    "distill": Switches,
    "fleet": FleetSettings,
    "network": Network,
    "runs": RunSettings,
    "tasks": TaskSettings,
}


def check_settings(sheet: Sheet, workspace: Workspace) -> None:
    settings = workspace.settings
    sheet.ok(FILE_NAME, f"It can be read. The time zone is {workspace.zone.key}.")

    @contextmanager
    def section(name: str) -> Iterator[None]:
        with sheet.trying(f"[{name}]", ADVICE):
            yield
            if name in settings.sections:
                sheet.ok(f"[{name}]", "It is valid, and has what it needs.")

    for name, model in PLAIN_SECTIONS.items():
        with section(name):
            settings.section(name, model)
    with section("retention"):
        settings.section("retention", Retention)
        retention_cutoffs(workspace)
    with section("endpoint"):
        if (endpoint := settings.section("endpoint", EndpointSettings)).enabled:
            endpoint.verifier()
    with section("model"):
        models = settings.section("model", ModelSettings)
        for choice in filter(None, (models.name, models.judge, *models.others)):
            check_model(models.endpoint(choice))
    with section("mcp_servers"):
        for server in settings.entries("mcp_servers", ServerSettings).values():
            _check_server(server, workspace)


def check_model(endpoint: Endpoint) -> None:
    import_extra("pydantic_ai", "agent")
    from scoutbench.agent.client import api_key

    api_key(endpoint)


def _check_server(server: ServerSettings, workspace: Workspace) -> None:
    import_extra("mcp", "agent")
    for variable in filter(None, (server.token_env, *server.pass_env)):
        secret(variable)
    for program in server.command[:1]:
        if not (shutil.which(program) or shutil.which(workspace.root / program)):
            raise NotFoundError(f"The program {program} is not on the PATH. Install it.")
