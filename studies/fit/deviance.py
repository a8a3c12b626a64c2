"""The predictive check of single items, which can differ in ways that no mean shows."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from miasuite.models.fitting.hierarchical import LEAST_CHANCE, Counts
from miasuite.studies.fit.predictive import REPLICATES, Check, compare
from miasuite.studies.fit.problem import Problem
from miasuite.studies.fit.settings import Sampling
from miasuite.studies.fit.table import unlisted_shares
from miasuite.support.arrays import Floats, Ints
from miasuite.support.seeds import generator

DEVIANCE = "deviance of the items' answers"


def deviance_check(
    problem: Problem,
    cells: Counts,
    chances: Callable[[int], Floats],
    draws: Mapping[str, Floats],
    sampling: Sampling,
) -> Check:
    """2 Σ observed · log(observed / expected) for each trial, over each item's answers at each
    exposure, summed over participants. `chances(replicate)` has shape (cell, column).

    Answers that nobody gave share a column. A replicate's counts there are dealt out to the single
    answers, so that it has as much room to stray as the experiment had.
    """
    labels = (sampling.seed, "deviance", problem.candidate.name)
    trials, rng = cells.counts.sum(axis=1), generator(*labels)
    pairs = np.column_stack([cells.item, cells.exposure[cells.group]])
    pairs, which = np.unique(pairs, axis=0, return_inverse=True)
    summing = csr_array((np.ones(len(trials)), (which.ravel(), np.arange(len(trials)))))
    expected, replicates = np.full((len(pairs), cells.counts.shape[1]), LEAST_CHANCE), []
    for replicate in range(REPLICATES):
        chance = chances(replicate)
        expected += summing @ (trials[:, None] * chance) / REPLICATES
        replicates.append(csr_array(summing @ rng.multinomial(trials, chance)))
    fake = np.array([rel_entr(each.toarray(), expected).sum() for each in replicates])

    item, exposure = pairs.T
    widths, listed = cells.widths[item], np.array(list(map(len, cells.answers)))[item]
    rarest = expected.min(
        axis=1, initial=np.inf, where=np.arange(expected.shape[1]) < widths[:, None]
    )
    last = np.array([each[np.arange(len(item)), widths - 1] for each in replicates], dtype=int)
    mean = {name: draws[name].mean(axis=(0, 1)) for name in problem.free}
    shares_of = unlisted_shares(problem, cells, mean, sampling)

    def deal(index: int) -> Floats:
        shares, own, added = shares_of(index), generator(*labels, index), np.zeros(REPLICATES)
        for row in range(*np.searchsorted(item, [index, index + 1])):
            share = shares[:, exposure[row]]
            added += _dealt(last[:, row], share, own)
            rarest[row] = min(rarest[row], expected[row, listed[row]] * share.min())
        return added

    with ThreadPoolExecutor(sampling.cores) as pool:
        fake += sum(pool.map(deal, np.unique(item[listed < widths]).tolist()))

    # The furthest is every trial of an item giving its rarest answer, unless the fit has a
    # parameter for each count and so would follow them there.
    is_saturated = (widths - 1).sum() <= sum(map(np.size, mean.values()))
    furthest = [] if is_saturated else [rel_entr(summing @ trials, rarest).sum()]
    observed, scale = rel_entr(summing @ cells.counts, expected).sum(), 2 / trials.sum()
    # Replicates carry the parameters' uncertainty too, so a small deviance is no fault.
    return compare(
        DEVIANCE, scale * observed, scale * fake, np.multiply(scale, furthest), is_one_sided=True
    )


def _dealt(counts: Ints, shares: Floats, rng: np.random.Generator) -> Floats:
    """Σ n · log(n / (count · share)), where each of `counts` is dealt to answers by their shares.

    By the chain rule, that is what telling those answers apart adds to the sum.
    """
    answers = rng.choice(len(shares), counts.sum(), p=shares)
    owners = np.repeat(np.arange(len(counts)), counts)
    kinds, n = np.unique(owners * len(shares) + answers, return_counts=True)
    owner, answer = np.divmod(kinds, len(shares))
    terms = rel_entr(n, counts[owner] * shares[answer])
    return np.bincount(owner, terms, len(counts)).astype(float)
