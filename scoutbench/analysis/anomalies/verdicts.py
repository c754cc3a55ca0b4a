"""Comparing each point, and the stretch that it ends, with the margins."""

import numpy as np

from scoutbench.analysis.anomalies import margins, trailing
from scoutbench.analysis.anomalies.baseline import baseline
from scoutbench.analysis.anomalies.blocks import Block
from scoutbench.analysis.anomalies.trailing import Floats

WARM_UP = 7
SPANS = (1, 4, 24)


def judge(block: Block, *, sides: list[int], cutoff: float) -> Floats:
    """Expected, low, high and score, stacked. NaN while a segment is too young to judge."""
    base = baseline(block)
    unit = margins.unit(block, base.expected)
    residual = (block.values - base.expected) / unit
    spans = np.array(SPANS, float)[:, None, None]
    sums = np.array(
        [trailing.total(residual, span - 1) if span > 1 else 0 * unit for span in SPANS]
    )
    margin = np.maximum(
        margins.learned((sums + residual) / spans, spans),
        margins.least(block, base.expected, spans) / unit,
    )
    stray = np.array([residual, -residual]) - base.doubt / unit
    capped = np.clip(stray, -margin[:, 0], margin[:, 0])
    before = np.stack([trailing.total(capped, s - 1) if s > 1 else 0 * capped for s in SPANS], 1)
    score = (np.minimum((before + stray[:, None]) / spans, stray[:, None]) / margin).max(axis=1)
    reach = np.maximum(cutoff * margin * spans - before, cutoff * margin).min(axis=1)
    above, below = reach * unit + base.doubt
    score = np.maximum(score[sides].max(axis=0), 0)
    out = np.array([base.expected, base.expected - below, base.expected + above, score])
    out[..., :WARM_UP] = np.nan
    return out
