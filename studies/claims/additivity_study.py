"""What `additivity` finds for one network, sampled or computed, and how it is told."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.samplers import Sampler
from miasuite.comparison.settling.law import exact_settling
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.specification import Specification
from miasuite.models.stimulus import Stimulus
from miasuite.studies.claims.additivity import (
    BEYOND,
    WITHIN,
    Equivalence,
    Interaction,
    sampled_interaction,
)
from miasuite.studies.claims.claim import Chart, Series
from miasuite.studies.claims.crossing import Crossing
from miasuite.support.errors import InputError
from miasuite.support.output import Headed, jsonable
from miasuite.support.presenting import Plotted
from miasuite.support.seeds import generator


@dataclass(frozen=True)
class Additivity(Headed, Plotted):
    """Whether a network adds stimulus and context in the log odds of two letters.

    `log_odds[context][level]` is log p(first letter) / p(second) at `position`, counted from 1.
    It is None where a letter was drawn too seldom. `interaction` is the root mean square left
    after the best additive fit, and `monte_carlo_error` what sampling alone would leave.
    `additive` says that no interaction was detected, and is None when too little was measured.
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
    _charts: dict[str, Chart] = field(repr=False, compare=False)

    @property
    def verdict(self) -> str:
        """The outcome in words. `nearly additive` is a detected interaction within the bound."""
        within = "additive" if self.additive else "nearly additive"
        return {WITHIN: within, BEYOND: "not additive"}.get(self.equivalence.outcome, "undecided")

    def to_frame(self) -> Any:
        """One row for each context and level."""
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


def additivity_of(
    name: str, crossing: Crossing, measured: Interaction, cycles: int | None, record: dict[str, Any]
) -> Additivity:
    return Additivity(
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
        {"log odds": additivity_chart(crossing, measured, name)},
    )


def additivity_chart(crossing: Crossing, measured: Interaction, network: str) -> Chart:
    first, second = crossing.letters
    sampled = measured.p_value is not None
    rows = zip(crossing.contexts, measured.log_odds, measured.standard_error, strict=True)
    return Chart(
        f"{network}: the lines are parallel if stimulus and context add."
        + (" Bars span two standard errors each way." if sampled else ""),
        f"features that favour {first} (+) or {second} (−)",
        f"log p({first}) / p({second})",
        [
            Series(context, crossing.levels, odds, "joined", 2 * error if sampled else None)
            for context, odds, error in rows
        ],
        title=network,
    )


def cycles_for_crossing(
    specification: Specification, crossing: Crossing, trials: int, max_cycles: int
) -> int:
    """Cycles after which so many trials cannot tell MIA from the posterior on any of the displays.

    A KL of 0.05 / trials moves a chi-square statistic by 0.1 at most.
    """
    needed = 1
    for display in (display for row in crossing.displays for display in row):
        settling = exact_settling(posterior_of(specification, display))
        if settling is None:
            raise InputError("this model is too large to work out when it settles: give --cycles N")
        cycles = settling.first_cycle_below(0.05 / trials, max_cycles)
        if cycles is None:
            raise InputError(
                f"the network has not settled on {display.text} by cycle {max_cycles:,}: raise "
                "--max-cycles, or give --cycles N to measure it unsettled"
            )
        needed = max(needed, cycles)
    return needed


def sampled_network(
    specification: Specification, crossing: Crossing, sampler: Sampler, plan: Plan, bound: float
) -> tuple[Interaction, int | None]:
    """The interaction, and the cycles that were run where that is known."""
    cycles = sampler.cycles(plan.cycles)
    if cycles is None and plan.fixed_cycles:
        raise InputError("this sampler has no keyword `cycles`: leave out --cycles")
    if cycles is None and sampler.is_network:
        cycles = cycles_for_crossing(specification, crossing, plan.trials, plan.max_cycles)
    timed = replace(plan, cycles=cycles or "auto")

    def draw(display: Display) -> Draws:
        rng = generator(plan.seed, "additivity", display.text)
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
    missing = measured.log_odds.size - measured.conditions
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
