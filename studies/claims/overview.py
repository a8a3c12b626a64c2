"""The one table of all the word networks."""

from typing import Any

import numpy as np

from miasuite.network.variants.catalogue import METHODS
from miasuite.studies.claims import survey
from miasuite.studies.claims.claim import (
    MCCLELLAND,
    Chart,
    Claim,
    Series,
    Table,
    at_least,
    at_most,
)
from miasuite.studies.claims.crossing import DEFAULT_BOUND
from miasuite.studies.claims.setting import (
    DISTORTION,
    EXACT,
    Setting,
    english,
)
from miasuite.support.progress import progress

_VERDICTS = ("mismatch", "inconclusive", "match")


def _row(name: str, setting: Setting) -> list[Any]:
    found, measured = survey.distances(name, setting), survey.interaction(name, setting)
    cycles = max(d.cycles or 0 for d in found) or None
    return [
        name,
        "marginals" if name in METHODS else "chains" if name == survey.BOLTZMANN else "draws",
        float(np.max([d.marginals for d in found])),
        max(d.kl for d in found),
        min((d.verdict for d in found), key=_VERDICTS.index),
        measured.interaction,
        measured.monte_carlo_error,
        measured.equivalence.outcome,
        survey.cost(name, cycles),
    ]


def all_networks(setting: Setting) -> Claim:
    rows = []
    with progress("Networks", len(survey.NETWORKS)) as advance:
        for name in survey.NETWORKS:
            rows.append(_row(name, setting))
            advance(1)
    gaps = {row[0]: row[2] for row in rows}
    summary = Table(
        f"Distances are from the PyMC posterior, at their worst over {', '.join(survey.DISPLAYS)}. "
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
    by_display = {name: survey.distances(name, setting) for name in survey.NETWORKS}
    details = Table(
        "The verdict on the joint state for each display, with the cycles run.",
        ["network", *survey.DISPLAYS],
        [
            [name, *(d.verdict + (f" ({d.cycles:,})" if d.cycles else "") for d in found)]
            for name, found in by_display.items()
        ],
    )
    bars = [
        Series(
            text, survey.NETWORKS, np.array([found[i].marginals for found in by_display.values()])
        )
        for i, text in enumerate(survey.DISPLAYS)
    ]
    return Claim(
        "Some interactive networks are Bayesian, and some are not",
        f"{MCCLELLAND}, summary",
        "Feedback need not distort inference. Two procedures give the exact marginals, one of them "
        "interactive, and the MIA network samples the joint posterior. The 1981 model does "
        "neither, and nor does a network that hears its own message again.",
        f"We ran each network on {len(english().words):,} four-letter words, for "
        f"{setting.trials:,} draws a display (a tenth of that for the noisy 1981 models). MIA ran "
        f"until its exact law had settled, and its variants up to {survey.SLACK} times as long. "
        "The summary is the table at the top of this page.",
        [
            at_most(
                "the exact procedures' marginal gap",
                np.max([gaps["unidirectional"], gaps["pearl"]]),
                EXACT,
            ),
            survey.matches(survey.MIA, setting),
            at_least("the marginal gap of double counting", gaps["double-counting"], DISTORTION),
            at_least("the marginal gap of the 1981 model", gaps["ia-1981"], DISTORTION),
        ],
        [summary, details],
        [
            Chart(
                "How far each network's worst pool is from the posterior.",
                "",
                "total variation",
                bars,
                bars=True,
            )
        ],
    )
