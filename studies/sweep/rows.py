"""One task of a sweep, and its rows of results: the exact observer's, and the sampler's."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from miasuite.comparison.draws.clamped import network_of
from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.samplers import Sampler, displays_at_once
from miasuite.comparison.settling.course import reachable_target
from miasuite.comparison.settling.cycles import choose_cycles
from miasuite.comparison.settling.law import exact_settling
from miasuite.models.display import UNOBSERVED
from miasuite.models.draws import Draws
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.layers import layers_of
from miasuite.models.exact.word_posterior import marginals_of, posterior_of
from miasuite.models.specification import Specification
from miasuite.network.variants.marginals import Marginals
from miasuite.studies.design.combinations import refuse_exceptions
from miasuite.studies.design.items import UNKNOWN, Item
from miasuite.studies.sweep.sweep import Condition
from miasuite.studies.sweep.tally import (
    ACCURACY,
    NONWORD,
    TARGET,
    Agreement,
    Tally,
    settled,
    tally_posteriors,
    tally_responses,
    total,
)
from miasuite.support.arrays import Bools, Floats, Ints
from miasuite.support.errors import InputError
from miasuite.support.progress import quiet
from miasuite.support.seeds import generator
from miasuite.support.user_code import UserCode

# Where the cycles are given, the exact law is asked whether they sufficed only if it costs less
# than the trials do: some tenths of a second for 26^4 letter strings, and far more above.
_LAW_TRIALS, _LAW_STRINGS = 10_000, 500_000

Results = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Task:
    """Some items of one length under one condition. It can run on any machine.

    `condition` and `specification` include the items' own settings, which they all share. Either
    all the items are in stages or none is. Without a `sampler`, only exact results are given.
    """

    specification: Specification
    condition: Condition
    items: tuple[Item, ...]
    plan: Plan
    sampler: Sampler | None
    lexical_decision: bool = False
    stop: threading.Event | None = None

    def raise_if_stopped(self) -> None:
        if self.stop is not None and self.stop.is_set():
            raise CancelledError

    @property
    def users_code(self) -> dict[str, UserCode]:
        """The user's code that has a part in the rows, by its name in messages."""
        found = {}
        if not (model := self.specification.model).is_standard:
            found[f"the model {model.name}"] = model.code
        if self.sampler and self.sampler.code:
            found[f"the sampler {self.sampler.name}"] = self.sampler.code
        return found


def run_task(task: Task) -> list[Results]:
    """A row of results for each item. It depends on neither the other items nor the machine."""
    with quiet():  # the sweep has one bar, not one an item
        pairs = zip(task.items, _exact_tallies(task), strict=True)
        return [_row(task, item, exact) for item, exact in pairs]


def _row(task: Task, item: Item, exact: Tally | None) -> Results:
    if task.condition.is_random and not task.specification.model.is_standard:
        views = next(_views(item, task.condition, 1, task.plan.seed, 1))
        (seen,) = item.stimulus.viewed(views, task.specification.font)
        refuse_exceptions(task.specification, [*item.stimulus.displays, *seen.displays])
    words, condition, row = task.specification.words, task.condition, Results()
    best = exact.best_word if exact and condition.lexicon else None
    if best is not None:
        row["best_word"] = words[best]
    if exact:
        row |= _measures(task, "exact", item, exact, best, sampled=condition.is_random)
    if task.sampler is None:
        return row
    cycles = item.stimulus.cycles or task.sampler.cycles(condition.cycles)
    if task.sampler.is_network and exact:
        trials, cycles, row["settled"] = _until_settled(task, item, exact, cycles)
    else:
        trials = sampled_tally(task, item, cycles)
    if condition.lexicon:
        row["network_best_word"] = words[trials.best_word]
        best = trials.best_word if best is None else best
    sampled = condition.is_random or not task.sampler.is_deterministic
    row |= _measures(task, "network", item, trials, best, sampled=sampled)
    return row | {"cycles_run": cycles}


def _measures(
    task: Task, side: str, item: Item, tally: Tally, best_word: int | None, *, sampled: bool
) -> Results:
    columns = {
        "probability": best_word,
        "target": None if item.target == UNKNOWN else TARGET,
        "accuracy": ACCURACY if item.is_forced else None,
        "is_word": NONWORD if task.lexical_decision and task.condition.lexicon else None,
    }
    row: Results = {}
    for measure, column in columns.items():
        if column is not None:
            mean = tally.mean(column)
            row[f"{side}_{measure}"] = 1 - mean if measure == "is_word" else mean
            row[f"{side}_{measure}_se"] = tally.error(column) if sampled else 0.0
    return row


