"""Claims about logistic additivity."""

from collections.abc import Sequence

from miasuite.studies.claims import survey
from miasuite.studies.claims.charts import additivity_chart
from miasuite.studies.claims.claim import (
    MCCLELLAND,
    Chart,
    Claim,
    Table,
    at_most,
)
from miasuite.studies.claims.crossing import DEFAULT_BOUND
from miasuite.studies.claims.setting import (
    EXACT,
    Setting,
)


def _table(names: Sequence[str], setting: Setting) -> Table:
    found = {name: survey.interaction(name, setting) for name in names}
    return Table(
        "The interaction is the root mean square left after the best additive fit, with its 99% "
        f"interval against the bound of {DEFAULT_BOUND}. The p-value asks only whether there "
        "is any. A cell counts only if both letters were drawn often enough.",
        ["network", "cells", "interaction", "from", "to", "against the bound", "p-value"],
        [
            [name, m.cells, m.interaction, e.lower, e.upper, e.outcome, m.p_value]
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
