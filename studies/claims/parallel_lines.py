"""Claims about logistic additivity: who has it, and why the 1981 model does not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from miasuite.models.display import Display
from miasuite.models.lexicon import Lexicon
from miasuite.models.specification import Specification
from miasuite.network.variants import ia1981
from miasuite.network.variants.catalogue import REFERENCE
from miasuite.studies.claims import survey
from miasuite.studies.claims.additivity import computed_interaction, interaction_of
from miasuite.studies.claims.additivity_study import additivity_chart
from miasuite.studies.claims.claim import (
    EXACT,
    MCCLELLAND,
    Chart,
    Claim,
    ClaimTable,
    Setting,
    at_least,
    at_most,
)
from miasuite.studies.claims.crossing import DEFAULT_BOUND, Crossing

# These letters differ in four features, which make two sources of two.
_LETTERS = ("F", "H")
_LEVELS = (-2, -1, 0, 1, 2)


def _table(names: Sequence[str], setting: Setting) -> ClaimTable:
    found = {name: survey.interaction(name, setting) for name in names}
    return ClaimTable(
        "The interaction is the root mean square left after the best additive fit, with its 99% "
        f"interval against the bound of {DEFAULT_BOUND}. The p-value asks only whether there "
        "is any. A cell counts only if both letters were drawn often enough.",
        ["network", "cells", "interaction", "from", "to", "against the bound", "p-value"],
        [
            [name, m.conditions, m.interaction, e.lower, e.upper, e.outcome, m.p_value]
            for name, m in found.items()
            for e in [m.equivalence]
        ],
    )


def _charts(names: Sequence[str], setting: Setting) -> list[Chart]:
    return [additivity_chart(survey.crossing(), survey.interaction(n, setting), n) for n in names]


def bayesian_networks_add(setting: Setting) -> Claim:
    crossing, exact = survey.crossing(), ("unidirectional", "pearl")
    others = (survey.MIA, survey.BOLTZMANN, "double-counting", "ia-1981")
    return Claim(
        "Stimulus and context add in the log odds",
        f"{MCCLELLAND}, on logistic additivity",
        "When two sources of evidence are conditionally independent, Bayes' rule makes their "
        "effects on the log odds add, so a crossed experiment gives parallel lines. Networks that "
        "follow the posterior must show this, the Boltzmann machine among them.",
        f"We crossed {len(crossing.levels)} levels of evidence for M against N "
        f"with contexts {', '.join(crossing.contexts)}: a word only with N, a word with either, "
        f"and a word only with M. MIA ran {setting.trials:,} trials of "
        f"{survey.crossing_cycles(setting.trials):,} cycles in each cell, and the Boltzmann "
        "machine gave as many valid states, one a cycle.",
        [
            *(
                at_most(
                    f"the interaction for {n}", survey.interaction(n, setting).interaction, EXACT
                )
                for n in exact
            ),
            survey.adds(survey.MIA, setting),
            survey.adds(survey.BOLTZMANN, setting),
        ],
        [_table((*exact, *others), setting)],
        _charts(("pearl", survey.MIA, "double-counting", "ia-1981"), setting),
    )


def noise_restores_additivity(setting: Setting) -> Claim:
    return Claim(
        "Noise makes the 1981 model additive",
        f"{MCCLELLAND}, reporting simulations from 1991",
        "The original model became logistically additive in simulations when the variability was "
        "moved from the response rule into the input, or into the net inputs, and the most active "
        "unit was chosen.",
        f"We ran both variants on the crossed experiment, for {setting.trials // survey.THRIFT:,} "
        "trials a cell. The paper gives no settings, so the noise levels are ours, with the 1981 "
        "weights and whole features as the steps of evidence. The result speaks of these "
        "settings, not of the 1991 simulations.",
        [survey.adds(name, setting) for name in survey.NOISY_1981],
        [_table(("ia-1981", *survey.NOISY_1981), setting)],
        _charts(survey.NOISY_1981, setting),
    )


def two_sources() -> tuple[Specification, Crossing]:
    """A letter alone, and a crossing in which a second source of features takes context's place.

    The one word is a letter that no display fits, so it never becomes active and sends nothing.
    """
    specification = Specification(Lexicon.from_counts({"X": 1}))
    font = specification.font
    patterns = font.matrix[[font.index[letter] for letter in _LETTERS]]
    sources = np.flatnonzero(patterns[0] != patterns[1]).reshape(2, -1)

    def shown(*levels: int) -> Display:
        values = specification.display(f"[{''.join(_LETTERS)}]").values.copy()
        for source, level in zip(sources, levels, strict=True):
            values[0, source[: abs(level)]] = patterns[int(level < 0), source[: abs(level)]]
        return Display.from_values(values, font)

    displays = tuple(tuple(shown(other, level) for level in _LEVELS) for other in _LEVELS)
    names = tuple(f"other source {level:+d}" for level in _LEVELS)
    return specification, Crossing(names, _LETTERS, 0, _LEVELS, displays)


def bottom_up_sources(_: Setting) -> Claim:
    """Whether two sets of features fail to add in the 1981 model, and its activations are why."""
    specification, crossing = two_sources()
    first, second = (specification.font.index[letter] for letter in _LETTERS)
    net = ia1981.LETTER_SCALE * np.array(
        [[ia1981.feature_input(specification, d)[0] for d in row] for row in crossing.displays]
    )
    odds = net[..., first] - net[..., second]
    found = {
        "the 1981 model": computed_interaction(specification, crossing, "ia-1981"),
        "a softmax of its net inputs": interaction_of(odds, np.zeros_like(odds)),
        "the posterior": computed_interaction(specification, crossing, REFERENCE),
    }
    original, of_net_inputs, _exact = (each.interaction for each in found.values())
    return Claim(
        "The 1981 model is not additive even without feedback",
        f"{MCCLELLAND}, reporting McClelland (1991)",
        "Feedback was blamed, but the original model fails logistic additivity even when two "
        "sources of bottom-up evidence are combined. The cause is that it takes the softmax of "
        "activations, and not of net inputs.",
        f"We showed one letter, with no word active. The four features that tell {_LETTERS[0]} "
        f"from {_LETTERS[1]} made two sources of two, crossed at {len(_LEVELS)} levels each.",
        [
            at_least("the interaction of the 1981 model", original, DEFAULT_BOUND),
            at_most("the interaction with a softmax of its net inputs", of_net_inputs, EXACT),
        ],
        [
            ClaimTable(
                "The root mean square left after the best additive fit, in log odds.",
                ["response", "interaction"],
                [[name, each.interaction] for name, each in found.items()],
            )
        ],
        [
            replace(
                additivity_chart(crossing, found[name], name),
                caption=f"From {name}. The lines are parallel if the two sources add.",
            )
            for name in list(found)[:2]
        ],
    )
