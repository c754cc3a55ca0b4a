"""Events from PostHog's query API, a page at a time.

Pages follow (timestamp, uuid), as the API asks in place of OFFSET. A pass looks `overlap` back for
late events, but takes only those that PostHog has received since the pass before it began.
"""

import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa

from scoutbench.domain.clock import Clock, parse_duration
from scoutbench.domain.records import Json, to_json
from scoutbench.errors import ScoutbenchError
from scoutbench.settings import secret
from scoutbench.sources.base import Pull, Source, Step, ThrottledError
from scoutbench.tables.loading import load

MAX_PAGE_ROWS = 50_000
PAGES_PER_SYNC = 20
TIMEOUT_SECONDS = 120
_COLUMNS = ("uuid", "timestamp", "event", "distinct_id", "properties", "created_at", "person_id")
_INGESTION_LAG = timedelta(minutes=30)
"""An event can be queried some time after its `created_at`."""
_FIRST_DAYS = timedelta(days=30)


@dataclass(frozen=True, kw_only=True)
class PostHog(Source):
    DEFAULT_TABLE = "events"

    url: str
    project: int
    key_env: str
    start: datetime | date | None = None
    overlap: str = "3d"
    page_rows: int = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_duration(self.overlap)
        address = urlsplit(self.url)
        local = address.scheme == "http" and address.hostname in ("localhost", "127.0.0.1", "::1")
        if address.scheme != "https" and not local:
            raise ValueError("url must start with https://, since it is sent the key")
        if not 1 <= self.page_rows <= MAX_PAGE_ROWS:
            raise ValueError(f"page_rows is 1 to {MAX_PAGE_ROWS:,}, which is PostHog's limit")

    def sync(self, pull: Pull) -> Iterator[Step]:
        position = pull.position or {"from": self._start(pull).isoformat()}
        position = {"began": Clock.wall().isoformat()} | position
        for _ in range(PAGES_PER_SYNC):
            answer = self._ask(self._query(position))
            rows = answer["results"]
            if rows and (len(rows) >= self.page_rows or answer.get("hasMore")):
                position = position | {"after": [rows[-1][1], rows[-1][0]]}
            else:
                began = datetime.fromisoformat(position["began"])
                start = max(began - parse_duration(self.overlap), self._start(pull))
                position = {"from": start.isoformat(), "received": began.isoformat()}
            loaded = rows and load(pull.workspace, _frame(rows), table=pull.table)
            yield Step(position, loaded.added, loaded.skipped) if loaded else Step(position)
            if "after" not in position:
                return
        raise ThrottledError(
            f"Still catching up, at {position['after'][0]}. The next sync goes on from there.",
            timedelta(0),
        )

    def _start(self, pull: Pull) -> datetime:
        return pull.workspace.time(self.start) if self.start else Clock.wall() - _FIRST_DAYS

    def _query(self, position: Json) -> str:
        conditions = [f"timestamp >= {_moment(position['from'])}"]
        if received := position.get("received"):
            conditions.append(f"created_at >= {_moment(received, _INGESTION_LAG)}")
        if after := position.get("after"):
            time, id = _moment(after[0]), uuid.UUID(after[1])
            conditions.append(
                f"timestamp >= {time} and (timestamp > {time} or toString(uuid) > '{id}')"
            )
        return (
            f"select {', '.join(_COLUMNS)} from events where {' and '.join(conditions)} "
            f"order by timestamp, toString(uuid) limit {self.page_rows}"
        )

    def _ask(self, query: str) -> Json:
        import requests

        key = secret(self.key_env).strip()
        try:
            response = requests.post(
                f"{self.url.rstrip('/')}/api/projects/{self.project}/query/",
                json={
                    "query": {"kind": "HogQLQuery", "query": query},
                    "name": "scoutbench sync",
                    "refresh": "force_blocking",
                },
                headers={"Authorization": f"Bearer {key}"},
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise ScoutbenchError(f"{self.url} did not answer: {type(error).__name__}.") from None
        status = response.status_code
        if status == 429:
            asked = response.headers.get("Retry-After", "")
            wait = parse_duration(f"{asked}s" if re.fullmatch(r"\d{1,5}", asked) else self.every)
            raise ThrottledError("PostHog's rate limit was reached. A later sync goes on.", wait)
        if status in (401, 403):
            raise ScoutbenchError(
                f"PostHog refused the key in {self.key_env}. It must be a personal API key with "
                f"the Query Read permission for project {self.project}."
            )
        try:
            answer: Json = response.json()
            if status == 200 and all(_is_event(row) for row in answer["results"]):
                return answer
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        said = " ".join(response.text.replace(key, "***")[:300].split())
        raise ScoutbenchError(f"{self.url} answered HTTP {status} with no list of events: {said}")


def _is_event(row: list[Any]) -> bool:
    return len(row) == len(_COLUMNS) and bool(uuid.UUID(row[0]) and _moment(row[1]))


def _moment(text: str, earlier: timedelta = timedelta(0)) -> str:
    moment = datetime.fromisoformat(text) - earlier
    utc = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return f"toDateTime64('{utc:%Y-%m-%d %H:%M:%S.%f}', 6, 'UTC')"


def _frame(rows: list[list[Any]]) -> pa.Table:
    def text(value: Any) -> str | None:
        return value if value is None or isinstance(value, str) else to_json(value)

    columns = [pa.array(map(text, cells), pa.string()) for cells in zip(*rows, strict=True)]
    return pa.table(columns, names=_COLUMNS)
