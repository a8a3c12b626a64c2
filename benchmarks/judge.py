"""The judge's error rates, by simulation. All draws here are simulated.

python benchmarks/judge.py [REPEATS [PART...]]

The parts are displays, right, wrong, coverage, noise and full.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import cycle, islice, product, starmap

import numpy as np
from common import print_table
from scipy.optimize import brentq

from miasuite.comparison.judge.cells import cells_for
from miasuite.comparison.judge.divergence import kl_divergence
from miasuite.comparison.judge.evidence import Evidence
from miasuite.comparison.judge.intervals import kl_interval
from miasuite.comparison.judge.stated import stated_check
from miasuite.comparison.judge.verdict import Judgement, judge
from miasuite.comparison.samplers import sampler_of
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.partition import distinct_rows
from miasuite.models.exact.word_posterior import WordPosterior, posterior_of
from miasuite.models.priors import as_prior
from miasuite.models.simulation import simulate_paths
from miasuite.network.sampling import run_chains
from miasuite.network.weights import Network
from miasuite.studies.audit.faults import with_logit_noise
from miasuite.studies.design.displays import stimuli_of
from miasuite.studies.design.world import World

TOLERANCE, HALF = 0.001, as_prior("power:0.5")
VERDICTS = ("match", "inconclusive", "mismatch")
proposals = cache(posterior_of)
rng = np.random.default_rng(0)
Source = Callable[[WordPosterior, int], Draws]


def varied_references() -> list[WordPosterior]:
    """The default displays, a blank one, and eleven simulated with features hidden."""
    found = [
        (s, each.last)
        for s, each in stimuli_of("validate", World(), None, sampler_of(None), "auto")
    ]
    spec = found[0][0]
    shown = [Display.from_values(values) for values in simulate_paths(spec, 11, 0.5, rng).values]
    found += [(spec, display) for display in (spec.display("____"), *shown)]
    return [posterior_of(*problem) for problem in found]


def exact(reference: WordPosterior, count: int) -> Draws:
    return reference.draw(count, rng)


def sticky(source: Source, stay: float) -> Source:
    """Four chains that repeat their state with probability `stay`, and else draw afresh."""

    def chains(reference: WordPosterior, count: int) -> Draws:
        fresh = rng.random(count) >= stay
        starts = np.arange(4) * (count // 4)
        fresh[starts] = True
        words, letters = source(reference, int(fresh.sum())).joint()
        index = fresh.cumsum() - 1
        return Draws(words[index], letters[index], tuple(np.diff([*starts, count])))

    return chains


def gibbs(reference: WordPosterior, count: int) -> Draws:
    """The network's own chains, started from exact draws: right, and sticky in its own way."""
    network = Network.from_specification(reference.specification)
    start = reference.draw(4, rng).letters
    return run_chains(network, reference.display, 4, count // 4, 0, rng, start=start, threads=1)


def importance(reference: WordPosterior, count: int) -> Draws:
    """A right importance sampler. Its proposal is a warmer posterior, or has a flatter prior."""
    spec = reference.specification
    others = (
        replace(spec, temperature=1.25),
        replace(spec, temperature=1.6),
        replace(spec, prior=HALF),
    )
    proposal = proposals(others[rng.integers(len(others))], reference.display)
    words, letters = proposal.draw(count, rng).joint()
    log_weight = reference.goodness(words, letters) - proposal.log_probability(words, letters)
    return Draws(words, letters, log_weight=log_weight)


def noisy(law: JointLaw, kl: float) -> JointLaw:
    """Noise on the wrong letters' logits, scaled to this full KL."""
    seed = rng.integers(2**32)

    def at(sd: float) -> tuple[JointLaw, float]:
        return with_logit_noise(law, sd, np.random.default_rng(seed))

    return at(brentq(lambda sd: at(sd)[1] - kl, 0, 40, rtol=0.002))[0] if kl else law


def by_display(references: list[WordPosterior], repeats: int) -> None:
    """Exact draws on each display, and on the last with enough of them to close its blind spot."""

    def row(reference: WordPosterior, count: int, scope: str, repeats: int) -> list[object]:
        law = reference.law
        found = [judge(law, law.draw(count, rng), TOLERANCE, rng, scope) for _ in range(repeats)]
        tally, spots = Counter(j.verdict for j in found), [j.blind_spot.kl for j in found]
        head = [f"`{reference.display.text}`", f"{count:,}", scope]
        return [*head, *(tally[each] for each in VERDICTS), f"{np.median(spots):.2g}"]

    cases = [(reference, 100_000, "full", repeats) for reference in references]
    cases += [(references[-1], 100_000, "local", repeats)]
    cases += [(references[-1], 500_000, "full", repeats // 3)]
    print_table(["display", "draws", "scope", *VERDICTS, "blind spot"], starmap(row, cases))


def noise_curve(references: list[WordPosterior], repeats: int) -> None:
    """Each repeat has noise of its own."""
    kls = (0.001, 0.002, 0.004, 0.008, 0.016)

    def row(reference: WordPosterior) -> list[str]:
        law, cells = reference.law, []
        for kl in kls:
            count = repeats // (10 if kl == 0.008 else 50)
            found = (
                judge(law, noisy(law, kl).draw(100_000, rng), TOLERANCE, rng) for _ in range(count)
            )
            cells.append(f"{sum(each.verdict == 'match' for each in found)} of {count}")
        return [f"`{reference.display.text}`", *cells]

    print_table(["display", *(f"KL {kl}" for kl in kls)], map(row, references))


def full_coverage(references: list[WordPosterior], repeats: int) -> None:
    """How often the interval from log_q holds the true full KL."""
    sds = (0.1, 0.5, 1.5)

    def covered(count: int, sd: float) -> str:
        hits, each = 0, repeats // len(references)
        for reference in references:
            law, kl = with_logit_noise(reference.law, sd, rng)
            for _ in range(each):
                states = law.draw_states(count, rng)
                first, kind, _ = distinct_rows(states)
                log_q, log_p = (one.log_probability_of(states) for one in (law, reference.law))
                evidence = Evidence(states, first, kind, None, None, count)
                found = stated_check(log_q, log_p, kind, evidence, TOLERANCE).kl
                hits += found is not None and found.lower <= kl <= found.upper
        return f"{hits / each / len(references):.1%}"

    rows = ([f"{n:,}", *(covered(n, sd) for sd in sds)] for n in (1000, 10_000, 100_000))
    print_table(["draws", *(f"SD {sd}" for sd in sds)], rows)


def off_by(kl: float, rare: bool, sizes: Callable[[int], int] = lambda count: count) -> Source:
    """Exact draws, some replaced by one state, so that KL over the cells is `kl`.

    The state is the second word with its likeliest letters, or the last with its least likely.
    """
    shares: dict[tuple[WordPosterior, int], tuple[np.ndarray, float]] = {}

    def source(reference: WordPosterior, count: int) -> Draws:
        cells = cells_for(reference.law, sizes(count), TOLERANCE)
        key = (reference, len(cells.log_p))
        if key not in shares:
            word = int(np.argsort(-reference.words)[-1 if rare else 1])
            given = reference.law.log_letter[
                np.arange(reference.law.length), reference.law.rows[word]
            ]
            state = np.append(word, given.argmin(axis=1) if rare else given.argmax(axis=1))
            spike = np.eye(len(cells.log_p))[cells.assign(state[None])[0]]
            p = np.exp(cells.log_p)

            def excess(share: float) -> float:
                return kl_divergence((1 - share) * p + share * spike, cells.log_p) - kl

            shares[key] = state, brentq(excess, 0, 1) if excess(1) > 0 else 1.0
        state, share = shares[key]
        words, letters = reference.draw(count, rng).joint()
        wrong = rng.random(count) < share
        words[wrong], letters[wrong] = state[0], state[1:]
        return Draws(words, letters)

    return source


def judgements(
    references: list[WordPosterior], source: Source, counts: tuple[int, ...], repeats: int
) -> Iterator[Judgement]:
    cases = list(product(references, counts))
    # Repeats of one case run together, so that its cells are built once.
    for case in sorted(islice(cycle(range(len(cases))), repeats)):
        reference, count = cases[case]
        yield judge(reference.law, source(reference, count), TOLERANCE, rng)


def coverage(references: list[WordPosterior], count: int, kl: float, repeats: int) -> float:
    """How often the interval holds the true KL over cells, for a randomly tilted reference."""
    covered = 0
    for reference in references:
        cells = cells_for(reference.law, count, TOLERANCE)
        tilt = rng.normal(size=len(cells.log_p))

        def tilted(
            size: float, log_p: np.ndarray = cells.log_p, tilt: np.ndarray = tilt
        ) -> np.ndarray:
            weights = np.exp(log_p + size * (tilt - tilt.max()))
            return weights / weights.sum()

        def excess(size: float, log_p: np.ndarray = cells.log_p) -> float:
            return kl_divergence(tilted(size), log_p) - kl

        q = tilted(brentq(excess, 0, 200) if kl and excess(200) > 0 else 0)
        truth = round(kl_divergence(q, cells.log_p), 12)
        for counts in rng.multinomial(count, q, repeats // len(references)):
            interval = kl_interval(counts[None], cells, count)
            covered += interval.lower <= truth <= interval.upper
    return covered / (repeats // len(references) * len(references))


def main(repeats: int, parts: list[str]) -> None:
    references = varied_references()
    few, long, twice = (10, 100, 1000, 10_000), (1000, 10_000, 100_000), 2 * TOLERANCE
    some, chains = (*few, 30_000, 100_000), (1000, 30_000, 100_000)

    def in_chains(rare: bool) -> Source:
        return sticky(off_by(twice, rare, lambda n: n * 2 // 3), 0.5)

    tables: dict[str, list[tuple[str, Source, tuple[int, ...]]]] = {
        "right": [
            ("exact, independent", exact, (100_000,)),
            ("exact, independent", exact, few),
            ("importance sampling", importance, long),
            ("exact, sticky chains (stay 0.9)", sticky(exact, 0.9), long),
            ("the network's own chains", gibbs, long),
        ],
        "wrong": [
            ("twice the tolerance, in a common state", off_by(twice, False), some),
            ("twice the tolerance, in a rare state", off_by(twice, True), some),
            ("the same in a common state, chains (stay 0.5)", in_chains(False), chains),
            ("the same in a rare state, chains (stay 0.5)", in_chains(True), chains),
        ],
    }

    def row(name: str, source: Source, counts: tuple[int, ...]) -> list[object]:
        tally = Counter(j.verdict for j in judgements(references, source, counts, repeats))
        span = f"{counts[0]:,}" + (f" to {counts[-1]:,}" if counts[1:] else "")
        return [name, span, *(tally[each] for each in VERDICTS)]

    if "displays" in parts:
        by_display(references[:9], repeats * 3 // 10)
    for part in (part for part in parts if part in tables):
        print_table(["sampler", "draws", *VERDICTS], starmap(row, tables[part]))
    if "coverage" in parts:
        kls = (0, 0.001, 0.01, 0.1, 1)
        rows = (
            [f"{count:,}", *(f"{coverage(references, count, kl, 4 * repeats):.1%}" for kl in kls)]
            for count in (100, 1000, 10_000, 100_000)
        )
        print_table(["draws", *(f"KL {kl}" for kl in kls)], rows)
    if "noise" in parts:
        noise_curve(references[:9], repeats)
    if "full" in parts:
        full_coverage(references[:9], repeats)


if __name__ == "__main__":
    repeats, *parts = sys.argv[1:] or ["1000"]
    main(int(repeats), parts or ["displays", "right", "wrong", "coverage", "noise", "full"])
