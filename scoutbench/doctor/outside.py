"""Sources and destinations, judged by their settings and their last attempt. None is contacted."""

from collections import defaultdict

from scoutbench.delivery import Outbox
from scoutbench.delivery.destinations import Apprise, Webhook, destination_names, read_destination
from scoutbench.delivery.webhook import signer
from scoutbench.doctor.checkup import Sheet
from scoutbench.doctor.sections import ADVICE
from scoutbench.domain.clock import format_time
from scoutbench.domain.outbox import Message
from scoutbench.errors import InvalidError, NotFoundError, import_extra
from scoutbench.settings import secret
from scoutbench.sources import Sources, SourceStatus
from scoutbench.sources.service import source_path
from scoutbench.sources.syncing import read_source
from scoutbench.workspace import Workspace

_EXTRAS = {
    "adbc": ("adbc_driver_manager", "postgres"),
    "clickhouse": ("clickhouse_connect", "clickhouse"),
    "postgres": ("adbc_driver_postgresql", "postgres"),
}


def check_sources(sheet: Sheet, workspace: Workspace, *, with_state: bool) -> None:
    statuses = {status.name: status for status in Sources(workspace).list()} if with_state else {}
    for name, entry in workspace.settings.sections.get("sources", {}).items():
        with sheet.trying(name, ADVICE):
            source = read_source(name, entry if isinstance(entry, dict) else {})
            if source.kind in _EXTRAS:
                import_extra(*_EXTRAS[source.kind])
            _require_secrets(source)
            if "path" in entry and not (path := source_path(workspace, entry["path"])).exists():
                raise NotFoundError(f"{path} does not exist. Create it, or mount its disk.")
            if name in statuses:
                _note_sync(sheet, statuses[name], workspace)


def check_destinations(sheet: Sheet, workspace: Workspace, *, with_state: bool) -> None:
    stuck: dict[str, list[Message]] = defaultdict(list)
    outbox = Outbox(workspace)
    for message in (*outbox.failing(), *outbox.dead_letters()) if with_state else ():
        stuck[message.destination].append(message)
    for name in destination_names(workspace.settings):
        with sheet.trying(name, ADVICE):
            destination = read_destination(workspace.settings, name)
            _require_secrets(destination)
            if isinstance(destination, Webhook):
                destination.address()
                signer(destination)
            elif isinstance(destination, Apprise):
                _require_addresses(destination.url_env)
            if name not in stuck:
                sheet.ok(
                    name, f"Its secrets are set. `scoutbench destination test {name}` tries it."
                )
    for name, messages in stuck.items():
        detail = f"Messages that have not got through: {len(messages):,}. {messages[0].error}"
        sheet.fail(name, detail, "Mend the cause and run `scoutbench outbox retry`, or `discard`.")


def _note_sync(sheet: Sheet, source: SourceStatus, workspace: Workspace) -> None:
    sync = f"`scoutbench sync {source.name}`"
    last = f"It last synced at {format_time(source.synced_at, workspace.zone)}."
    if source.error:
        sheet.fail(
            source.name, f"Its last sync failed: {source.error}", f"Mend that, and run {sync}."
        )
    elif source.synced_at is None:
        sheet.warn(source.name, "It has never synced.", f"Run {sync}.")
    elif source.status == "stale":
        advice = f"Run {sync}, and keep `scoutbench serve` running."
        sheet.warn(source.name, f"It is stale. {last}", advice)
    else:
        sheet.ok(source.name, last)


def _require_secrets(settings: object) -> None:
    for name, variable in vars(settings).items():
        if name.endswith("_env") and variable:
            secret(variable)


def _require_addresses(variable: str) -> None:
    if not import_extra("apprise", "apprise").Apprise().add(secret(variable).split()):
        raise InvalidError(f"{variable} holds something that is not an apprise URL. Correct it.")
