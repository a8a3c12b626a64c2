"""Samplers with one planted fault each, for measuring what the judge can catch.

A fault that amounts to the posterior of another model draws from that posterior exactly, so it
is not mixed up with a failure to settle. The others run the network.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import log_softmax

from miasuite.comparison.judge.protocols import Law
from miasuite.comparison.settling.curve import CUSTOMARY_CYCLES
from miasuite.models.display import Display
from miasuite.models.draws import Draws, Sampler
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.reference import exact_reference, exact_sampler
from miasuite.models.priors import as_prior
from miasuite.models.specification import Specification
from miasuite.network.sampling import run_trials
from miasuite.network.units import softmax
from miasuite.network.weights import Network
from miasuite.support.arrays import Ints
from miasuite.support.limits import TEMPERATURES

Rng = np.random.Generator
_JUNK, _NOISE, _STAY = 0.01, 0.5, 0.9
# The proposal of the importance samplers is the posterior at this multiple of the temperature.
_WARMER = 1.25
# Doubled feedback freezes the network, so no number of cycles is the right one.
_FROZEN_CYCLES = 100
# The full KL of the fault that hides among rare states, and the fewest draws that it is cut from.
_HIDDEN_KL, _SPARE = 0.021, 1000


def faults(threads: int | None = None) -> dict[str, Sampler]:
    """Each planted fault, by its description."""

    def network(cycles: int, **changes: float) -> Sampler:
        @lru_cache(maxsize=1)
        def changed(specification: Specification) -> Network:
            return replace(Network.from_specification(specification), **changes)  # type: ignore[arg-type]

        return lambda spec, display, draws, rng: run_trials(
            changed(spec), display, draws, cycles, rng, threads=threads
        )

    return {
        "temperature 1.1 times too high": _posterior_of(
            lambda s: replace(s, temperature=min(1.1 * s.temperature, TEMPERATURES[1]))
        ),
        "the prior left out": _posterior_of(lambda s: replace(s, prior=as_prior("uniform"))),
        "no feedback": network(1, feedback=0.0),
        "doubled feedback": network(_FROZEN_CYCLES, feedback=2.0),
        "letter reliability off by 0.02": _posterior_of(_less_reliable),
        "unobserved read as absent": _unobserved_as_absent,
        "argmax for softmax": network(CUSTOMARY_CYCLES, temperature=TEMPERATURES[0]),
        "right marginals, drawn independently": _independent_marginals,
        "one mode never visited": _without_second_word,
        "1% of draws replaced by junk": _with_junk,
        "stopping at 20 cycles": network(CUSTOMARY_CYCLES),
        "right words, junk letters": _with_junk_letters,
        "weights that count the prior twice": weighted(twice=True),
        "noise on the wrong letters' logits": _noisy(stated=False),
        "the same, with its log_q": _noisy(stated=True),
        "the same, with a false log_q": _noisy(stated=True, honest=False),
        "two temperatures pooled": _pooled,
        "rare states replayed from a table": _rare_replayed,
        "four identical chains": _identical_chains,
        "a sticky chain, undeclared": _undeclared_chain,
    }


def _posterior_of(change: Callable[[Specification], Specification]) -> Sampler:
    changed = lru_cache(maxsize=1)(change)
    return lambda spec, display, draws, rng: exact_sampler(changed(spec), display, draws, rng)


def _less_reliable(specification: Specification) -> Specification:
    right = specification.letter_reliability
    return replace(specification, letter_reliability=right - 0.02 if right > 0.5 else right + 0.02)


def _unobserved_as_absent(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
    return exact_sampler(
        spec, Display.from_values(np.maximum(display.values, 0), spec.font), draws, rng
    )


def _independent_marginals(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
    words, letters = exact_sampler(spec, display, draws, rng).joint()
    return Draws(words, rng.permuted(letters, axis=0))


def _without_second_word(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
    law = exact_reference(spec, display).law
    log_word = law.log_word.copy()
    log_word[np.argsort(-log_word, kind="stable")[1:2]] = -np.inf
    words = rng.choice(len(log_word), size=draws, p=softmax(log_word))
    return Draws(words, law.draw_letters(words, rng))


def _with_junk(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
    words, letters = exact_sampler(spec, display, draws, rng).joint()
    junk = np.flatnonzero(rng.random(draws) < _JUNK)
    words[junk] = rng.integers(len(spec.words), size=len(junk))
    letters[junk] = rng.integers(len(spec.font.letters), size=(len(junk), spec.length))
    return Draws(words, letters)


def _with_junk_letters(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
    words, letters = exact_sampler(spec, display, draws, rng).joint()
    return Draws(words, rng.integers(len(spec.font.letters), size=letters.shape))


def weighted(twice: bool = False) -> Sampler:
    """An importance sampler, which is right unless its weights count the prior `twice`."""

    def sampler(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
        warmer = replace(spec, temperature=min(_WARMER * spec.temperature, TEMPERATURES[1]))
        proposal, target = exact_reference(warmer, display), exact_reference(spec, display)
        words, letters = proposal.draw(draws, rng).joint()
        log_weight = target.goodness(words, letters) / spec.temperature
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


def _noisy(stated: bool, honest: bool = True) -> Sampler:
    """A false `log_q` is the posterior's own, which would make the full KL zero."""

    def sampler(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
        law = exact_reference(spec, display).law
        noisy, _ = with_logit_noise(law, _NOISE, rng)
        words, letters = noisy.draw(draws, rng).joint()
        log_q = (noisy if honest else law).log_probability(words, letters)
        return Draws(words, letters, log_q=log_q if stated else None)

    return sampler


def _pooled(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
    ends = np.clip([0.9 * spec.temperature, 1.1 * spec.temperature], *TEMPERATURES).tolist()
    cold, warm = (
        exact_reference(replace(spec, temperature=each), display).law.draw_states(draws, rng)
        for each in ends
    )
    states = np.where(rng.random((draws, 1)) < 0.5, cold, warm)
    return Draws(states[:, 0], states[:, 1:])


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


def _rare_replayed(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
    states = with_rare_replayed(exact_reference(spec, display).law, draws, rng)[0]
    return Draws(states[:, 0], states[:, 1:])


def _identical_chains(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
    words, letters = exact_sampler(spec, display, -(-draws // 4), rng).joint()
    return Draws(np.tile(words, 4), np.tile(letters, (4, 1)), (len(words),) * 4)


def _undeclared_chain(spec: Specification, display: Display, draws: int, rng: Rng) -> Draws:
    words, letters = exact_sampler(spec, display, draws, rng).joint()
    held = np.maximum.accumulate(np.arange(draws) * (rng.random(draws) >= _STAY))
    return Draws(words[held], letters[held])
