"""Finding the stretch of hours in which a count or a ratio left its usual rate.

`anomalies` judges each bucket alone. This adds hours up, so that a thin signal shows once it has
lasted, and measures against an exposure, which needs days of history and not weeks.
"""

from scoutbench.analysis.departures.scan import Departure, Scan
from scoutbench.analysis.departures.usual import Hours

__all__ = ["Departure", "Hours", "Scan"]
