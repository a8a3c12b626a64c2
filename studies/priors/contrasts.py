"""One display under several priors or models: the posterior, and the network's verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import numpy as np
from scipy.special import entr, logsumexp

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.divergence import kl_divergence, total_variation
from miasuite.comparison.judge.intervals import Interval
from miasuite.comparison.samplers import Sampler
from miasuite.comparison.validation.validation import validate_stimulus
from miasuite.models.display import Display
from miasuite.models.exact.normalising import NotNormalised, log_normaliser
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.priors import as_prior, log_probabilities
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.support.arrays import Bools, Floats

EXPONENTS = np.linspace(0, 2, 41)
_CURVES = 5
_WORDS_EACH, _WORDS_IN_ALL = 5, 12
# Log probabilities this close are a tie, and a flip's exponent is found this precisely.
_TIE, _PRECISION = 1e-9, 1e-6


@dataclass(frozen=True)
class Flip:
    exponent: float
    before: str
    after: str


@dataclass(frozen=True)
class Sensitivity:
    """The likeliest words' probabilities and the log evidence, under each prior count^exponent."""

    exponents: list[float]
    words: dict[str, list[float]]
    log_evidence: list[float]
    flips: list[Flip]


def best_words(log_words: Floats) -> Bools:
    """The words that tie for the highest probability, along the last axis."""
    return np.asarray(log_words >= log_words.max(axis=-1, keepdims=True) - _TIE)


def sensitivity(specification: Specification, display: Display) -> Sensitivity:
    """How the posterior moves with the exponent. The likelihood does not, so it is found once."""
    uniform = replace(specification, prior=as_prior("uniform"))
    reference = posterior_of(uniform, display)
    log_counts = np.log(uniform.lexicon.counts)

    def log_support(exponent: float) -> Floats:
        change = log_probabilities(exponent * log_counts) + np.log(len(log_counts))
        change = np.append(change, [0.0] * uniform.has_nonword)
        support = reference.log_words + reference.log_evidence
        return np.asarray(support + change / uniform.temperature)

    def best(exponent: float) -> str:
        return uniform.words[best_words(log_support(exponent)).argmax()]

    support = np.array([log_support(exponent) for exponent in EXPONENTS])
    log_evidence = logsumexp(support, axis=1)
    posteriors = np.exp(support - log_evidence[:, None])
    likeliest = np.argsort(-posteriors.max(axis=0), kind="stable")[:_CURVES]
    # Just above 0, so that the breaking of a tie is not called a flip.
    edges = np.maximum(EXPONENTS, _PRECISION).tolist()
    return Sensitivity(
        EXPONENTS.round(6).tolist(),
        {uniform.words[word]: posteriors[:, word].tolist() for word in likeliest},
        log_evidence.tolist(),
        [flip for low, high in pairwise(edges) for flip in _flips(best, low, high)],
    )


def _flips(best: Callable[[float], str], low: float, high: float) -> list[Flip]:
    before, after, middle = best(low), best(high), (low + high) / 2
    if before == after:
        return []
    if high - low < _PRECISION:
        return [Flip(middle, before, after)]
    return _flips(best, low, middle) + _flips(best, middle, high)


@dataclass(frozen=True)
class Outcome:
    """One display under one prior. `ties` counts the other words that are as likely as the best.

    `log_evidence` is the sum that `posterior` gives. `normalised_log_evidence` is the log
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
    """How the posterior over words under `prior` differs from that under `against`.

    `kl` is from the first to the second, in nats, and `total_variation` is the share that moves.
    The best word `flips` when no word is best under both. There is a Bayes factor only if both
    evidences are normalised.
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
    """One display under all the priors, each of which `posteriors` maps to the same few words.

    There is no `sensitivity` for a user's model, which may use the prior in any way.
    """

    display: str
    posteriors: dict[str, dict[str, float]]
    pairs: list[Pair]
    sensitivity: Sensitivity | None


@dataclass(frozen=True, eq=False)
class _OverWords:
    """One posterior over words, with its evidences as in `Outcome`."""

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
    """One display under `specifications` that differ in their prior and their model alone."""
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
    """Two posteriors compared over words. Between priors alone, that KL is also the joint one."""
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
