"""What `additivity` finds for one network, sampled or computed, and how it is told."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.samplers import Sampler
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.studies.claims.additivity import (
    Interaction,
    cycles_for_crossing,
    sampled_interaction,
)
from miasuite.studies.claims.claim import Chart
from miasuite.studies.claims.crossing import Crossing
from miasuite.studies.claims.equivalence import BEYOND, WITHIN, Equivalence
from miasuite.support.errors import InputError
from miasuite.support.output import Headed, jsonable
from miasuite.support.presenting import Plotted
from miasuite.support.seeds import generator


@dataclass(frozen=True)
class Additivity(Headed, Plotted):
    """`log_odds[context][level]` is log p(first letter) / p(second) at `position`, counted from 1.

    It is None where a letter was drawn too seldom. `interaction` is the root mean square left
    after the best additive fit, and `monte_carlo_error` what sampling alone would leave.
    `additive` says that no interaction was detected, and is None when too few cells were measured.
    `equivalence` says whether it is shown to be within a bound, and `verdict` puts that in words.
    """

    network: str
    additive: bool | None
    interaction: float | None
    monte_carlo_error: float | None
    p_value: float | None
    cycles: int | None
    letters: tuple[str, str]
    position: int
    contexts: tuple[str, ...]
    levels: tuple[int, ...]
    log_odds: list[list[float | None]] = field(repr=False)
    standard_error: list[list[float | None]] = field(repr=False)
    explanation: str = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)
    equivalence: Equivalence
    _charts: dict[str, Chart] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(
        cls,
        name: str,
        crossing: Crossing,
        measured: Interaction,
        cycles: int | None,
        record: dict[str, Any],
    ) -> "Additivity":
        return cls(
            name,
            measured.additive,
            measured.interaction,
            measured.monte_carlo_error,
            measured.p_value,
            cycles,
            crossing.letters,
            crossing.position + 1,
            crossing.contexts,
            crossing.levels,
            jsonable(measured.log_odds),
            jsonable(measured.standard_error),
            _explanation(measured),
            record,
            measured.equivalence,
        )

    @property
    def verdict(self) -> str:
        """`nearly additive` is an interaction that was detected, and is within the bound."""
        within = "additive" if self.additive else "nearly additive"
        return {WITHIN: within, BEYOND: "not additive"}.get(self.equivalence.outcome, "undecided")

    def to_frame(self) -> Any:
        """One row a cell."""
        rows = [
            (context, level, self.log_odds[c][s], self.standard_error[c][s])
            for c, context in enumerate(self.contexts)
            for s, level in enumerate(self.levels)
        ]
        return pd.DataFrame(rows, columns=["context", "level", "log_odds", "standard_error"])

    def table(self) -> tuple[list[str], list[list[Any]]]:
        """A header and rows, for printing."""
        rows = [
            [context, *odds] for context, odds in zip(self.contexts, self.log_odds, strict=True)
        ]
        return ["context", *(f"{level:+d}" if level else "0" for level in self.levels)], rows


def sampled_network(
    specification: Specification, crossing: Crossing, sampler: Sampler, plan: Plan, bound: float
) -> tuple[Interaction, int | None]:
    """The interaction, and the cycles that were run where that is known."""
    cycles = sampler.cycles(plan.cycles)
    if cycles is None and plan.fixed_cycles:
        raise InputError("this sampler has no keyword `cycles`: leave out --cycles")
    if cycles is None and sampler.is_network:
        cycles = cycles_for_crossing(specification, crossing, plan.trials, plan.max_cycles)

    def draw(display: Display) -> Draws:
        rng, timed = (
            generator(plan.seed, "additivity", display.text),
            replace(plan, cycles=cycles or "auto"),
        )
        return sampler.draws(specification, Stimulus.of(display), timed, rng)

    return sampled_interaction(specification, crossing, draw, bound), cycles


def _explanation(measured: Interaction) -> str:
    text = "Too few cells could be measured to tell."
    if measured.interaction is not None:
        text = f"The interaction is {measured.interaction:.3g} in log odds"
        if measured.p_value is not None:
            chance = f"{measured.monte_carlo_error:.3g} (p = {measured.p_value:.2g})"
            text += f", where chance alone would leave about {chance}"
        text += f". {_against_the_bound(measured)}"
    missing = measured.log_odds.size - measured.cells
    if missing:
        text += (
            f" In {missing} of {measured.log_odds.size} cells one letter was drawn too seldom to "
            "count; more --trials, or milder contexts, would fill them."
        )
    if measured.equivalence.unexplained:
        text += (
            f" The additive fit does not account for {measured.equivalence.unexplained} of those, "
            "so a large interaction may hide there."
        )
    return text


def _against_the_bound(measured: Interaction) -> str:
    found = measured.equivalence
    assert found.upper is not None
    bound, span = f"the bound of {found.bound:g}", "That is"
    if measured.p_value is not None:
        span = f"Its 99% interval, {found.lower:.3g} to {found.upper:.3g}, is"
    if found.outcome == BEYOND:
        return f"{span} beyond {bound}."
    if found.upper <= found.bound:
        return f"{span} within {bound}."
    return f"{span} on both sides of {bound}: more --trials may decide."
