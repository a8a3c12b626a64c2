"""The chance of each answer to an item, with the words, the letters and the views summed out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import gammaln, log_softmax, xlog1py, xlogy

from miasuite.models.display import UNOBSERVED
from miasuite.models.exact.layers import (
    Layers,
    closed_form,
    likelihood_layers,
    likelihood_layers_near,
)
from miasuite.models.exact.partition import distinct_rows
from miasuite.models.fitting.inputs import RELIABILITIES
from miasuite.models.specification import Specification
from miasuite.studies.design.items import WHOLE_WORD, Item, forced_choice
from miasuite.support.arrays import Bools, Floats, Ints
from miasuite.support.compiled import compiled
from miasuite.support.errors import InputError
from miasuite.support.progress import progress

# Views summed side by side: enough for vector instructions, few enough to stay in cache.
_CHUNK = 256


def draw_views(
    shown: Bools, hides: Floats, planned: Floats, count: int, rng: np.random.Generator
) -> tuple[Bools, Floats]:
    """About `count` views (view, position, feature) of the features `shown`, and their weights
    (view, hide) in a mean over views at each hide rate.

    All views with k features are equally likely at any rate, so they are drawn for each k, or
    listed where they are few, and share the binomial chance of k. One set thus serves every rate,
    and best those that are `planned`.
    """
    n = int(shown.sum())
    k = np.arange(n + 1)[:, None]
    ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    chance, plan = (np.exp(ways + xlog1py(k, -h) + xlogy(n - k, h)) for h in (hides, planned))
    sizes = np.ceil(count * plan.max(axis=1) / plan.max(axis=1).sum()).astype(int)
    strata = []
    # A stream for each k gives every prior much the same views, whatever its range of rates.
    for seen, (size, own) in enumerate(zip(sizes.tolist(), rng.spawn(n + 1), strict=True)):
        if math.comb(n, seen) <= size:
            strata.append(np.zeros((math.comb(n, seen), n), dtype=bool))
            for row, kept in zip(strata[-1], combinations(range(n), seen), strict=True):
                row[list(kept)] = True
        else:
            strata.append(own.permuted(np.tile(np.arange(n) < seen, (size, 1)), axis=1))
    sizes = np.array([len(stratum) for stratum in strata])
    views = np.zeros((sizes.sum(), *shown.shape), dtype=bool)
    views[:, shown] = np.concatenate(strata)
    return views, np.repeat(chance / np.maximum(sizes, 1)[:, None], sizes, axis=0)


@dataclass(frozen=True, eq=False)
class Perceivers:
    """One model's `likelihood_layers` at several values of its numbers, side by side and over T.

    word: in logs, shape (word,). rows: (word, position), into the next.
    letter: as probabilities, shape (reliability, row, letter).
    feature: in logs, shape (position, feature, value, reliability, letter).
    """

    specification: Specification
    word: Floats
    rows: Ints
    letter: Floats
    feature: Floats

    @classmethod
    def of(
        cls, specification: Specification, numbers: Mapping[str, Floats], is_closed: bool
    ) -> "Perceivers":
        """The layers at each point of the reliabilities and of any keywords in `numbers`: by
        formula if the model `is_closed`, and else read off it."""
        points = np.column_stack(np.broadcast_arrays(*numbers.values())).tolist()
        found = []
        with progress("Reading the model", len(points)) as advance:
            for values in (dict(zip(numbers, point, strict=True)) for point in points):
                found.append(
                    closed_form(specification, **values)
                    if is_closed
                    else layers_at(specification, values)
                )
                advance(1)
        kinds = np.stack([each.rows.ravel() for each in found[: 1 if is_closed else None]], axis=1)
        first, rows, _ = distinct_rows(kinds)
        power = 1 / specification.temperature
        return cls(
            specification,
            power * found[0].word,
            rows.reshape(found[0].rows.shape).astype(np.int64),
            np.exp(power * np.stack([each.letter[each.rows.ravel()[first]] for each in found])),
            power * np.stack([each.feature for each in found], axis=3),
        )


def layers_at(specification: Specification, values: Mapping[str, float]) -> Layers:
    """The model's `likelihood_layers` with these reliabilities and keywords."""
    rates: dict[str, Any] = {name: x for name, x in values.items() if name in RELIABILITIES}
    model = specification.model.with_keywords({n: x for n, x in values.items() if n not in rates})
    where = ", ".join(f"{name} = {x:.4g}" for name, x in values.items())
    remedy = "fix the parameter, or narrow its range"
    try:
        found = likelihood_layers_near(specification, replace(specification, model=model, **rates))
    except InputError as error:
        raise InputError(f"at {where}: {error}; {remedy}") from error
    if found is None:
        raise InputError(f"at {where}, the model {model.name} has no layers; {remedy}")
    usual = likelihood_layers(specification)
    if usual is None or not np.allclose(log_softmax(found.word), log_softmax(usual.word)):
        raise InputError(
            f"at {where}, the model {model.name} weighs the words anew, and a fit leaves that to "
            "the prior; fix the parameter, or give the words' weights as a --covariate"
        )
    return found


