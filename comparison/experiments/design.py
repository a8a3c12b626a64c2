"""An experiment: every item under every condition, cut into cells."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from miasuite.comparison.draws.plan import Plan
from miasuite.comparison.draws.staged import FAMILY_1981
from miasuite.comparison.experiments.by_item import in_context
from miasuite.comparison.experiments.cell import Cell
from miasuite.comparison.experiments.checkpoint import Block, Finished
from miasuite.comparison.experiments.items import Item, Items
from miasuite.comparison.experiments.networks import Observer
from miasuite.comparison.experiments.pace import MODEL_SECONDS, row_seconds
from miasuite.comparison.experiments.refusals import (
    refuse_costly_views,
    refuse_for_model,
    refuse_misfit,
)
from miasuite.comparison.experiments.sweep import Condition, Sweep
from miasuite.models.lexicon import Lexicon
from miasuite.models.priors import Prior
from miasuite.models.reading.word_list import NoWords
from miasuite.models.specification import Specification
from miasuite.models.world import World
from miasuite.support.arrays import Floats
from miasuite.support.errors import InputError
from miasuite.support.output import provenance
from miasuite.support.progress import notice

MAX_RESULT_ROWS = 1_000_000
# A cell is what an interruption can cost, and what one file of the checkpoint holds.
_CELL_SECONDS, _CELL_ITEMS = 2.0, 1_000
# Rounding could put chance itself just below chance, where the compiled engine does not run.
_JUST_ABOVE = 1 + 1e-12
_WEAKER_MASK = (
    "Features are hidden or reversed in every stage, which weakens a mask too. To spare it, give a "
    "rate for each stage, such as 0.6 / 0, in a column that --by-item names."
)
_NOT_RULED_OUT = (
    "The 1981 model cannot rule out a word. One that the prior or context excludes only rests "
    "lower, and can still be its answer."
)


@dataclass(frozen=True, eq=False)
class Design:
    world: World
    items: Items
    sweep: Sweep
    plan: Plan
    exact_only: bool
    lexical_decision: bool = False

    def __post_init__(self) -> None:
        rows = len(self.items.items) * len(self.sweep.conditions)
        if rows > MAX_RESULT_ROWS:
            raise InputError(
                f"items × conditions is {rows:,} rows, and the limit is {MAX_RESULT_ROWS:,}; "
                "split the items or the sweep"
            )
        if (user := self.world.model) is not None:
            self._check_for_model(user.name)
        for numbers in self._kinds:
            self._check(numbers)
        for caveat in self._caveats():
            notice(caveat)

    def _caveats(self) -> list[str]:
        """Where a setting does less, or more, than one would think."""
        found = set()
        for number, *_ in self._kinds:
            item = self._item(number)
            for each in self._conditions(item):
                rates = (each.hide, each.flip)
                if len(item.displays) > 1 and any(np.ndim(r) < 2 and np.any(r) for r in rates):
                    found.add(_WEAKER_MASK)
                if each.network in FAMILY_1981 and each.lexicon:
                    model = self._models[each.prior, item.display.length]
                    if np.isneginf(_with_context(model, each).log_prior).any():
                        found.add(_NOT_RULED_OUT)
        return sorted(found)

    def _check(self, numbers: list[int]) -> None:
        """Items of one kind, under every condition."""
        item = self._item(numbers[0])
        unprobed = [number for number in numbers if self._item(number).target is None]
        if unprobed and dict(item.settings).get("lexicon") is False:
            with self.items.naming(unprobed[0]):
                raise InputError("without the lexicon there is no word to report; give a target")
        by_prior = {}
        with self.items.naming(numbers[0]):
            for each in self._conditions(item):
                refuse_misfit(item.stages, each, self._observer(each), self.lexical_decision)
                by_prior[each.prior] = each
        for prior, condition in by_prior.items():
            model = self._models[prior, item.display.length]
            with self.items.naming(numbers[0]):
                _with_context(model, condition)

    def _check_for_model(self, name: str) -> None:
        viewed = 0
        for numbers in self._kinds:
            item = self._item(numbers[0])
            with self.items.naming(numbers[0]):
                for condition in self._conditions(item):
                    refuse_for_model(name, item.stages, condition, self._observer(condition))
                    viewed += len(numbers) * condition.is_random
        refuse_costly_views(name, viewed, self.plan.trials)

    @cached_property
    def _user_model(self) -> dict[str, Any]:
        """Its record. The text of a function does not show its data, and a built model has no text,
        so what it makes of the first item is recorded too. A bad model thus fails before the work.
        """
        if (user := self.world.model) is None:
            return {}
        from miasuite.models.exact.model_reference import reference_for
        from miasuite.models.exact.word_model import try_model

        for block in ((len(self.sweep.conditions), (len(self.items.items),)), (1, (1,))):
            model, display = self.cell(block, 1).specification, self._item(block[1][0]).display
            try_model(model, display)
        for name, each in self.sweep.networks.items():
            if each.source is None and not each.is_mia:
                user.notice(f"{name} is built for the standard model, not for {user.name}.")
        found = reference_for(model, display)
        numbers = np.concatenate([found.words, found.letters.ravel(), [found.log_evidence]])
        digest = hashlib.sha256((numbers.round(7) + 0.0).tobytes()).hexdigest()[:16]
        return {**user.describe(), "model_digest_of_posterior": digest}

    @property
    def has_users_code(self) -> bool:
        return bool(self.world.model) or any(each.is_users for each in self.sweep.networks.values())

    @cached_property
    def _kinds(self) -> list[list[int]]:
        """The numbers of the items that can share a cell."""
        numbers: dict[Any, list[int]] = {}
        for number, item in enumerate(self.items.items, 1):
            kind = (item.display.length, item.settings, item.stages is None)
            numbers.setdefault(kind, []).append(number)
        return list(numbers.values())

    def _item(self, number: int) -> Item:
        return self.items.items[number - 1]

    def _conditions(self, item: Item) -> Iterator[Condition]:
        return (each.with_settings(dict(item.settings)) for each in self.sweep.conditions)

    def _condition(self, block: Block) -> Condition:
        settings = dict(self._item(block[1][0]).settings)
        return self.sweep.conditions[block[0] - 1].with_settings(settings)

    def _observer(self, condition: Condition) -> Observer | None:
        return None if self.exact_only else self.sweep.networks.get(condition.network, Observer())

    @cached_property
    def _models(self) -> dict[tuple[str, int], Specification]:
        """By prior and length. They hold numbers alone, so workers need no files."""
        models, priors = {}, self.sweep.priors | self.items.priors
        for number, *_ in self._kinds:
            item = self._item(number)
            length, own = item.display.length, dict(item.settings).get("prior")
            for name in self.sweep.priors if own is None else [own]:
                if (name, length) not in models:
                    lexicon = self._lexicon(number)
                    fixed = _fixed(name, priors[name].log_weights(lexicon))
                    models[name, length] = Specification(
                        lexicon, fixed, self.world.loaded_font, model=self.world.model
                    )
        return models

    def _lexicon(self, number: int) -> Lexicon:
        length = self._item(number).display.length
        try:
            return self.world.lexicon_at(length)
        except NoWords as error:
            hint = ". Write a single letter among blanks, as in ___K" if length == 1 else ""
            with self.items.naming(number):
                raise InputError(f"{error}{hint}") from None

    def provenance(self, kind: str) -> dict[str, Any]:
        """A setting that is not in use has no key, so older checkpoints still compare equal."""
        described = [model.describe() for model in self._models.values()]
        priors = "".join(each["prior_digest"] for each in described)
        networks = self.sweep.networks
        optional = {
            "network": list(networks),
            "sampler_digests": {
                name: each.digest for name, each in networks.items() if each.digest
            },
            "by_item": self.items.by_item,
            "lexical_decision": self.lexical_decision,
        }
        return provenance(
            kind,
            self.plan.seed,
            items=self.items.name,
            items_digest=self.items.digest,
            lexicon=described[0]["lexicon"],
            lexicon_digests={each["length"]: each["lexicon_digest"] for each in described},
            font=described[0]["font"],
            font_digest=described[0]["font_digest"],
            **self.sweep.levels,
            prior_digest=hashlib.sha256(priors.encode()).hexdigest()[:16],
            exact_only=self.exact_only,
            trials=self.plan.trials,
            max_cycles=self.plan.max_cycles,
            tolerance=self.plan.tolerance,
            engine=self.plan.engine,
            **{name: value for name, value in optional.items() if value},
            **self._user_model,
        )

    def viewing(self) -> list[str]:
        """What was done to features at random, in any row: `hidden`, `reversed` or neither."""
        met = [each for n, *_ in self._kinds for each in self._conditions(self._item(n))]
        done = {
            "hidden": any(np.any(each.hide) for each in met),
            "reversed": any(np.any(np.less(each.hide, 1) * each.flip) for each in met),
        }
        return [name for name, is_done in done.items() if is_done]

    def trials(self) -> Any:
        """For each row of the table. It is 0 where nothing is drawn."""
        counts = np.zeros((len(self.sweep.conditions), len(self.items.items)), dtype=np.int64)
        for numbers in self._kinds:
            for row, condition in zip(
                counts, self._conditions(self._item(numbers[0])), strict=True
            ):
                observer = self._observer(condition)
                if condition.is_random or (observer and not observer.is_deterministic):
                    row[np.subtract(numbers, 1)] = self.plan.trials
        return counts.ravel()

    def blocks(self, finished: Finished) -> Iterator[Block]:
        """What is left to do."""
        for index in range(1, len(self.sweep.conditions) + 1):
            for numbers in self._kinds:
                fitting = _CELL_SECONDS / self._row_seconds((index, (numbers[0],)))
                size = max(1, min(_CELL_ITEMS, int(fitting)))
                left = [number for number in numbers if (index, number) not in finished]
                for first in range(0, len(left), size):
                    yield index, tuple(left[first : first + size])

    def seconds(self, block: Block) -> float:
        has_own_model = self._condition(block).context is not None
        return MODEL_SECONDS * has_own_model + len(block[1]) * self._row_seconds(block)

    def _row_seconds(self, block: Block) -> float:
        condition, item = self._condition(block), self._item(block[1][0])
        observer, has_model = self._observer(condition), self.world.model is not None
        return row_seconds(item, condition, self.plan, observer, has_model)

    def cell(self, block: Block, threads: int) -> Cell:
        condition, items = self._condition(block), tuple(map(self._item, block[1]))
        model = _with_context(self._models[condition.prior, items[0].display.length], condition)
        parameters = dict(condition.parameters)
        if not condition.lexicon:  # a word then says nothing about its letters
            parameters["letter_reliability"] = _JUST_ABOVE / len(model.font.letters)
        return Cell(
            replace(model, **parameters),
            condition,
            items,
            replace(self.plan, threads=threads),
            self._observer(condition),
            self.lexical_decision,
        )


def _with_context(model: Specification, condition: Condition) -> Specification:
    if condition.context is None:
        return model
    weights = in_context(model.log_prior, condition.context, model.lexicon)
    return replace(model, prior=_fixed(model.prior.name, weights))


def _fixed(name: str, log_weights: Floats) -> Prior:
    return Prior(name, partial(_given, log_weights))


def _given(log_weights: Floats, _: Lexicon) -> Floats:
    return log_weights
