"""The survey of all word networks by distance from the posterior, additivity and cost."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.divergence import total_variation
from miasuite.comparison.judge.verdict import MATCH, MISMATCH, judge
from miasuite.comparison.samplers import ExactDraws, sampler_of
from miasuite.comparison.settling.law import exact_settling
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.stimulus import Stimulus
from miasuite.network.variants.catalogue import METHODS, default_cycles, method_cycles
from miasuite.studies.claims.additivity import (
    UNDECIDED,
    WITHIN,
    Interaction,
    computed_interaction,
    sampled_interaction,
)
from miasuite.studies.claims.additivity_study import cycles_for_crossing
from miasuite.studies.claims.claim import (
    AMBIGUOUS,
    DISTORTION,
    EXACT,
    MCCLELLAND,
    Claim,
    ClaimCheck,
    ClaimTable,
    Setting,
    at_least,
    at_most,
    bar_chart,
    english,
    shares,
)
from miasuite.studies.claims.crossing import DEFAULT_BOUND, DEFAULT_CONTEXTS, Crossing, cross
from miasuite.support.limits import DEFAULT_MAX_CYCLES
from miasuite.support.progress import progress

# A rare word one feature from a common one (HEAR), a non-word, an ambiguous display and a blank
# one. Common words in the clear would flatter every network.
DISPLAYS = ("HEAP", "MAVE", AMBIGUOUS, "____")
EXACT_DRAWS, MIA, BOLTZMANN = "exact draws", "mia", "boltzmann"
# For each of MIA's cycles. In random order a letter pool often misses its turn.
MIA_VARIANTS = {"annealed": 1.0, "random-order": 1.5, "build-up": 1.0}
NOISY_1981 = ("ia-input-noise", "ia-net-noise")
NETWORKS = (
    "unidirectional",
    "pearl",
    "continuous",
    "double-counting",
    MIA,
    *MIA_VARIANTS,
    BOLTZMANN,
    "ia-1981",
    *NOISY_1981,
    EXACT_DRAWS,
)
# The costly networks get this much less of the trials, where they can.
THRIFT = 10
# A variant starts slowly, so short trials get `SLACK` times MIA's cycles, up to `SHORT`. More
# cycles could only make its match easier.
SLACK, SHORT = 3, 600
_VERDICTS = ("mismatch", "inconclusive", "match")


@dataclass(frozen=True)
class Distance:
    """A network's distance from the posterior on one display.

    `marginals` is the largest total variation in any pool; the rest is of the joint state.
    """

    display: str
    cycles: int | None
    marginals: float
    kl: float
    kl_upper: float
    verdict: str


def draws_of(
    name: str, display: Display, trials: int, cycles: int | None, setting: Setting
) -> Draws:
    sampler = ExactDraws(name) if name == EXACT_DRAWS else sampler_of(name)
    plan = Plan(trials, cycles or "auto", threads=setting.threads)
    rng = setting.rng(name, display.text, cycles or 0)
    return sampler.draws(english(), Stimulus.of(display), plan, rng)


@lru_cache(maxsize=16)
def mia_cycles(text: str, tolerance: float) -> int:
    """The cycles after which MIA is within a tenth of the tolerance."""
    settling = exact_settling(posterior_of(english(), text))
    assert settling is not None
    return settling.first_cycle_below(tolerance / 10, DEFAULT_MAX_CYCLES) or DEFAULT_MAX_CYCLES


def _cycles(name: str, for_mia: int) -> int | None:
    if name in MIA_VARIANTS:
        return max(round(MIA_VARIANTS[name] * for_mia), min(SLACK * for_mia, SHORT))
    return for_mia if name == MIA else None if name == EXACT_DRAWS else default_cycles(name)


@lru_cache(maxsize=64)
def distance(name: str, text: str, setting: Setting) -> Distance:
    specification = english()
    display, posterior = specification.display(text), posterior_of(specification, text)
    cycles = _cycles(name, mia_cycles(text, setting.tolerance))
    trials = setting.trials // (THRIFT if name in NOISY_1981 else 1)
    draws = draws_of(name, display, trials, cycles, setting)
    if name in METHODS:
        given = METHODS[name](specification, display)
        words, letters = given.words, given.letters
    else:
        drawn_words, drawn_letters = draws.joint()
        words = shares(drawn_words, len(posterior.words))
        letters = np.array([shares(pool, posterior.letters.shape[1]) for pool in drawn_letters.T])
    gap = max(total_variation(words, posterior.words), total_variation(letters, posterior.letters))
    judged = judge(posterior.law, draws, setting.tolerance, setting.rng("judge", name, text))
    return Distance(text, cycles, gap, judged.kl.estimate, judged.kl.upper, judged.verdict)


def distances(name: str, setting: Setting) -> list[Distance]:
    return [distance(name, text, setting) for text in DISPLAYS]


def matches(name: str, setting: Setting) -> ClaimCheck:
    """Whether the network `name` matches the joint posterior on every display."""
    verdicts = [found.verdict for found in distances(name, setting)]
    what = f"the number of displays where {name} matches the joint to {setting.tolerance:.3g} nats"
    check = at_least(what, verdicts.count(MATCH), len(DISPLAYS))
    return replace(check, decided=check.holds or MISMATCH in verdicts)


@lru_cache(maxsize=1)
def crossing() -> Crossing:
    specification = english()
    return cross([specification.display(text) for text in DEFAULT_CONTEXTS], specification.font)


@lru_cache(maxsize=2)
def crossing_cycles(trials: int) -> int:
    return cycles_for_crossing(english(), crossing(), trials, DEFAULT_MAX_CYCLES)


@lru_cache(maxsize=16)
def interaction(name: str, setting: Setting) -> Interaction:
    if name in METHODS:
        return computed_interaction(english(), crossing(), name, **method_cycles(name, None))
    trials = setting.trials // (1 if name in (EXACT_DRAWS, MIA, BOLTZMANN) else THRIFT)
    # A rare letter stays on briefly, so a chain that is looked at every cycle counts it best.
    cycles = 1 if name == BOLTZMANN else _cycles(name, crossing_cycles(trials))
    return sampled_interaction(
        english(), crossing(), lambda display: draws_of(name, display, trials, cycles, setting)
    )


def adds(name: str, setting: Setting) -> ClaimCheck:
    """Whether the interaction of the network `name` is shown to be within the bound."""
    found = interaction(name, setting).equivalence
    what = f"the 99% upper limit of the interaction for {name} is at most {found.bound:.3g}"
    return ClaimCheck(what, found.upper, found.outcome == WITHIN, found.outcome != UNDECIDED)


def cost(name: str, cycles: int | None) -> int | None:
    """The net inputs computed for one answer or one draw, were every unit worked out."""
    specification = english()
    words = len(specification.words)
    letters = specification.length * len(specification.font.letters)
    if name == EXACT_DRAWS:
        return None
    passes = specification.length + 1 if name in ("unidirectional", "continuous") else 1
    return (passes * words + letters) * (cycles or 1)


def _row(name: str, setting: Setting) -> list[Any]:
    found, measured = distances(name, setting), interaction(name, setting)
    cycles = max(d.cycles or 0 for d in found) or None
    return [
        name,
        "marginals" if name in METHODS else "chains" if name == BOLTZMANN else "draws",
        float(np.max([d.marginals for d in found])),
        max(d.kl for d in found),
        min((d.verdict for d in found), key=_VERDICTS.index),
        measured.interaction,
        measured.monte_carlo_error,
        measured.equivalence.outcome,
        cost(name, cycles),
    ]


def all_networks(setting: Setting) -> Claim:
    rows = []
    with progress("Networks", len(NETWORKS)) as advance:
        for name in NETWORKS:
            rows.append(_row(name, setting))
            advance(1)
    gaps = {row[0]: row[2] for row in rows}
    summary = ClaimTable(
        f"Distances are from the PyMC posterior, at their worst over {', '.join(DISPLAYS)}. "
        "Marginal gap: the largest total variation in one pool. Joint KL (nats) is over the word "
        "and all letters. Marginals, even exact ones, miss it: each pool then chooses apart. The "
        f"verdict's tolerance is {setting.tolerance:.3g}. Interaction: the root mean square "
        "departure from logistic additivity, beside what chance alone leaves, and whether it is "
        f"shown to be within or beyond {DEFAULT_BOUND}. Cost: unit updates "
        "for one answer or one draw (for the Boltzmann machine, between two looks at a chain). "
        "The row of exact draws shows how large sampling error is.",
        [
            "network",
            "gives",
            "marginal gap",
            "joint KL",
            "joint verdict",
            "interaction",
            "by chance",
            "against the bound",
            "cost",
        ],
        rows,
    )
    by_display = {name: distances(name, setting) for name in NETWORKS}
    details = ClaimTable(
        "The verdict on the joint state for each display, with the cycles run.",
        ["network", *DISPLAYS],
        [
            [name, *(d.verdict + (f" ({d.cycles:,})" if d.cycles else "") for d in found)]
            for name, found in by_display.items()
        ],
    )
    bars = {
        text: [found[i].marginals for found in by_display.values()]
        for i, text in enumerate(DISPLAYS)
    }
    caption = "How far each network's worst pool is from the posterior."
    return Claim(
        "Some interactive networks are Bayesian, and some are not",
        f"{MCCLELLAND}, summary",
        "Feedback need not distort inference. Two procedures give the exact marginals, one of them "
        "interactive, and the MIA network samples the joint posterior. The 1981 model does "
        "neither, and nor does a network that hears its own message again.",
        f"We ran each network on {len(english().words):,} four-letter words, for "
        f"{setting.trials:,} draws a display (a tenth of that for the noisy 1981 models). MIA ran "
        f"until its exact law had settled, and its variants up to {SLACK} times as long. "
        "The summary is the table at the top of this page.",
        [
            at_most(
                "the exact procedures' marginal gap",
                np.max([gaps["unidirectional"], gaps["pearl"]]),
                EXACT,
            ),
            matches(MIA, setting),
            at_least("the marginal gap of double counting", gaps["double-counting"], DISTORTION),
            at_least("the marginal gap of the 1981 model", gaps["ia-1981"], DISTORTION),
        ],
        [summary, details],
        [bar_chart(caption, "", "total variation", NETWORKS, bars)],
    )
