"""The analysis toolkit: pure functions, frames in and frames out. Each is also `sb.NAME`.

Every run imports this package, so scipy and fastembed are imported only where they are called.
"""

from scoutbench.analysis.anomalies import Scored, anomalies
from scoutbench.analysis.attribution import Contribution, Drivers, drivers, segment_name
from scoutbench.analysis.episodes import Episode, episodes
from scoutbench.analysis.funnels import Funnel, funnel
from scoutbench.analysis.heartbeat import Liveness, liveness
from scoutbench.analysis.logs import log_templates
from scoutbench.analysis.masking import hash_id, mask
from scoutbench.analysis.rates import RateChange, SampleRatio, rate_change, sample_ratio
from scoutbench.analysis.sampling import sample
from scoutbench.analysis.shift import Shift, distribution_shift
from scoutbench.analysis.spread import Concentration, Reach, concentration, reach
from scoutbench.analysis.texts import Theme, Themes, themes

__all__ = [
    "Concentration",
    "Contribution",
    "Drivers",
    "Episode",
    "Funnel",
    "Liveness",
    "RateChange",
    "Reach",
    "SampleRatio",
    "Scored",
    "Shift",
    "Theme",
    "Themes",
    "anomalies",
    "concentration",
    "distribution_shift",
    "drivers",
    "episodes",
    "funnel",
    "hash_id",
    "liveness",
    "log_templates",
    "mask",
    "rate_change",
    "reach",
    "sample",
    "sample_ratio",
    "segment_name",
    "themes",
]
