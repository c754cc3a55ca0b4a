"""The settings whose validity depends on the workspace: what they name must exist."""

from scoutbench.domain.records import Json
from scoutbench.workspace import Workspace


def check_against_workspace(workspace: Workspace, changes: Json) -> None:
    if any(isinstance(value, str | dict | list) for value in changes.values()):
        from scoutbench.running.supervisor import refuse_secrets

        refuse_secrets(workspace.settings, changes)
    if query := changes.get("precheck_query"):
        from scoutbench.running.precheck import bound
        from scoutbench.tables.sql import check_select

        check_select(bound(query))
    if destinations := changes.get("output_destinations"):
        from scoutbench.delivery.destinations import check_destinations

        check_destinations(workspace.settings, destinations)
    if model := changes.get("model"):
        from scoutbench.agent.settings import ModelSettings

        workspace.settings.section("model", ModelSettings).endpoint(model)
    grants = [s.split(":")[1] for s in changes.get("write_scopes", ()) if s.startswith("mcp:")]
    for server in (*changes.get("mcp_gateway_server_ids", ()), *grants):
        from scoutbench.outside.servers import server_settings

        server_settings(workspace.settings, server)
    for repository in changes.get("repositories", ()):
        from scoutbench.outside.clones import check_repository
        from scoutbench.outside.network import Network

        check_repository(repository, workspace.root, workspace.settings.section("network", Network))
