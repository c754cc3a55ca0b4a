"""The settings whose validity depends on the workspace: what they name must exist."""

from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError, suggest
from scoutbench.settings import FILE_NAME
from scoutbench.workspace import Workspace


def check_against_workspace(workspace: Workspace, changes: Json) -> None:
    if query := changes.get("precheck_query"):
        from scoutbench.running.precheck import bound
        from scoutbench.tables.sql import check_select

        check_select(bound(query))
    if destinations := changes.get("output_destinations"):
        from scoutbench.delivery.destinations import check_destinations

        check_destinations(workspace.settings, destinations)
    servers = workspace.settings.sections.get("mcp_servers", {})
    for server in changes.get("mcp_gateway_server_ids", ()):
        if server not in servers:
            raise InvalidError(
                f"{FILE_NAME} has no [mcp_servers.{server}].{suggest(server, servers)}"
            )
