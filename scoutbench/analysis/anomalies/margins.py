"""How far from its expected value a series normally strays, at once and over a stretch."""

import numpy as np

from scoutbench.analysis.anomalies import trailing
from scoutbench.analysis.anomalies.blocks import Block
from scoutbench.analysis.anomalies.trailing import Floats

HISTORY = 2000
BODY = 8.0
TAIL = 2.0
YOUTH = 10.0
SIGMAS = 5.0
FLAT = 0.05
POWER = 0.5
OFFSET = 0.25
Q = 0.8
PEAK_BLOCK = 8
PEAK_Q = 0.97


def unit(block: Block, expected: Floats) -> Floats:
    """What residuals are divided by, so that busy and quiet hours can be compared."""
    size = abs(expected) + OFFSET * trailing.mean(abs(block.values), HISTORY)
    out = np.where(size > 0, size, 1) ** POWER
    if block.weights is not None:
        out *= np.sqrt(np.maximum(trailing.mean(block.weights, HISTORY) / block.weights, 1))
    return out


def learned(strays: Floats, spans: Floats) -> Floats:
    """Margins above and below, from how far `strays` (stretch, segment, point) went before."""
    upper, lower = trailing.quantiles(strays, [Q, 1 - Q], HISTORY)
    body = np.maximum([upper, -lower], (upper - lower) / 2)
    body = np.maximum(body, body[:, :1] / np.sqrt(spans))
    youth = 1 + YOUTH / np.maximum(np.arange(strays.shape[-1]), 1)
    return np.maximum(BODY * body, TAIL * _recurring(np.array([strays, -strays]))) * youth


def _recurring(strays: Floats) -> Floats:
    length = strays.shape[-1]
    peaks = np.maximum.reduceat(strays, np.arange(0, length, PEAK_BLOCK), axis=-1)
    peaks[..., 0] = 0
    usual = trailing.quantiles(peaks, [0.9], 127)[0]
    usual[..., :10] = 0
    return np.repeat(usual, PEAK_BLOCK, axis=-1)[..., :length]


def least(block: Block, expected: Floats, spans: Floats) -> Floats:
    """Margins above and below that hold however calm the past was, in the values' own units."""
    weights = 1.0 if block.weights is None else block.weights
    cases = block.values * weights
    counted = trailing.always((abs(cases - np.rint(cases)) < 1e-6) & (cases >= 0))
    spread = SIGMAS * np.sqrt((abs(expected) * weights + 0.5) * spans)
    chance = np.array([spread + SIGMAS**2 / 4, np.maximum(spread - SIGMAS**2 / 6, SIGMAS**2 / 2)])
    return np.maximum(counted * chance / (spans * weights), FLAT * abs(expected) + 1e-12)