def answer_chances(
    perceivers: Perceivers,
    item: Item,
    answers: list[int],
    log_prior: Floats,
    views: Bools,
    weights: Floats,
) -> Floats:
    """Σ_view weight · p(answer | view), shape (answer + 1, prior, reliability, hide).

    The last answer stands for all that are allowed and not in `answers`. `log_prior` has shape
    (word, prior). The responses follow the rules of `Item.weights`.
    """
    specification, rows, noise = perceivers.specification, perceivers.rows, perceivers.letter
    is_word = item.position == WHOLE_WORD
    log_word = log_prior / specification.temperature + perceivers.word[:, None]
    prior = np.exp(log_word - log_word.max(axis=0))
    column = np.full(len(item.labels(specification)), -1 if item.alternatives else 0)
    column[list(item.alternatives) or slice(None)] = len(answers)
    column[answers] = np.arange(len(answers))
    if item.is_forced:
        column[column < 0] = len(answers)
    bins, size = (column, len(answers) + 1) if is_word else (rows[:, item.position], noise.shape[1])
    order = np.argsort(bins, kind="stable")[(bins < 0).sum() :]
    members = 1.0 * (np.arange(len(answers) + 1)[:, None] == column) if not is_word else None

    length, count = item.display.values.shape
    unseen = perceivers.feature[:, :, UNOBSERVED]
    shown = perceivers.feature[np.arange(length)[:, None], np.arange(count), item.display.values]
    gains = np.ascontiguousarray((shown - unseen).reshape(length, count, -1).transpose(0, 2, 1))
    blank = unseen.sum(axis=1)[..., None]

    total = np.zeros((len(answers) + 1, prior.shape[1], len(noise), weights.shape[1]))
    step = max(1, _CHUNK // len(noise))
    for start in range(0, len(views), step):
        seen = views[start : start + step].transpose(1, 2, 0).astype(np.float64)
        # Shape (position, reliability, letter, view): p(the features seen | letter), to a factor.
        fit = (gains @ seen).reshape(*blank.shape[:3], -1)
        fit += blank
        fit -= fit.max(axis=2, keepdims=True)
        support = noise @ np.exp(fit, out=fit)
        if not is_word:  # its letter is summed below, for each answer apart
            support[item.position] = 1.0
        by_row = np.ascontiguousarray(support.transpose(0, 2, 1, 3))
        mass = _binned_sums(
            by_row.reshape(*by_row.shape[:2], -1), rows, prior, bins, order, size
        ).reshape(size, prior.shape[1], len(noise), -1)
        if members is not None:
            paths = (members[:, None, None, :] * noise) @ fit[item.position]
            mass = np.einsum("arov,ogrv->agrv", paths, mass)
        # A prior may rule out every alternative, and only a lapse then gives an answer.
        chances = mass / np.maximum(mass.sum(axis=0), 1e-300)
        total += chances @ weights[start : start + step]
    if item.is_forced:
        # The views' weights need not sum to 1, and the rule is for shares.
        weight = total.sum(axis=0)
        pair = total[:2] / weight
        total[:2], total[2] = weight * forced_choice(pair, pair[::-1]), 0.0
    return total


@compiled(fastmath={"contract"})
def _binned_sums(
    support: Floats, rows: Ints, prior: Floats, bins: Ints, order: Ints, size: int
) -> Floats:
    """Σ_w prior[w, g] Π_p support[p, rows[w, p], v] over the words of each bin, taken in
    `order`; shape (bin, g, v)."""
    views = support.shape[2]
    sums, product = np.zeros((size, prior.shape[1], views)), np.empty(views)
    for word in order:
        first = support[0, rows[word, 0]]
        for v in range(views):
            product[v] = first[v]
        for p in range(1, rows.shape[1]):
            letter = support[p, rows[word, p]]
            for v in range(views):
                product[v] *= letter[v]
        for g in range(prior.shape[1]):
            total, weight = sums[bins[word], g], prior[word, g]
            for v in range(views):
                total[v] += weight * product[v]
    return sums
