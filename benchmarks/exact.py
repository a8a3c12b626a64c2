"""Exact posteriors beside pyAgrum, and exact settling beside plain NumPy passes."""

import numpy as np
from common import print_table, seconds

import miasuite
from miasuite import Network, Specification
from miasuite.comparison.judge.divergence import kl_divergence
from miasuite.comparison.settling.law import exact_settling
from miasuite.models.exact.layers import layers_of
from miasuite.models.exact.word_posterior import WordPosterior, marginals_of
from miasuite.models.pymc_model import letter_probabilities
from miasuite.models.simulation import simulate_paths


def agrum_posteriors(specification: Specification, values: np.ndarray) -> tuple[float, np.ndarray]:
    """Seconds a display, and the word posteriors.

    To be fair to pyAgrum, the network and its junction tree are built once, and each position's
    features come as one likelihood on its letter, worked out before the clock starts.
    """
    import pyagrum

    net, table = pyagrum.BayesNet(), letter_probabilities(specification)
    net.add(pyagrum.RangeVariable("word", "", 0, len(specification.words) - 1))
    net.cpt("word").fillWith(np.exp(specification.log_prior).tolist())
    names = [f"letter{p}" for p in range(specification.length)]
    for name, own in zip(names, specification.spellings.T, strict=True):
        net.add(pyagrum.RangeVariable(name, "", 0, table.shape[1] - 1))
        net.addArc("word", name)
        net.cpt(name).fillWith(table[own].ravel().tolist())
    likelihoods = np.exp(Network.from_specification(specification).bottom_up(values)).tolist()

    results = []
    for kind in (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference):
        engine, words = kind(net), np.empty((len(values), len(specification.words)))
        engine.setNumberOfThreads(1)

        def run(engine=engine, words=words) -> None:
            for row, likelihood in zip(words, likelihoods, strict=True):
                engine.updateEvidence(dict(zip(names, likelihood, strict=True)))
                engine.makeInference()
                row[:] = engine.posterior("word").toarray()
                for name in names:
                    engine.posterior(name)

        results.append((seconds(run) / len(values), words))
    return min(results, key=lambda result: result[0])


def plain_settling(reference: WordPosterior, goal: float) -> int:
    """The first cycle with KL under `goal`, by two passes a cycle over all the letter strings."""
    specification = reference.specification
    own, other = letter_probabilities(specification)[0, :2]
    cells, shape = tuple(specification.spellings.T), (len(specification.font.letters),) * 4

    def spread(array: np.ndarray) -> np.ndarray:
        for axis in range(4):
            array = (own - other) * array + other * array.sum(axis=axis, keepdims=True)
        return array

    def to_strings(words: np.ndarray) -> np.ndarray:
        grid = np.zeros(shape)
        grid[cells] = words
        return spread(grid)

    prior, evidence = (
        np.exp(specification.log_prior),
        np.einsum(
            "a,b,c,d->abcd", *np.exp(layers_of(specification).bottom_up(reference.display.values))
        ),
    )
    support, scaled = spread(evidence)[cells], evidence / to_strings(prior)
    words, cycles = prior * spread(scaled / evidence.sum())[cells], 1
    while kl_divergence(words, reference.law.log_word) > goal:
        words, cycles = prior * spread(scaled * to_strings(words / support))[cells], cycles + 1
    return cycles


def main() -> None:
    specification, rows = miasuite.specification(4), []
    values = simulate_paths(specification, 1000, 0.5, np.random.default_rng(0)).values
    ours = seconds(lambda: marginals_of(specification, values), 7) / len(values)
    theirs, words = agrum_posteriors(specification, values[:200])
    np.testing.assert_allclose(marginals_of(specification, values[:200]).words, words, atol=1e-10)
    rows.append(
        [
            "posteriors, a display in a batch of 1,000",
            f"{ours * 1e6:.0f} µs",
            f"pyAgrum, {theirs * 1e6:,.0f} µs",
            f"{theirs / ours:.0f}×",
        ]
    )

    reference, found = miasuite.reference(specification, "____"), set()
    ours = seconds(lambda: found.add(exact_settling(reference).first_cycle_below(1e-4)))
    theirs = seconds(lambda: found.add(plain_settling(reference, 1e-4)), 1)
    (cycles,) = found  # both must find the same cycle
    rows.append(
        [
            f"settling `____` to cycle {cycles}",
            f"{ours:.2f} s",
            f"NumPy passes, {theirs:.1f} s",
            f"{theirs / ours:.0f}×",
        ]
    )
    print_table(["work", "miasuite", "peer", "faster by"], rows)


if __name__ == "__main__":
    main()
