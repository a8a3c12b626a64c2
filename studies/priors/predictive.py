"""What each prior expects to see, and what it costs to hold one that is not the experimenter's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from miasuite.models.display import Display
from miasuite.models.exact.word_posterior import marginals_of
from miasuite.models.priors import as_prior
from miasuite.models.simulation import draw_words, paths_from
from miasuite.models.specification import Specification
from miasuite.studies.priors.contrasts import best_words
from miasuite.support.arrays import Floats, Ints, chunks, log
from miasuite.support.seeds import generator

ACCURACY_DISPLAYS = 2_000
_EXAMPLES, _TOP = 8, 10
RULES = ("best word", "one sample")


@dataclass(frozen=True)
class Example:
    word: str
    letters: str
    display: str


@dataclass(frozen=True)
class Predictive:
    """What a prior expects: exp(its entropy), the mass of its ten likeliest words, examples."""

    length: int
    prior: str
    effective_words: float
    top_ten_share: float
    examples: list[Example]


@dataclass(frozen=True)
class AccuracyLoss:
    """p(the word reported is the one shown), and its loss against the experimenter's prior."""

    length: int
    experimenter: str
    perceiver: str
    rule: str
    accuracy: float
    accuracy_se: float
    loss: float
    loss_se: float


def prior_predictive(specification: Specification, seed: int) -> Predictive:
    name, prior = specification.prior.name, np.exp(specification.log_prior)
    rng = generator(seed, "examples", name, specification.length)
    paths = paths_from(specification, draw_words(specification, _EXAMPLES, rng), 1.0, rng)
    examples = [
        Example(
            specification.words[word],
            specification.spell(string),
            Display.from_values(values, specification.font).text,
        )
        for word, string, values in zip(*paths, strict=True)
    ]
    effective, top = np.exp(entr(prior).sum()), np.sort(prior)[-_TOP:].sum()
    return Predictive(specification.length, name, float(effective), float(top), examples)


def accuracy_losses(
    specifications: Mapping[str, Specification], hide: float, seed: int
) -> list[AccuracyLoss]:
    """Every prior as the perceiver's against every prior as the experimenter's.

    An experimenter who ignores frequency, as in the paper's remark, is always among them.
    """
    uniform = replace(next(iter(specifications.values())), prior=as_prior("uniform"))
    experimenters = dict(specifications)
    if uniform not in experimenters.values():
        experimenters.setdefault("uniform", uniform)
    results = []
    for name, source in experimenters.items():
        rng = generator(seed, "accuracy", name, source.length)
        values = paths_from(source, draw_words(source, ACCURACY_DISPLAYS, rng), hide, rng).values
        perceivers = {**specifications, name: source}
        correct = _chance_correct(source, list(perceivers.values()), values)
        losses = correct[list(perceivers).index(name)] - correct
        results += [
            AccuracyLoss(
                source.length, name, perceiver, rule, *_mean(correct[i, j]), *_mean(losses[i, j])
            )
            for i, perceiver in enumerate(perceivers)
            for j, rule in enumerate(RULES)
        ]
    return results


def _chance_correct(source: Specification, perceivers: list[Specification], values: Ints) -> Floats:
    """p(correct) by (perceiver, rule, display). The word shown is summed out, for less noise."""
    correct = np.empty((len(perceivers), len(RULES), len(values)))
    for part in chunks(len(values), len(source.words)):
        shown = marginals_of(replace(source, temperature=1.0), values[part]).words
        for i, perceiver in enumerate(perceivers):
            believed = marginals_of(perceiver, values[part]).words
            best = best_words(log(believed))
            correct[i, 0, part] = (shown * best).sum(axis=1) / best.sum(axis=1)
            correct[i, 1, part] = (shown * believed).sum(axis=1)
    return correct


def _mean(values: Floats) -> tuple[float, float]:
    """The mean and its standard error."""
    return float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values)))
