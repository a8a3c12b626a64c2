"""The exact posterior, by summing out the tables of the PyMC model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from miasuite.models.arrays import Floats, Ints
from miasuite.models.compiled import compiled
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.factors import Factors, factors_of, read_factors, without_c_compiler
from miasuite.models.law import JointLaw
from miasuite.models.specification import Specification


@dataclass(frozen=True, eq=False)
class Reference:
    """The joint posterior for one display, raised to 1/T and renormalised.

    log_evidence: log Σ_{w,l} p(w, l, features)^(1/T).
    bottom_up: log p(observed features | l) at T = 1, shape (position, letter).
    """

    specification: Specification
    display: Display
    factors: Factors
    bottom_up: Floats
    law: JointLaw
    log_evidence: float

    @property
    def words(self) -> Floats:
        """The posterior of each unit in the word pool."""
        return self.law.words

    @property
    def letters(self) -> Floats:
        """The posterior of each letter, shape (position, letter)."""
        return self.law.letters

    def log_probability(self, words: Ints, letters: Ints) -> Floats:
        """The log posterior of each joint state; `words` (n,) and `letters` (n, position)."""
        return self.law.log_probability(np.asarray(words), np.asarray(letters))

    def draw(self, count: int, rng: np.random.Generator) -> Draws:
        """Independent exact draws."""
        return self.law.draw(count, rng)

    def goodness(self, words: Ints, letters: Ints) -> Floats:
        """The log path probability of each state (Eq. 7), which Eq. 9 calls its goodness."""
        log_posterior = self.log_probability(words, letters)
        return self.specification.temperature * (log_posterior + self.log_evidence)


def exact_reference(
    specification: Specification, display: str | Display, model: Any = None
) -> Reference:
    """The reference for one display. `model` is a changed `pm.Model` to read instead of ours."""
    display = specification.display(display)
    if model is None:
        factors = factors_of(specification)
    else:
        with without_c_compiler():
            factors = read_factors(model, specification)
    bottom_up = _bottom_up(factors, display.values)
    paths = (factors.letter + bottom_up[:, None, :]) / specification.temperature
    # Eq. 7 summed over one position's letter: the paper's r_ip, shape (position, row).
    support = logsumexp(paths, axis=-1)
    log_word = factors.word / specification.temperature
    log_word = log_word + support[np.arange(specification.length), factors.rows].sum(axis=1)
    log_evidence = float(logsumexp(log_word))
    law = JointLaw(log_word - log_evidence, paths - support[..., None], factors.rows)
    return Reference(specification, display, factors, bottom_up, law, log_evidence)


def exact_sampler(
    specification: Specification, display: Display, draws: int, rng: np.random.Generator
) -> Draws:
    """Independent draws from the reference: the sampler that is right by construction."""
    return exact_reference(specification, display).draw(draws, rng)


@dataclass(frozen=True, eq=False)
class Marginals:
    """words (display, word), letters (display, position, letter) and log_evidence (display,)."""

    words: Floats
    letters: Floats
    log_evidence: Floats


def exact_marginals(specification: Specification, values: Ints) -> Marginals:
    """Marginal posteriors for many displays; `values` has shape (display, position, feature).

    The result holds displays × words numbers, so pass a very long list in parts.
    """
    factors, temperature = factors_of(specification), specification.temperature
    count, length = len(values), specification.length
    # A position shows one of few distinct things, so each is worked out once.
    support: list[Floats] = []
    given_row, shown = [], np.empty((count, length), dtype=np.int64)
    for p in range(length):
        patterns = np.ascontiguousarray(values[:, p], dtype=np.int8)
        keys = patterns.view(f"V{patterns.shape[1]}")[:, 0]
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        shown[:, p] = which + sum(len(earlier) for earlier in support)
        bottom_up = factors.feature[p, np.arange(patterns.shape[1]), patterns[first]].sum(axis=1)
        paths = (factors.letter + bottom_up[:, None, :]) / temperature
        peak = paths.max(axis=-1, keepdims=True)
        scaled = np.exp(paths - peak)
        total = scaled.sum(axis=-1, keepdims=True)
        support.append((peak + np.log(total))[..., 0])
        given_row.append(scaled / total)

    words = np.empty((count, len(factors.word)))
    columns = np.ascontiguousarray(factors.rows.T)
    peaks = _log_support(factors.word / temperature, columns, np.concatenate(support), shown, words)
    np.exp(words, out=words)
    totals = words.sum(axis=1)
    words /= totals[:, None]
    letters = _letter_marginals(words, factors.rows, np.concatenate(given_row), shown)
    return Marginals(words, letters, peaks + np.log(totals))


def _bottom_up(factors: Factors, values: Ints) -> Floats:
    positions, features = np.arange(len(values))[:, None], np.arange(values.shape[1])
    return np.asarray(factors.feature[positions, features, values].sum(axis=1))


@compiled()
def _log_support(prior: Floats, columns: Ints, support: Floats, shown: Ints, out: Floats) -> Floats:
    """Fill `out` with each word's log support less the display's largest, which is returned."""
    peaks = np.empty(len(out))
    for display in range(len(out)):
        total = out[display]
        for word in range(len(prior)):
            total[word] = prior[word]
        for p in range(len(columns)):
            by_row, rows = support[shown[display, p]], columns[p]
            for word in range(len(prior)):
                total[word] += by_row[np.uint32(rows[word])]
        peak = -np.inf
        for word in range(len(prior)):
            peak = max(peak, total[word])
        for word in range(len(prior)):
            total[word] -= peak
        peaks[display] = peak
    return peaks


@compiled()
def _letter_marginals(words: Floats, rows: Ints, given_row: Floats, shown: Ints) -> Floats:
    length, (_, row_count, alphabet) = rows.shape[1], given_row.shape
    letters = np.zeros((len(words), length, alphabet))
    mass = np.empty((length, row_count))
    for display in range(len(words)):
        mass[:] = 0.0
        for word in range(len(rows)):
            for p in range(length):
                mass[p, np.uint32(rows[word, p])] += words[display, word]
        for p in range(length):
            table, total = given_row[shown[display, p]], letters[display, p]
            for row in range(row_count):
                for letter in range(alphabet):
                    total[letter] += mass[p, row] * table[row, letter]
    return letters
