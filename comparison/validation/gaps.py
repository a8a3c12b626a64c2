"""Where the draws are off: the values and states whose shares chance cannot explain."""

from collections.abc import Callable, Iterator

import numpy as np

from miasuite.comparison.judge.guards import PASS
from miasuite.comparison.judge.intervals import TAIL, binary_kl, clopper_pearson
from miasuite.comparison.judge.protocols import Law
from miasuite.comparison.judge.verdict import Judgement
from miasuite.comparison.validation.census import Census
from miasuite.comparison.validation.details import Share
from miasuite.models.exact.partition import CUT, find_rows, state_label
from miasuite.support.arrays import Floats, log

_SHOWN, _FROM_ONE_VIEW = 6, 3
# In nats times effective draws, over the log of the number of shares that were looked at.
_BEYOND_CHANCE = 7.0
# A single unknown is easier to grasp, so it comes before a joint event with this much more KL.
_SIMPLER = 2.0
_LOW, _NEVER, _MISSED = 1e-300, -1e100, 10.0

_View = tuple[Floats, Floats, Callable[[int], str], float]


def gaps(census: Census, judgement: Judgement, rare: Share | None) -> list[Share]:
    """The most telling first. `rare` is the state that the guard on single states points to."""
    views, worth = list(_views(census)), census.effective
    least = (np.log(sum(len(log_p) for log_p, *_ in views)) + _BEYOND_CHANCE) / worth
    found: list[tuple[float, str, float, float]] = []
    for log_p, q, label, weight in views:
        looked = np.flatnonzero((q > 0) | (log_p > -np.log(worth)))
        kl = binary_kl(np.minimum(q[looked], 1.0), np.maximum(log_p[looked], _NEVER))
        # Of two values, the one says what the other does.
        for i in np.argsort(-kl.round(12), kind="stable")[: _FROM_ONE_VIEW if len(q) > 2 else 1]:
            if kl[i] > least and CUT not in (said := label(int(looked[i]))):
                found.append((weight * kl[i], said, np.exp(log_p[looked[i]]), q[looked[i]]))

    if not found and (bins := judgement.quantiles) and bins.outcome != PASS:
        above, below = f"above {bins.low:.3g}", f"up to {bins.high:.3g}"
        span = [above] * (bins.low > -np.inf) + [below] * (bins.high < np.inf)
        label_ = f"a state of log probability {' and '.join(span)}"
        kl_ = float(binary_kl(bins.drawn, np.log(bins.expected)))
        found.append((kl_ / _SIMPLER, label_, bins.expected, bins.drawn))
    if (again := judgement.repeats) and again.outcome != PASS and again.states > 1:
        label_ = "a repeat of a rare state from the other half of the draws"
        found.append((again.kl.lower / _SIMPLER, label_, again.expected, again.drawn))
    if rare:
        kl_ = float(binary_kl(rare.sampler, np.log(max(rare.reference, _LOW))))
        found.append((kl_, rare.label, rare.reference, rare.sampler))
    ranked = {said: (p, q) for _, said, p, q in sorted(found, key=lambda each: -each[0])}
    return [_share(said, *shares, worth) for said, shares in ranked.items()][:_SHOWN]


def overdrawn(census: Census) -> Share | None:
    """Of the states that recur or are impossible, the one that is most surely drawn too often."""
    q, log_p = np.minimum(census.shares, 1.0), census.log_p
    is_over = (q > np.exp(log_p)) & ((np.bincount(census.kind) > 1) | np.isneginf(log_p))
    if not is_over.any():
        return None
    worst = int(np.where(is_over, binary_kl(q, np.maximum(log_p, _NEVER)), -1.0).argmax())
    label = census.label(census.distinct[worst])
    return _share(label, np.exp(log_p[worst]), q[worst], census.effective)


def _share(label: str, p: float, q: float, worth: float) -> Share:
    lower, upper = clopper_pearson(min(q, 1.0), worth, TAIL)
    return Share(label, float(p), float(q), float(lower), float(upper), None)


def _views(census: Census) -> Iterator[_View]:
    """Each is the log probabilities of some outcomes, their shares, their names and a weight."""
    law = census.law
    for column, p in zip(census.given, map(law.marginals.__getitem__, census.given), strict=True):
        yield log(np.maximum(p, _LOW)), census.table((column,)), _value_label(law, column), _SIMPLER
    if len(census.given) == 1:
        return
    states, log_p, q = census.distinct, census.log_p, census.shares
    if census.is_whole:
        for each in law.projections(census.states, census.weights):
            counts = np.bincount(each.outcomes, census.weights, len(each.log_p))
            yield each.log_p, counts / len(each.outcomes), each.label, 1.0
        likely, log_likely = law.likely_states(min(_MISSED / census.effective, 0.5))
        missing = find_rows(states, likely) < 0
        states, log_p = np.vstack([states, likely[missing]]), np.append(log_p, log_likely[missing])
    # A rare state that was drawn once says nothing by itself.
    q = np.pad(q * (np.bincount(census.kind) > 1), (0, len(log_p) - len(q)))
    yield log_p, q, lambda i: census.label(states[i]), 1.0


def _value_label(law: Law, column: int) -> Callable[[int], str]:
    return lambda value: state_label([law.columns[column]], [value])
