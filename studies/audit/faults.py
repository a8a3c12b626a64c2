"""Samplers with one planted fault each, for measuring what the judge can catch.

A fault that amounts to the posterior of another model draws from that posterior exactly, so it
is not mixed up with a failure to settle. The others run the network.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from scipy.special import log_softmax

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.protocols import Law
from miasuite.comparison.samplers import MIA, OwnNetwork
from miasuite.comparison.settling.course import target_of
from miasuite.comparison.settling.curve import CUSTOMARY_CYCLES
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.law import JointLaw
from miasuite.models.priors import as_prior
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stage, Stimulus, StimulusLike
from miasuite.network.units import softmax
from miasuite.support.arrays import Ints
from miasuite.support.limits import TEMPERATURES

Rng = np.random.Generator
Planted = Callable[[Specification, StimulusLike, int, Rng], Draws]
_target = partial(target_of, in_full=False)
_JUNK, _NOISE, _STAY = 0.01, 0.5, 0.9
# The proposal of the importance samplers is the posterior at this multiple of the temperature.
_WARMER = 1.25
# Doubled feedback freezes the network, so no number of cycles is the right one.
_FROZEN_CYCLES = 100
# The full KL of the fault that hides among rare states, and the fewest draws that it is cut from.
_HIDDEN_KL, _SPARE = 0.021, 1000


def faults(threads: int | None = None, is_layered: bool = True) -> dict[str, Planted]:
    """Each planted fault, by its description. Those that put noise on the letters given the word
    need a model in which the letters depend on nothing else, which `is_layered`."""

    def network(cycles: int, **alterations: float) -> Planted:
        altered = OwnNetwork(MIA, None, alterations, in_full=False)
        return lambda spec, display, draws, rng: altered.draws(
            spec, spec.stimulus(display), Plan(draws, cycles, threads=threads), rng
        )

    noisy = {
        "noise on the wrong letters' logits": _noisy(stated=False),
        "the same, with its log_q": _noisy(stated=True),
        "the same, with a false log_q": _noisy(stated=True, honest=False),
    }
    return {
        "temperature 1.1 times too high": _exact_under(
            lambda s: replace(s, temperature=min(1.1 * s.temperature, TEMPERATURES[1]))
        ),
        "the prior left out": _exact_under(lambda s: replace(s, prior=as_prior("uniform"))),
        "no feedback": network(1, feedback=0.0),
        "doubled feedback": network(_FROZEN_CYCLES, feedback=2.0),
        "letter reliability off by 0.02": _exact_under(_less_reliable),
        "unobserved read as absent": _unobserved_as_absent,
        "argmax for softmax": network(CUSTOMARY_CYCLES, temperature=TEMPERATURES[0]),
        "right marginals, drawn independently": _independent_marginals,
        "one mode never visited": _without_second_word,
        "1% of draws replaced by junk": _with_junk,
        "stopping at 20 cycles": network(CUSTOMARY_CYCLES),
        "right words, junk letters": _with_junk_letters,
        "weights that count the prior twice": weighted(twice=True),
        **(noisy if is_layered else {}),
        "two temperatures pooled": _pooled,
        "rare states replayed from a table": _rare_replayed,
        "four identical chains": _identical_chains,
        "a sticky chain, undeclared": _undeclared_chain,
    }


def _exact(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
    return _target(spec, display).draw(draws, rng)


def _exact_under(change: Callable[[Specification], Specification]) -> Planted:
    changed = lru_cache(maxsize=1)(change)
    return lambda spec, display, draws, rng: _exact(changed(spec), display, draws, rng)


def _less_reliable(specification: Specification) -> Specification:
    right = specification.letter_reliability
    return replace(specification, letter_reliability=right - 0.02 if right > 0.5 else right + 0.02)


def _unobserved_as_absent(
    spec: Specification, display: StimulusLike, draws: int, rng: Rng
) -> Draws:
    stages = (
        Stage(Display.from_values(np.maximum(shown.values, 0), spec.font), cycles)
        for shown, cycles in spec.stimulus(display).stages
    )
    return _exact(spec, Stimulus(tuple(stages)), draws, rng)


def _independent_marginals(
    spec: Specification, display: StimulusLike, draws: int, rng: Rng
) -> Draws:
    words, letters = _exact(spec, display, draws, rng).joint()
    return Draws(words, rng.permuted(letters, axis=0))


def _without_second_word(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
    target = _target(spec, display)
    log_word = target.log_words.copy()
    log_word[np.argsort(-log_word, kind="stable")[1:2]] = -np.inf
    words = rng.choice(len(log_word), size=draws, p=softmax(log_word))
    if isinstance(target.law, JointLaw):
        return Draws(words, target.law.draw_letters(words, rng))
    return _drawn(spec, target.law.completed({"word": words}, rng)[1])


def _drawn(spec: Specification, states: Ints) -> Draws:
    return Draws(states[:, 0], states[:, 1 : 1 + spec.length])


def _with_junk(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
    words, letters = _exact(spec, display, draws, rng).joint()
    junk = np.flatnonzero(rng.random(draws) < _JUNK)
    words[junk] = rng.integers(len(spec.words), size=len(junk))
    letters[junk] = rng.integers(len(spec.font.letters), size=(len(junk), spec.length))
    return Draws(words, letters)


def _with_junk_letters(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
    words, letters = _exact(spec, display, draws, rng).joint()
    return Draws(words, rng.integers(len(spec.font.letters), size=letters.shape))


def weighted(twice: bool = False) -> Planted:
    """An importance sampler, which is right unless its weights count the prior `twice`."""

    def sampler(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
        warmer = replace(spec, temperature=min(_WARMER * spec.temperature, TEMPERATURES[1]))
        proposal, target = _target(warmer, display), _target(spec, display)
        words, letters = proposal.draw(draws, rng).joint()
        log_weight = target.log_probability(words, letters) + np.nan_to_num(target.log_evidence)
        log_weight -= proposal.log_probability(words, letters)
        return Draws(words, letters, log_weight=log_weight + twice * spec.log_prior[words])

    return sampler


def with_logit_noise(law: JointLaw, sd: float, rng: Rng) -> tuple[JointLaw, float]:
    """The law with noise on the logit of each word's every letter but the likeliest, as a learned
    sampler has; and its full KL from the law."""
    right = np.stack([table[law.rows[:, p]] for p, table in enumerate(law.log_letter)])
    is_wrong = right < right.max(axis=-1, keepdims=True)
    noisy = log_softmax(right + sd * is_wrong * rng.normal(size=right.shape), axis=-1)
    rows = np.tile(np.arange(len(law.words))[:, None], law.length)
    kl = (np.exp(noisy) * (noisy - right)).sum(axis=(0, 2)) @ law.words
    return replace(law, log_letter=noisy, rows=rows), float(kl)


def _noisy(stated: bool, honest: bool = True) -> Planted:
    """A sampler with logit noise. Its false `log_q` is the posterior's, for a full KL of zero."""

    def sampler(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
        law = _target(spec, display).law
        assert isinstance(law, JointLaw)
        noisy, _ = with_logit_noise(law, _NOISE, rng)
        words, letters = noisy.draw(draws, rng).joint()
        log_q = (noisy if honest else law).log_probability(words, letters)
        return Draws(words, letters, log_q=log_q if stated else None)

    return sampler


def _pooled(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
    ends = np.clip([0.9 * spec.temperature, 1.1 * spec.temperature], *TEMPERATURES).tolist()
    cold, warm = (
        _target(replace(spec, temperature=each), display).law.draw_states(draws, rng)
        for each in ends
    )
    return _drawn(spec, np.where(rng.random((draws, 1)) < 0.5, cold, warm))


def with_rare_replayed(
    law: Law, draws: int, rng: Rng, kl: float = _HIDDEN_KL
) -> tuple[Ints, float]:
    """Draws with the error that is hardest to see for its size; and its full KL, about `kl`.

    The rarest states keep their total share, but come from a table of exact draws. Every mean is
    right, and for a given KL an even share for each entry makes the fewest repeats.
    """
    states, spare = (law.draw_states(count, rng) for count in (draws, 2 * draws + _SPARE))
    log_p = law.log_probability_of(spare)
    levels, counts = np.unique(log_p, return_counts=True)
    gains = (levels * counts.cumsum() - (levels * counts).cumsum()) / len(spare)
    level = float(np.interp(kl, gains, levels))
    is_rare = log_p <= level
    # An entry stands for a share of e^level or just over, and only those that are drawn need exist.
    size = int(np.clip(is_rare.mean() / np.exp(level), 1, 2.0**62))
    replayed = np.flatnonzero(law.log_probability_of(states) <= level)
    entries = np.unique(rng.integers(size, size=len(replayed)), return_inverse=True)[1]
    states[replayed] = spare[is_rare][entries % is_rare.sum()]
    return states, float(((np.log(is_rare.mean() / size) - log_p) * is_rare).mean())


def _rare_replayed(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
    return _drawn(spec, with_rare_replayed(_target(spec, display).law, draws, rng)[0])


def _identical_chains(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
    words, letters = _exact(spec, display, -(-draws // 4), rng).joint()
    return Draws(np.tile(words, 4), np.tile(letters, (4, 1)), (len(words),) * 4)


def _undeclared_chain(spec: Specification, display: StimulusLike, draws: int, rng: Rng) -> Draws:
    words, letters = _exact(spec, display, draws, rng).joint()
    held = np.maximum.accumulate(np.arange(draws) * (rng.random(draws) >= _STAY))
    return Draws(words[held], letters[held])
