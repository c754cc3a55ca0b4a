"""The rubric editor, and starting, scoring and comparing trials."""

from scoutbench.widgets.trials.panel import Trials
from scoutbench.widgets.trials.rubric import Rubric

__all__ = ["Rubric", "Trials"]
