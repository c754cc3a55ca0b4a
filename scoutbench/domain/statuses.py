"""How work can end. Apart from `runs`, so that the journal loads nothing else to learn them."""

STATUSES = ("ok", "noop", "partial", "blocked", "failed")
