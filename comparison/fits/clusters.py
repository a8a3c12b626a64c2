"""What it does to a fit that some trials share an item, a participant or a reported word.

Each of these has quirks that no model has, so its trials err together. The variance that this adds
to a sum over trials is the cluster-robust one less that of independent trials, for each kind of
cluster in turn. A posterior mean is such a sum, to first order.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtrit

from miasuite.models.fitting.simulation import chunks
from miasuite.models.fitting.trials import WHOLE_WORD, Trials
from miasuite.support.arrays import Floats, Ints

# With fewer items than this, how much items differ cannot be told from them.
MIN_ITEMS = 10
# An item with this much leverage decides a parameter nearly alone, which hides its error.
MAX_LEVERAGE = 0.75


@dataclass(frozen=True)
class Excess:
    """The `variance` that clusters add. `noise` sums, over its parts, each one's square over its
    degrees of freedom, as Satterthwaite's method needs."""

    variance: float = 0.0
    noise: float = 0.0

    def reach(self, variance: float) -> float:
        """The SD of what had this variance without the excess, times t / z for a 95% interval."""
        total = variance + self.variance
        t = stdtrit(total**2 / self.noise, 0.975) / ndtri(0.975) if self.noise else 1.0
        return float(t * np.sqrt(total))


@dataclass(frozen=True, eq=False)
class Clusters:
    """Of each single trial, numbered from 0: its item, its participant, its `cell` (what was shown
    and asked, at one exposure), and the `word` that was reported, which is 0 for none."""

    item: Ints
    participant: Ints
    cell: Ints
    word: Ints

    @classmethod
    def of(cls, experiment: Trials) -> "Clusters":
        """Without responses the displays are the data, and equal ones are independent draws."""
        trials = experiment.one_by_one()
        (item, participant), word = trials.clusters.T, np.zeros_like(trials.item)
        if trials.responses is not None:
            lengths = [each.display.length * (each.position == WHOLE_WORD) for each in trials.items]
            length = np.array(lengths)[trials.item]
            word = np.where(length, 1 + _pairs(length, trials.responses), 0)
        elif "item" not in trials.roles:
            item = np.arange(len(item))
        return cls(item, participant, _pairs(trials.item, trials.exposure.codes), word)

    @property
    def items(self) -> int:
        return int(self.item.max()) + 1

    def excess(self, terms: Floats, log_chance: Floats, variance: float = 0.0) -> Excess:
        """For the sum of `terms` (trial,), under a fit that gives each trial's answer this
        `log_chance`. See `_leverage` for `variance`.

        A fit leans towards each cluster by its leverage, so it errs by more on one that is left
        out. The degrees of freedom are one less than the effective number of clusters.
        """
        centred, parts = terms - terms.mean(), [self._across_items(terms, log_chance)]
        for codes in (self.item, self.participant):
            left_out = _sum_by(codes, centred) / (1 - _leverage(terms, codes, variance))
            parts.append((left_out, _sum_by(codes, centred**2)))
        added = noise = 0.0
        for sums, squares in parts:
            if (more := float(np.sum(sums**2 - squares))) > 0:
                added += more
                noise += more**2 / max(squares.sum() ** 2 / (squares**2).sum() - 1, 1)
        return Excess(added, noise)

    def _across_items(self, terms: Floats, log_chance: Floats) -> tuple[Floats, Floats]:
        """A word that is favoured in one item is favoured in all. For each word: what its surplus
        over the expected reports adds to the sum, and the squares of that item by item.

        Only answers that were given are seen, so what is expected is conditional on one or more.
        """
        answer, in_item = _pairs(self.cell, self.word), _pairs(self.item, self.word)
        chance = _mean_by(answer, np.exp(log_chance)).clip(1e-12, 1)
        trials = np.bincount(self.cell)[self.cell]
        expected = trials * chance / (1 - (1 - chance) ** trials)
        surplus = (self.word > 0) * (1 - expected / np.bincount(answer)[answer])
        added = surplus * (terms - _mean_by(self.cell, terms))
        squares = added * _sum_by(in_item, added)[in_item]
        return _sum_by(self.word, added), _sum_by(self.word, squares)


@dataclass(frozen=True, eq=False)
class Allowance:
    """What a posterior that takes trials to be independent leaves out.

    excess: of each parameter. lone: the parameters that one item decides.
    overfit: the log density that each trial loses when its whole item is left out of the fit,
    beyond what it loses when it is left out alone.
    """

    excess: dict[str, Excess]
    lone: list[str]
    overfit: Floats


def allow_for(
    clusters: Clusters, draws: Mapping[str, Floats], log_likelihood: Floats, kind: Ints
) -> Allowance:
    """From each parameter's draws (draw,) on an unbounded scale, the log likelihoods (draw, kind),
    and the kind of each trial.

    A trial moves a posterior mean by the posterior covariance of the parameter with the trial's log
    likelihood (the infinitesimal jackknife). Leaving out some trials costs them the posterior
    variance of their summed log likelihood, as in WAIC, and more where they have leverage.
    """
    size, kinds = log_likelihood.shape
    values = np.reshape([x - x.mean() for x in draws.values()], (len(draws), size))
    summing = csr_array((np.ones(len(kind)), (clusters.item, kind)))
    mean = log_likelihood.mean(axis=0, dtype=np.float64)
    influences = np.zeros((len(draws), kinds))
    of_item, of_kind = np.zeros(clusters.items), np.zeros(kinds)
    for part in chunks(size, kinds):
        centred = log_likelihood[part] - mean
        influences += values[:, part] @ centred / size
        of_item += ((summing @ centred.T) ** 2).sum(axis=1) / size
        of_kind += (centred**2).sum(axis=0) / size

    excess, lone, most = {}, [], np.zeros(clusters.items)
    for (name, x), influence in zip(draws.items(), influences, strict=True):
        excess[name] = clusters.excess(influence[kind], mean[kind], x.var())
        leverage = _leverage(influence[kind], clusters.item, x.var())
        lone += [name] * bool(leverage.max() == MAX_LEVERAGE)
        most = np.maximum(most, leverage)
    lost = of_item / (1 - most) ** 1.5 - summing @ of_kind
    return Allowance(excess, lone, (lost / np.bincount(clusters.item))[clusters.item])


def _leverage(terms: Floats, codes: Ints, variance: float) -> Floats:
    """Each cluster's share of the sum's variance, up to `MAX_LEVERAGE`; 0 for a single trial.

    A posterior's `variance` is more than the terms give where the prior holds a share.
    """
    squares = _sum_by(codes, (terms - terms.mean()) ** 2)
    shares = squares / (max(variance, squares.sum()) or 1.0)
    return np.where(np.bincount(codes) > 1, np.minimum(shares, MAX_LEVERAGE), 0.0)


def _pairs(first: Ints, second: Ints) -> Ints:
    """A number from 0 for each pair of codes that occurs."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _sum_by(codes: Ints, values: Floats) -> Floats:
    return np.bincount(codes, values).astype(float)


def _mean_by(codes: Ints, values: Floats) -> Floats:
    """For each value, the mean of those with its code."""
    return np.asarray((_sum_by(codes, values) / np.bincount(codes))[codes])
