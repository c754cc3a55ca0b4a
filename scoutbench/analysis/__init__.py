"""The analysis toolkit: pure functions, frames in and frames out. Each is also `sb.NAME`."""

from scoutbench.analysis.attribution import Contribution, Drivers, drivers, segment_name
from scoutbench.analysis.logs import log_templates
from scoutbench.analysis.masking import hash_id, mask

__all__ = ["Contribution", "Drivers", "drivers", "hash_id", "log_templates", "mask", "segment_name"]
