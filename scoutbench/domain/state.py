"""The state that SQL can read as plain tables."""

STATE_TABLES = {
    "activity": "created_at",
    "checks": "created_at",
    "memory": "created_at",
    "notes": "created_at",
    "records": "created_at",
    "reports": "created_at",
    "runs": "now",
    "scouts": None,
    "timeline": "created_at",
}
"""Each with the column that says when a row came to be."""

RECORD_EVENT = "$scout_structured_output"
