"""How long a fit takes, as a guess, so that a long one says so at once."""

from miasuite.models.fitting.problem import Problem
from miasuite.models.fitting.settings import Sampling
from miasuite.models.fitting.table import view_counts

# Rough costs in seconds. For plain trials: a step of NUTS, and what each row adds for each word.
_PLAIN_STEP, _PLAIN_ROW = 1e-3, 5e-9
# For a table: a step, and what each row adds; and summing an item and a view, for each word.
_STEP, _ROW, _ITEM, _VIEW = 1e-2, 1e-6, 8e-6, 2.5e-8
# What is done in one process: compiling, and the checks for each row.
_COMPILING, _CHECKING = 3.0, 2e-3


def fit_seconds(problem: Problem, sampling: Sampling) -> float:
    experiment, rows = problem.experiment, len(problem.experiment.rows)
    words = max(len(prior.specification.words) for prior in problem.priors.values())
    steps = sampling.chains * (sampling.tune + sampling.draws) * bool(problem.free)
    if problem.is_plain:
        shared = steps * (_PLAIN_STEP + _PLAIN_ROW * len(experiment.items) * words)
    else:
        views = view_counts(problem, sampling).sum() * problem.is_brief
        shared = steps * (_STEP + _ROW * rows)
        shared += words * (_ITEM * len(experiment.items) + _VIEW * views)
    return _COMPILING + _CHECKING * rows + float(shared) / sampling.cores
