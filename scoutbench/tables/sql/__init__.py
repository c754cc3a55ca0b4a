"""How a user's SQL is checked, rewritten and run.

A query passes through `spelling` (tokens), `tree` (DuckDB's own parse tree), `functions` (the
clock and HogQL), `scope` (what each name refers to) and `rewrite`, which gives a template. The
template is cached; `snapshot` fills it with one reader's clock and files, and `engine` runs it.
For a table that lives in ClickHouse, `clickhouse` translates that SQL and runs it there.
"""

from scoutbench.tables.sql.guard import check_expression, check_select
from scoutbench.tables.sql.quoting import literal, quote_name

__all__ = ["check_expression", "check_select", "literal", "quote_name"]
