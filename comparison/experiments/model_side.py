"""An item under a user's model, which is built and read anew for each display or view."""

from collections.abc import Callable, Iterator

import numpy as np

from miasuite.comparison.draws.running import network_of, run_network
from miasuite.comparison.experiments.agreement import settled
from miasuite.comparison.experiments.cell import Cell
from miasuite.comparison.experiments.items import Item
from miasuite.comparison.experiments.mia_side import (
    Run,
    affordable_law,
    cycles_by_pilots,
    kl_by_law,
    stream,
)
from miasuite.comparison.experiments.tally import Tally, tally_draws, tally_posteriors, total
from miasuite.comparison.experiments.viewing import displays_seen
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.model_reference import AnyReference, reference_for
from miasuite.support.errors import InputError

# Cycles run between two looks at the stop signal, and trials held at once.
_CYCLES, _TRIALS = 500_000, 50_000


def model_tallies(cell: Cell, item: Item, go_on: Callable[[], None]) -> tuple[Tally, Run | None]:
    """The exact result and, if MIA is to be run, the trials and cycles of the model's network."""
    model, plan, cycles = cell.specification, cell.plan, cell.condition.cycles
    has_mia = cell.observer is not None and cell.observer.is_mia

    def read(display: Display) -> tuple[AnyReference, Tally]:
        go_on()
        try:
            reference = reference_for(model, display)
        except InputError as error:
            raise InputError(f"the item {item.text}: {error}") from error
        return reference, tally_posteriors(item, reference.words[None], reference.letters[None])

    def trials(
        reference: AnyReference, count: int, cycles: int, rng: np.random.Generator
    ) -> Iterator[Tally]:
        batch = max(1, min(_CYCLES // cycles, _TRIALS))
        for first in range(0, count, batch):
            go_on()
            size = min(batch, count - first)
            draws = run_network(network_of(reference), reference, plan, size, cycles, rng)
            yield tally_draws(item, Draws.of(draws), model)

    if not cell.condition.is_random:
        reference, exact = read(item.display)

        def run(cycles: int, purpose: str = "pilot") -> Tally:
            return total(
                trials(reference, plan.trials, cycles, stream(cell, item, cycles, purpose))
            )

        if not has_mia:
            return exact, None
        count = cycles_by_pilots(plan, exact, run) if isinstance(cycles, str) else cycles
        drawn = run(count, "trials")
        answer = settled(
            exact,
            drawn,
            plan.tolerance,
            lambda: kl_by_law(affordable_law(cell, item, lambda: reference), count),
            words_suffice=isinstance(reference.law, JointLaw),
        )
        return exact, Run(drawn, count, answer)

    # A view's tables are too large to keep, so its one trial is run while they are at hand.
    seen = map(read, displays_seen(item, cell.condition, plan.trials, plan.seed, model.font))
    if not has_mia:
        return total(exact for _, exact in seen), None
    assert isinstance(cycles, int)
    rng = stream(cell, item, cycles, "trials")
    pairs = [(exact, total(trials(reference, 1, cycles, rng))) for reference, exact in seen]
    exact, drawn = map(total, zip(*pairs, strict=True))
    return exact, Run(drawn, cycles, settled(exact, drawn, plan.tolerance, words_suffice=False))
