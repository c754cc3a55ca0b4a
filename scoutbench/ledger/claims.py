"""Checking a follow-up check before it is attached."""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from scoutbench.domain.checks import Claim
from scoutbench.domain.clock import parse_deadline
from scoutbench.domain.validation import validated
from scoutbench.ledger.metrics import require_metric

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader


def checked_claim(
    values: Mapping[str, Any], reader: "Reader", names: Callable[[str], Collection[str]]
) -> Claim:
    """A valid claim. `expires` is a time or a duration; `names` lists saved objects by kind."""
    from scoutbench.tables.sql import check_select

    given = {name: value for name, value in values.items() if value is not None}
    if "expires" in given:
        given["expires_at"] = parse_deadline(given.pop("expires"), reader.now, reader.zone)
    claim = validated(Claim, given, "The check")
    claim.require_valid()
    for query in filter(None, (claim.query, claim.traffic)):
        check_select(query)
    if claim.metric is not None:
        require_metric(claim.metric, names("metric"))
    return claim
