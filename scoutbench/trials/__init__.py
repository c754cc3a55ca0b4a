"""Rubrics, and private trials that compare a scout's variants against one."""

from scoutbench.trials.cases import Case
from scoutbench.trials.grades import Grade
from scoutbench.trials.rubric import Criterion, Rubric
from scoutbench.trials.variants import Variant

__all__ = ["Case", "Criterion", "Grade", "Rubric", "Variant"]
