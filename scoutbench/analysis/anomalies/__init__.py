"""Judging each point of a series from the points before it.

`blocks` lays a frame out as matrices, `baseline` says what to expect, `margins` how far from it
is normal, and `verdicts` compares. All of them look back only, mostly through `trailing`.
"""

from scoutbench.analysis.anomalies.scored import Scored, anomalies

__all__ = ["Scored", "anomalies"]
