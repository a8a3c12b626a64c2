"""Every word network measured the same way: distance from the posterior, additivity and cost."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from miasuite.comparison.judge.divergence import total_variation
from miasuite.comparison.judge.verdict import MATCH, MISMATCH, judge
from miasuite.comparison.settling.law import exact_settling
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.network.sampling import run_trials
from miasuite.network.variants.catalogue import METHODS, SAMPLERS, default_cycles, method_cycles
from miasuite.network.weights import Network
from miasuite.studies.claims.additivity import (
    Interaction,
    computed_interaction,
    cycles_for_crossing,
    sampled_interaction,
)
from miasuite.studies.claims.claim import (
    Check,
    at_least,
)
from miasuite.studies.claims.crossing import DEFAULT_CONTEXTS, Crossing, cross
from miasuite.studies.claims.equivalence import UNDECIDED, WITHIN
from miasuite.studies.claims.setting import (
    AMBIGUOUS,
    Setting,
    english,
    shares,
)
from miasuite.support.limits import DEFAULT_MAX_CYCLES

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


@dataclass(frozen=True)
class Distance:
    """On one display. `marginals` is the largest total variation in any pool; the rest is joint."""

    display: str
    cycles: int | None
    marginals: float
    kl: float
    kl_upper: float
    verdict: str


def draws_of(
    name: str, display: Display, trials: int, cycles: int | None, setting: Setting
) -> Draws:
    specification, rng = english(), setting.rng(name, display.text, cycles or 0)
    if name == EXACT_DRAWS:
        return posterior_of(specification, display).draw(trials, rng)
    if name == MIA:
        assert cycles is not None
        network = Network.from_specification(specification)
        return run_trials(network, display, trials, cycles, rng, threads=setting.threads)
    options = {} if name in METHODS else {"cycles": cycles, "threads": setting.threads}
    return SAMPLERS[name](specification, display, trials, rng, **options)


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


def matches(name: str, setting: Setting) -> Check:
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


def adds(name: str, setting: Setting) -> Check:
    """Whether the interaction of the network `name` is shown to be within the bound."""
    found = interaction(name, setting).equivalence
    what = f"the 99% upper limit of the interaction for {name} is at most {found.bound:.3g}"
    return Check(what, found.upper, found.outcome == WITHIN, found.outcome != UNDECIDED)


def cost(name: str, cycles: int | None) -> int | None:
    """The net inputs computed for one answer or one draw, were every unit worked out."""
    specification = english()
    words, letters = (
        len(specification.words),
        specification.length * len(specification.font.letters),
    )
    if name == EXACT_DRAWS:
        return None
    passes = specification.length + 1 if name in ("unidirectional", "continuous") else 1
    return (passes * words + letters) * (cycles or 1)
