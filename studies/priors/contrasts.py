"""One display under several priors or models: the posterior, and the network's verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.special import entr

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.divergence import kl_divergence, total_variation
from miasuite.comparison.judge.intervals import Interval
from miasuite.comparison.samplers import Sampler
from miasuite.comparison.validation.validation import validate_stimulus
from miasuite.models.display import Display
from miasuite.models.exact.normalising import NotNormalised, log_normaliser
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.studies.priors.sensitivity import Sensitivity, best_words, sensitivity
from miasuite.support.arrays import Floats

_WORDS_EACH, _WORDS_IN_ALL = 5, 12


@dataclass(frozen=True)
class Outcome:
    """One display under one prior. `ties` counts the other words that are as likely as the best.

    `log_evidence` is the plain sum that `posterior` gives. `normalised_log_evidence` is the log
    probability of the display, or None for the reason in `not_normalised`. `log_bayes_factor` and
    `kl_from_first` are against the first prior. The rest is the network's.
    Where models are compared, `prior` names the model, and the prior too if those differ.
    """

    display: str
    prior: str
    best_word: str
    best_probability: float
    ties: int
    entropy: float
    log_evidence: float
    log_bayes_factor: float | None
    kl_from_first: float
    verdict: str
    cause: str | None
    cycles: int | None
    cycles_needed: int | None
    kl: Interval
    explanation: str
    model: str
    normalised_log_evidence: float | None
    not_normalised: str | None


@dataclass(frozen=True)
class Pair:
    """`kl` is KL(posterior under `prior` ‖ posterior under `against`) over words, in nats.

    `total_variation` is the share of that posterior which moves. The best word `flips` when no word
    is best under both. There is a Bayes factor only if both evidences are normalised.
    """

    prior: str
    against: str
    kl: float
    total_variation: float
    log_bayes_factor: float | None
    bayes_factor: float | None
    flips: bool


@dataclass(frozen=True)
class Contrast:
    """`posteriors` maps each prior to the probabilities of the same few likely words.

    There is no `sensitivity` for a user's model, which may use the prior in any way.
    """

    display: str
    posteriors: dict[str, dict[str, float]]
    pairs: list[Pair]
    sensitivity: Sensitivity | None


@dataclass(frozen=True, eq=False)
class _OverWords:
    """Over words. The evidences are as in `Outcome`."""

    name: str
    log_words: Floats
    log_evidence: float
    normalised: float | None
    not_normalised: str | None = None

    @property
    def words(self) -> Floats:
        return np.exp(self.log_words)


def compare_priors(
    specifications: Mapping[str, Specification], display: Display, plan: Plan, sampler: Sampler
) -> tuple[list[Outcome], Contrast]:
    """`specifications` differ in their prior and their model alone."""
    posteriors: list[_OverWords] = []
    outcomes = []
    for name, each in specifications.items():
        posteriors.append(_posterior(name, each, display))
        outcomes.append(_outcome(posteriors[-1], posteriors[0], each, display, plan, sampler))
    pairs = [_pair(one, other) for one, other in permutations(posteriors, 2)]
    first = next(iter(specifications.values()))
    is_standard = all(each.model.is_standard for each in specifications.values())
    curve = sensitivity(first, display) if is_standard else None
    return outcomes, Contrast(display.text, _side_by_side(posteriors, first.words), pairs, curve)


def _posterior(name: str, specification: Specification, display: Display) -> _OverWords:
    reference = posterior_of(specification, display)
    log_words = reference.log_words
    try:
        normalised = reference.log_evidence - log_normaliser(specification, display)
    except NotNormalised as reason:
        return _OverWords(name, log_words, reference.log_evidence, None, str(reason))
    return _OverWords(name, log_words, reference.log_evidence, normalised)


def _pair(one: _OverWords, other: _OverWords) -> Pair:
    """Between priors the words' KL is the joint KL, since the letters given the word are alike."""
    difference = factor = None
    if one.normalised is not None and other.normalised is not None:
        difference = one.normalised - other.normalised
        with np.errstate(over="ignore"):
            factor = float(np.exp(difference))
    return Pair(
        one.name,
        other.name,
        kl_divergence(one.words, other.log_words) if one is not other else 0.0,
        total_variation(one.words, other.words),
        difference,
        factor,
        not (best_words(one.log_words) & best_words(other.log_words)).any(),
    )


def _outcome(
    posterior: _OverWords,
    first: _OverWords,
    specification: Specification,
    display: Display,
    plan: Plan,
    sampler: Sampler,
) -> Outcome:
    best, pair = best_words(posterior.log_words), _pair(posterior, first)
    network = validate_stimulus(specification, Stimulus.of(display), plan, sampler)
    return Outcome(
        display=display.text,
        prior=posterior.name,
        best_word=specification.words[best.argmax()],
        best_probability=float(posterior.words.max()),
        ties=int(best.sum()) - 1,
        entropy=float(entr(posterior.words).sum()),
        log_evidence=posterior.log_evidence,
        log_bayes_factor=pair.log_bayes_factor,
        kl_from_first=pair.kl,
        verdict=network.verdict,
        cause=network.cause,
        cycles=network.cycles,
        cycles_needed=network.cycles_needed,
        kl=network.kl,
        explanation=network.explanation,
        model=specification.model.name,
        normalised_log_evidence=posterior.normalised,
        not_normalised=posterior.not_normalised,
    )


def _side_by_side(
    posteriors: Sequence[_OverWords], words: Sequence[str]
) -> dict[str, dict[str, float]]:
    """Every prior's best word, then every prior's second best, until there are enough."""
    table = np.array([each.words for each in posteriors])
    ranked = np.argsort(-table, axis=1, kind="stable")[:, :_WORDS_EACH]
    chosen = list(dict.fromkeys(ranked.T.ravel().tolist()))[:_WORDS_IN_ALL]
    chosen.sort(key=lambda word: -table[:, word].max())
    return {
        each.name: {words[word]: float(row[word]) for word in chosen}
        for each, row in zip(posteriors, table, strict=True)
    }
