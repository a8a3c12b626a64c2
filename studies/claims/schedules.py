"""Claims about MIA on other schedules: annealing, evidence that builds up, and random order."""

from collections.abc import Callable
from functools import partial

import numpy as np

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.judge.divergence import total_variation
from miasuite.comparison.samplers import sampler_of
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.stimulus import Stimulus
from miasuite.network.variants import changing
from miasuite.network.weights import Network
from miasuite.studies.claims import survey
from miasuite.studies.claims.claim import (
    AMBIGUOUS,
    MCCLELLAND,
    STANDARD_ERRORS,
    Chart,
    Claim,
    ClaimTable,
    Series,
    Setting,
    at_least,
    column_table,
    english,
    shares,
    standard_error,
)

_COLD, _COOL = 0.1, 0.5
_LENGTHS = (20, 100, 500, 2_500)
_SUDDEN = "no schedule"


def _finds_best(schedule: str, temperature: float, cycles: int, setting: Setting) -> float:
    """The share of trials on the ambiguous display that end in the best state."""
    specification, trials = english(temperature), setting.trials // survey.THRIFT
    display, rng = specification.display(AMBIGUOUS), setting.rng(schedule, str(temperature), cycles)
    sampler = sampler_of(survey.MIA if schedule == _SUDDEN else schedule)
    plan = Plan(trials, cycles, threads=setting.threads)
    draws = sampler.draws(specification, Stimulus.of(display), plan, rng)
    (words, letters), best = draws.joint(), _best_word()
    return float(np.mean((words == best) & (letters == specification.spellings[best]).all(axis=1)))


def _best_word() -> int:
    return int(posterior_of(english(_COLD), AMBIGUOUS).words.argmax())


def _margin(setting: Setting) -> float:
    """The margin of error for the difference between two shares."""
    error = np.sqrt(2) * standard_error(0.5, setting.trials // survey.THRIFT)
    return STANDARD_ERRORS * float(error)


def annealing(setting: Setting) -> Claim:
    """Whether cooling finds the best state more often than a fixed temperature does."""
    runs = {
        f"cooled to T = {_COLD}": ("annealed", _COLD),
        f"fixed at T = {_COLD}": (_SUDDEN, _COLD),
        "fixed at T = 1": (_SUDDEN, 1.0),
    }
    found = {name: [_finds_best(*run, n, setting) for n in _LENGTHS] for name, run in runs.items()}
    cooled, *others = (column[-1] for column in found.values())
    return Claim(
        "Annealing finds the best reading",
        f"{MCCLELLAND}, on Gibbs sampling and Boltzmann machines",
        "Lowering the temperature gradually moves the network's choices towards the joint "
        "hypothesis with the largest posterior.",
        f"On {AMBIGUOUS} we counted how many of {setting.trials // survey.THRIFT:,} trials end in "
        f"the best state, {english().words[_best_word()]}. An annealed trial cools from T = "
        f"{changing.HEAT:g} over the first half of its cycles. We also cooled only as far as "
        "T = 1, and judged the draws.",
        [
            at_least(
                "annealing's lead over the better fixed temperature",
                cooled - max(others),
                _margin(setting),
            ),
            survey.matches("annealed", setting),
        ],
        [
            column_table(
                "The share of trials that end in the best state.", {"cycles": _LENGTHS, **found}
            )
        ],
        [
            Chart(
                "A network that is cold from the start stays where it first fell.",
                "cycles",
                "share in the best state",
                [Series(name, _LENGTHS, y, "joined") for name, y in found.items()],
                log="x",
            )
        ],
    )


def _spelled(label: str, change: Callable[[Network, float], Network], setting: Setting) -> Series:
    specification, cycles = english(), _LENGTHS[2]
    run = changing.run_changing(
        partial(change, Network.from_specification(specification)),
        specification.display(AMBIGUOUS),
        setting.trials // survey.THRIFT,
        cycles,
        setting.rng("spelled"),
        setting.threads,
    )
    spelled = [(specification.spellings[s.words] == s.letters).all(axis=1).mean() for s in run]
    return Series(label, np.cumsum([n for _, n in changing.stages(cycles)]), spelled, "joined")


def evidence_builds_up(setting: Setting) -> Claim:
    """Whether evidence that builds up does annealing's work, against evidence shown at once."""
    cycles, schedules = _LENGTHS[2], (_SUDDEN, "annealed", "build-up")
    found = {t: {s: _finds_best(s, t, cycles, setting) for s in schedules} for t in (_COLD, _COOL)}
    changes = {"annealed": changing.cooled, "build-up": changing.dimmed}
    return Claim(
        "Evidence that builds up acts like annealing",
        f"{MCCLELLAND}, a conjecture",
        "Faint evidence may act like a high temperature, so a stimulus that grows clearer over "
        "time may do the work of an annealing schedule.",
        "That work is to reach the best state where a network with no schedule gets stuck. On "
        f"{AMBIGUOUS}, at two temperatures where annealing does so, we raised the features' "
        f"strength from 0 to 1 over the first half of {cycles} cycles. We also judged the final "
        "draws at T = 1.",
        [
            *(
                at_least(
                    f"at T = {t}, build-up's lead over no schedule",
                    row["build-up"] - row[_SUDDEN],
                    _margin(setting),
                )
                for t, row in found.items()
            ),
            survey.matches("build-up", setting),
        ],
        [
            ClaimTable(
                "The share of trials that end in the best state.",
                ["T", *schedules],
                [[t, *row.values()] for t, row in found.items()],
            )
        ],
        [
            Chart(
                "Heat loosens the tie between a word and its letters, which lets the network "
                "leave a poor reading. Faint evidence does not. This is at T = 1.",
                "cycle",
                "share whose letters spell the word",
                [_spelled(n, change, setting) for n, change in changes.items()],
            )
        ],
    )


def random_update_order(setting: Setting) -> Claim:
    display, trials = english().display(AMBIGUOUS), setting.trials // survey.THRIFT
    posterior, lengths = posterior_of(english(), display).words, [1, 3, 10, 30, 100, 400]

    def gap(name: str, cycles: int) -> float:
        words, _ = survey.draws_of(name, display, trials, cycles, setting).joint()
        return total_variation(shares(words, len(posterior)), posterior)

    orders = {"strict alternation": survey.MIA, "random order": "random-order"}
    series = [
        Series(label, lengths, [gap(name, n) for n in lengths], "joined")
        for label, name in orders.items()
    ]
    rows = [
        [d.display, d.cycles, d.kl, d.kl_upper, d.verdict]
        for d in survey.distances("random-order", setting)
    ]
    return Claim(
        "The order of updates does not matter",
        f"{MCCLELLAND}, on relaxing the model's assumptions",
        "Real neurons are unlikely to take strict turns, and the network should not need them to.",
        "Every update went to a pool picked at random. A cycle runs from one word update to the "
        "next, so it has as many updates as MIA's on average.",
        [survey.matches("random-order", setting)],
        [
            ClaimTable(
                "The joint state against the posterior, in nats.",
                ["display", "cycles", "KL", "99% upper bound", "verdict"],
                rows,
            )
        ],
        [
            Chart(
                f"Settling on {AMBIGUOUS}, down to the sampling error of {trials:,} trials.",
                "cycles",
                "total variation over words",
                series,
                log="x",
            )
        ],
    )