def _exact_tallies(task: Task) -> Iterator[Tally | None]:
    """Each item's exact tally: of its posterior, those of its views, or the law after its stages.
    None is for stages with no exact law within reach, or whose every trial would need its own."""
    specification, is_random = task.specification, task.condition.is_random
    # A model that is read for each display takes them one by one, so that it can be stopped.
    is_quick = specification.model.is_standard or (is_random and layers_of(specification))
    size = displays_at_once(specification) if is_quick else 1

    def marginals(item: Item, values: Ints) -> tuple[Floats, Floats]:
        task.raise_if_stopped()
        try:
            return marginals_of(specification, values, in_full=not is_random)[:2]
        except InputError as error:
            raise InputError(f"the item {item.stimulus.text}: {error}") from error

    if not task.items[0].stimulus.is_steady:
        for item in task.items:
            task.raise_if_stopped()
            yield None if is_random else _after_stages(task, item)
    elif is_random:
        for item in task.items:
            stacks = _views(item, task.condition, task.plan.trials, task.plan.seed, size)
            yield total(tally_posteriors(item, *marginals(item, values)) for (values,) in stacks)
    else:
        for first in range(0, len(task.items), size):
            items = task.items[first : first + size]
            found = marginals(items[0], np.stack([item.display.values for item in items]))
            for item, words, letters in zip(items, *found, strict=True):
                yield tally_posteriors(item, words[None], letters[None])


def _after_stages(task: Task, item: Item) -> Tally | None:
    if end := reachable_target(task.specification, item.stimulus):
        return tally_posteriors(item, end.words[None], end.letters[None])
    if task.sampler is None:
        raise InputError(
            f"the exact law of {item.stimulus.text!r} is beyond the limits on work; leave out "
            "--exact-only for the network's result alone, or keep fewer words with --top"
        )
    return None


def sampled_tally(task: Task, item: Item, cycles: int | None, is_pilot: bool = False) -> Tally:
    """The sampler's trials on one item."""
    sampler, condition, specification = task.sampler, task.condition, task.specification
    assert sampler is not None
    purpose = "pilot" if is_pilot else "trials" if sampler.is_network else sampler.name
    key: tuple[Any, ...] = (purpose, item.stimulus.text, item.repeat, *condition.key(cycles))
    plan = replace(task.plan, cycles=cycles or "auto")
    views = (
        partial(_views, item, condition, plan.trials, plan.seed) if condition.is_random else None
    )
    rng = generator(plan.seed, "run", *key)

    def tally(part: Draws | Marginals) -> Tally:
        task.raise_if_stopped()
        return tally_responses(item, part, specification)

    parts = sampler.respond(specification, item.stimulus, plan, rng, views, condition.lexicon)
    return total(map(tally, parts))


def _until_settled(
    task: Task, item: Item, exact: Tally, cycles: int | None
) -> tuple[Tally, int, str]:
    """A network's trials, their cycles, and whether those sufficed. Where the cycles are left
    open, a steady display gets those that `validate` would take."""
    specification, plan = task.specification, task.plan
    assert task.sampler is not None
    if task.condition.is_random:
        pilot = partial(sampled_tally, task, item, is_pilot=True)
        cycles = cycles or _cycles_by_pilots(plan, exact, pilot)
        trials = sampled_tally(task, item, cycles)
        is_layered = layers_of(specification) is not None
        return trials, cycles, settled(exact, trials, plan.tolerance, words_suffice=is_layered)

    posterior = posterior_of(specification, item.display)
    law = cache(partial(exact_settling, posterior))
    strings = len(specification.font.letters) ** specification.length
    asks_law = cycles is None or (plan.trials >= _LAW_TRIALS and strings <= _LAW_STRINGS)
    count = cycles or choose_cycles(network_of(posterior), posterior, law(), plan).cycles

    def exact_kl() -> float | None:
        settling = law() if asks_law and item.stimulus.is_steady else None
        return settling.kl(count) if settling and settling.reaches(count) else None

    trials, is_layered = sampled_tally(task, item, count), isinstance(posterior.law, JointLaw)
    return trials, count, settled(exact, trials, plan.tolerance, exact_kl, words_suffice=is_layered)


def _cycles_by_pilots(plan: Plan, exact: Tally, pilot: Callable[[int], Tally]) -> int:
    """Twice the cycles of the first pilot run that shows no gap. Pilots are never reported."""
    cycles = 1
    while 2 * cycles < plan.max_cycles:
        if not Agreement.of(exact, pilot(cycles)).shows_a_gap(plan.tolerance):
            break
        cycles *= 2
    return min(2 * cycles, plan.max_cycles)


def _views(
    item: Item, condition: Condition, trials: int, seed: int, batch: int
) -> Iterator[list[Ints]]:
    """What each trial sees: a stack (trial, position, feature) a stage, `batch` trials at a time.

    An observed feature is hidden with probability `hide`, and otherwise reversed with probability
    `flip`. Stages of equal rates lose the same features. The stream depends on the item alone, so
    the exact result and every network see the same views, and conditions differ by their settings
    and not by their luck.
    """
    rng = generator(seed, "run", "views", item.stimulus.text, item.repeat)
    shape = (len(item.stimulus.displays), item.display.length)
    hides, flips = (np.broadcast_to(r, shape)[..., None] for r in (condition.hide, condition.flip))
    for first in range(0, trials, batch):
        luck = rng.random((min(batch, trials - first), 2, *item.display.values.shape))
        yield [
            _seen(display.values, luck[:, 0] < hide, luck[:, 1] < flip)
            for display, hide, flip in zip(item.stimulus.displays, hides, flips, strict=True)
        ]


def _seen(values: Ints, hidden: Bools, reversed_: Bools) -> Ints:
    shown = np.where(reversed_, 1 - values, values)
    return np.where(hidden | (values == UNOBSERVED), UNOBSERVED, shown).astype(np.int8)
