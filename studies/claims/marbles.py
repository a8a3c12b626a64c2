"""The slides' marbles: from a bag to its draws, and from draws back to their bag."""

import numpy as np

from miasuite.models.contingency import Contingency, all_patterns
from miasuite.network.perceptron.descent import descend
from miasuite.network.perceptron.unit import activity
from miasuite.network.variants import bayes_units
from miasuite.studies.claims.claim import DAWSON, Chart, Claim, Series, Table, at_most
from miasuite.studies.claims.perceptron import TRAINED
from miasuite.studies.claims.setting import EXACT, Setting, within_error
from miasuite.studies.claims.units import Example, answers

# The share of white marbles in the slides' bag, and in a rival of our own.
_WHITE, _DRAWS = np.array([0.25, 0.75]), 5


def _drawn(colours: str) -> Example:
    return Example(colours, np.tile(_WHITE[:, None], _DRAWS), [c == "W" for c in colours])


def bags_of_marbles(setting: Setting) -> Claim:
    """Whether units answer the slides' a priori question and their a posteriori one."""
    forward, backward = _drawn("WWBBB"), _drawn("WWWBB")
    _, likelihood, given = forward.for_units
    chance = float(np.exp(bayes_units.net_input(np.ones(2), likelihood, given)[0]))
    simulated = setting.rng("marbles").random((setting.trials, _DRAWS)) < _WHITE[0]
    share = float((simulated == forward.seen).all(axis=1).mean())

    patterns = all_patterns(_DRAWS)
    counts = np.where(patterns[..., None], _WHITE, 1 - _WHITE).prod(axis=1)
    weights = descend(Contingency(tuple("12345"), counts)).path[-1]
    ways = {name: p for name, p in answers(backward).items() if p is not None}
    trained, exact = float(activity(weights, np.array([backward.seen]))[0]), ways["PyMC"]
    whites = np.arange(_DRAWS + 1)
    sequences = np.arange(_DRAWS) < whites[:, None]
    formula = [
        bayes_units.bayes_formula(*backward._replace(seen=row).for_units)[0]
        for row in sequences.tolist()
    ]
    return Claim(
        "From a bag to its marbles, and back",
        f"{DAWSON}, on a priori and a posteriori probability",
        "Knowing that a bag is 25% white, one can say how likely the draws WWBBB are. The inverse "
        "problem is to say, from the draws WWWBB, how likely it is that they came from that bag. "
        "That takes rival hypotheses, and Bayes' rule.",
        "The slides give no answers and no rival, so we added a bag that is 75% white and as "
        f"likely. We drew {setting.trials:,} simulated handfuls for the first question. For the "
        "second we also trained a perceptron, with each of the five draws as a cue.",
        [
            within_error("the simulated draws' miss from e^net", share, chance, setting.trials),
            at_most(
                "the largest difference between PyMC, formula and units",
                float(np.ptp(list(ways.values()))),
                EXACT,
            ),
            at_most("the trained perceptron's miss from PyMC", abs(trained - exact), TRAINED),
        ],
        [
            Table(
                "The bag is the one that is 25% white.",
                ["question", "way", "answer"],
                [
                    ["p(WWBBB | bag)", "e^net, with no bias", f"{chance:.6f}"],
                    ["p(WWBBB | bag)", "simulated", f"{share:.6f}"],
                    *(
                        ["p(bag | WWWBB)", name, f"{p:.6f}"]
                        for name, p in {**ways, "trained perceptron": trained}.items()
                    ),
                ],
            )
        ],
        [
            Chart(
                "Each white marble in place of a black one divides the odds by nine.",
                "white marbles among five",
                "p(the 25% bag)",
                [
                    Series("Bayes' formula", whites, formula),
                    Series("perceptron", whites, activity(weights, sequences), "dots"),
                ],
            )
        ],
    )
