"""ClickHouse's embedded build behind its HTTP interface, on a loopback port."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

from scoutbench.tables.catalog import Table
from scoutbench.tables.sql.clickhouse import describe
from scoutbench.tables.sql.clickhouse_text import quoted

_TRANSPORT = {"query", "query_id", "session_id", "wait_end_of_query", "client_protocol_version"}
_TRANSPORT |= {"send_progress_in_http_headers", "http_headers_progress_interval_ms", "readonly"}


class Server(HTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.session = folder, Session(str(folder / "data"))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        """Each as its SQL, its settings, its headers and the size of the answer."""

    def table(self, name, relation, columns, rows, *, time, **home):
        """Store `rows`, and give the table as a catalog lists it."""
        rows.write_parquet(path := self.folder / f"{relation}.parquet")
        self.session.query(f"create table {relation} ({columns}) engine MergeTree order by {time}")
        self.session.query(f"insert into {relation} select * from file({quoted(str(path))})")
        home = {"kind": "clickhouse", "url": self.url, "relation": relation, "time": time, **home}
        return Table(name=name, time=time, columns=describe(home), home=home)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        settings = dict(parse_qsl(urlsplit(self.path).query))
        sql = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        body, _, form = sql.rpartition("\n FORMAT ")
        session, own = self.server.session, settings.keys() - _TRANSPORT
        try:
            if own:
                session.query("set " + ", ".join(f"{n} = {quoted(settings[n])}" for n in own))
            code, answer = 200, session.query(body or sql, form if body else "TSV").bytes()
        except RuntimeError as error:
            code, answer = 500, str(error).encode()
        if own:
            session.query("set " + ", ".join(f"{name} = default" for name in own))
        self.server.requests.append((sql, settings, self.headers, len(answer)))
        self.send_response(code)
        if code != 200:
            self.send_header("X-ClickHouse-Exception-Code", "1")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


@contextmanager
def serve(folder):
    with Server(folder) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
            server.session.close()
