"""A cell's rows of results: the exact observer's, and the network's beside them."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from miasuite.comparison.experiments.cell import Cell
from miasuite.comparison.experiments.exact_side import exact_tallies
from miasuite.comparison.experiments.items import Item
from miasuite.comparison.experiments.mia_side import Run, mia_tally
from miasuite.comparison.experiments.model_side import model_tallies
from miasuite.comparison.experiments.other_side import other_tally
from miasuite.comparison.experiments.tally import ACCURACY, NONWORD, TARGET, Tally
from miasuite.support.progress import quiet

Row = dict[str, Any]


def run_cell(cell: Cell, stop: threading.Event | None = None) -> list[Row]:
    """A row of results for each item. It depends on neither the other items nor the machine."""

    def go_on() -> None:
        if stop is not None and stop.is_set():
            raise CancelledError

    with quiet():  # the sweep has one bar, not one an item
        if cell.specification.model is not None:
            return [
                _row(cell, item, *model_tallies(cell, item, go_on), go_on) for item in cell.items
            ]
        pairs = zip(cell.items, exact_tallies(cell, go_on), strict=True)
        return [_row(cell, item, exact, None, go_on) for item, exact in pairs]


def _row(
    cell: Cell,
    item: Item,
    exact: Tally | None,
    mia: Run | None,
    go_on: Callable[[], None],
) -> Row:
    """`mia` holds that network's trials, if they have been run already."""
    words, row = cell.specification.words, Row()
    best = exact.best_word if exact and cell.condition.lexicon else None
    if best is not None:
        row["best_word"] = words[best]
    if exact:
        row |= _measures(cell, "exact", item, exact, best, sampled=cell.condition.is_random)
    if cell.observer is None:
        return row
    cycles: int | None
    if cell.observer.is_mia:
        network, cycles, settled = mia or mia_tally(cell, item, exact, go_on)
        if settled:
            row["settled"] = settled
    else:
        network, cycles = other_tally(cell, item, go_on)
    if cell.condition.lexicon:
        row["network_best_word"] = words[network.best_word]
        best = network.best_word if best is None else best
    sampled = cell.condition.is_random or not cell.observer.is_deterministic
    row |= _measures(cell, "network", item, network, best, sampled=sampled)
    return row | {"cycles_run": cycles}


def _measures(
    cell: Cell, side: str, item: Item, tally: Tally, best_word: int | None, *, sampled: bool
) -> Row:
    columns = {
        "probability": best_word,
        "target": None if item.target is None else TARGET,
        "accuracy": None if item.foil is None else ACCURACY,
        "is_word": NONWORD if cell.lexical_decision and cell.condition.lexicon else None,
    }
    row: Row = {}
    for measure, column in columns.items():
        if column is not None:
            mean = tally.mean(column)
            row[f"{side}_{measure}"] = 1 - mean if measure == "is_word" else mean
            row[f"{side}_{measure}_se"] = tally.error(column) if sampled else 0.0
    return row
