"""The whole of `priors`: every display under every prior, and what each prior expects."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import pandas as pd

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.samplers import MIA, Sampler
from miasuite.models.display import Display
from miasuite.models.exact.word_model import check_model
from miasuite.models.model import Model
from miasuite.models.priors import Prior
from miasuite.studies.design.world import World
from miasuite.studies.priors import predictive
from miasuite.studies.priors.contrasts import Contrast, Outcome, compare_priors
from miasuite.studies.priors.predictive import AccuracyLoss, Predictive
from miasuite.support.errors import InputError
from miasuite.support.output import Headed, jsonable, provenance
from miasuite.support.presenting import Plotted
from miasuite.support.progress import steps
from miasuite.support.tables.table import listing

_SHOWN = 10


@dataclass(frozen=True)
class PriorStudy(Headed, Plotted):
    """Displays under several priors or models. `conclusion` says how far the posterior moves.

    `results` has one entry for each display and prior, and `displays` one for each display.
    """

    priors: list[str]
    conclusion: str = field(repr=False)
    results: list[Outcome] = field(repr=False)
    displays: list[Contrast] = field(repr=False)
    prior_predictive: list[Predictive] = field(repr=False)
    accuracy: list[AccuracyLoss] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)

    @property
    def compares(self) -> str:
        """`prior`, or `model` where several models stand side by side."""
        return _compares(self.results)

    def to_frame(self) -> Any:
        """One row for each display and prior."""
        rows = [dict(vars(outcome)) for outcome in self.results]
        for row in rows:
            del row["explanation"]
            row.update({f"kl_{name}": value for name, value in jsonable(row.pop("kl")).items()})
        return pd.DataFrame(rows).astype({"cycles": "Int64", "cycles_needed": "Int64"})


def study_priors(
    world: World,
    chosen: Sequence[Prior],
    models: Sequence[Model],
    shown: Sequence[Display],
    hide: float,
    plan: Plan,
    sampler: Sampler,
) -> PriorStudy:
    """Every prior under every model."""
    named: dict[str, dict[str, Any]] = {}
    for model, prior in product(models, chosen):
        parts = [model.name] * (len(models) > 1)
        name = ", ".join(parts + [prior.name] * (len(chosen) > 1 or not parts))
        if name in named:
            raise InputError(f"the model {name} is given twice; a mapping gives each its own name")
        named[name] = {"prior": prior, "model": model}
    by_length = {
        length: {name: replace(world.specification(length), **each) for name, each in named.items()}
        for length in sorted({display.length for display in shown})
    }
    for display in shown:
        for each in by_length[display.length].values():
            check_model(each, display)

    results, contrasts = [], []
    with steps("Displays", len(shown)) as done:
        for display in shown:
            outcomes, contrast = compare_priors(by_length[display.length], display, plan, sampler)
            results += outcomes
            contrasts.append(contrast)
            done()
    judged = [each for group in by_length.values() for each in group.values()]
    # The experiments are simulated from the standard model, so they say nothing of another.
    simulated = list(by_length.values()) * all(each.is_standard for each in models)
    return PriorStudy(
        list(named),
        _conclude(results, contrasts, _compares(results)),
        results,
        contrasts,
        [predictive.prior_predictive(each, plan.seed) for g in simulated for each in g.values()],
        [row for group in simulated for row in predictive.accuracy_losses(group, hide, plan.seed)],
        provenance(
            "priors",
            plan.seed,
            **plan.describe(),
            hide=hide,
            **({} if sampler.name == MIA else {"sampler": sampler.name}),
            accuracy_displays=predictive.ACCURACY_DISPLAYS,
            models=[each.describe() for each in judged],
        ),
    )


def _compares(results: Sequence[Outcome]) -> str:
    return "model" if len({outcome.model for outcome in results}) > 1 else "prior"


def _conclude(results: Sequence[Outcome], contrasts: Sequence[Contrast], compares: str) -> str:
    """Sentences that start with how far the posterior moves: a word can collapse, yet lead."""
    pairs = [(contrast, pair) for contrast in contrasts for pair in contrast.pairs]
    if not pairs:
        return f"Only one {compares} was given, so nothing is compared."
    contrast, pair = max(pairs, key=lambda each: round(each[1].total_variation, 12))
    sides = [
        r
        for r in results
        if r.display == contrast.display and r.prior in (pair.prior, pair.against)
    ]
    flipped = [each.display for each in contrasts if any(pair.flips for pair in each.pairs)]
    sentences = [
        f"The {compares} moves up to {pair.total_variation:.1%} of the posterior over words.",
        f"That is on {contrast.display}, where {', and '.join(map(_likeliest, sides))}.",
    ]
    if flipped:
        share = f"{len(flipped):,} of the {len(contrasts):,} displays: " * (len(contrasts) > 1)
        sentences.append(f"It changes the likeliest word on {share}{listing(flipped, _SHOWN)}.")
    reasons = dict.fromkeys(each.not_normalised for each in results if each.not_normalised)
    sentences += [f"No Bayes factor is given where {reason}." for reason in reasons]
    return " ".join(sentences)


def _likeliest(outcome: Outcome) -> str:
    word = f"{outcome.ties + 1:,} words tie" if outcome.ties else f"{outcome.best_word} leads"
    return f"{word} at {outcome.best_probability:.2g} under {outcome.prior}"
