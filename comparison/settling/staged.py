"""The exact law of the network's state when the display changes during the trial.

A cycle's word is chosen from the letters of the cycle before. So with P_s the cycle of stage s,
the word's law obeys q_{t+1} = P_{s(t)} q_t, and the letters of cycle t are drawn given its word
and the features of stage s(t).
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from miasuite.comparison.judge.divergence import kl_divergence, total_variation
from miasuite.comparison.settling.curve import Settlement
from miasuite.comparison.settling.krylov import ERROR, Powers
from miasuite.comparison.settling.law import _MAX_BASIS_ENTRIES, _MAX_PASSES, MAX_LOSS
from miasuite.comparison.settling.passes import cycle_of
from miasuite.models.exact.law import JointLaw
from miasuite.models.exact.reference import Reference, exact_reference
from miasuite.models.specification import Specification
from miasuite.models.stages import Stages
from miasuite.support.arrays import Floats, log
from miasuite.support.errors import InputError
from miasuite.support.progress import progress
from miasuite.support.threads import one_thread


@dataclass(frozen=True, eq=False)
class StagedLaw:
    """`references` holds each stage's posterior, and `powers` its word's law, cycle by cycle."""

    stages: Stages
    references: tuple[Reference, ...]
    powers: tuple[Powers, ...]

    def law(self, cycle: int | None = None) -> JointLaw:
        """The law of the joint state after that cycle of the trial, or after the last."""
        cycle = self.stages.cycles if cycle is None else cycle
        posterior = self.reference(cycle).law
        # Rounding leaves specks on words that cannot be reached.
        mass = np.where(posterior.log_word > -np.inf, np.maximum(self._mass(cycle), 0.0), 0.0)
        return replace(posterior, log_word=log(mass / mass.sum()))

    def reference(self, cycle: int) -> Reference:
        """The posterior of the display that is shown during that cycle."""
        return self.references[self.stages.at(cycle)[0]]

    @property
    def error_bound(self) -> float:
        """A bound, in total variation, on the error of the law at any cycle.

        Pruning only removes probability, so what is missing at the end bounds its error.
        """
        return ERROR * len(self.powers) + abs(1 - float(self._mass(self.stages.cycles).sum()))

    def _mass(self, cycle: int) -> Floats:
        index, place = self.stages.at(cycle)
        with one_thread():
            return self.powers[index][place - 1]


def staged_law(specification: Specification, stages: Stages) -> StagedLaw | None:
    """The exact law of a trial in `stages`, or None if it is beyond the limits on work or error."""
    references = tuple(exact_reference(specification, display) for display, _ in stages.parts)
    most = min(_MAX_PASSES, _MAX_BASIS_ENTRIES // (len(specification.words) * len(references)))
    powers: list[Powers] = []
    words, cycle = None, None

    def after(words: Floats) -> Floats:
        # Not `cycle.after` itself, which would keep every stage's work space, up to a gigabyte.
        assert cycle is not None
        return cycle.after(words)

    with one_thread():
        for reference, (_, cycles) in zip(references, stages.parts, strict=True):
            cycle = None
            if (cycle := cycle_of(reference)) is None:
                return None
            start = cycle.first() if words is None else words
            if abs(1 - start.sum()) > MAX_LOSS:
                return None
            stage = Powers(after, start, most)
            # The next stage's first word is still chosen from this stage's letters.
            steps = cycles - (reference is references[-1])
            with progress("exact settling", stage.most_left(steps), at_most=True) as advance:
                while stage.can_grow and stage.horizon < steps:
                    stage.grow(steps, advance)
            if stage.horizon < steps:
                return None
            powers.append(stage)
            words = stage[steps]
    cycle = None
    law = StagedLaw(stages, references, tuple(powers))
    return law if law.error_bound <= MAX_LOSS else None


def required_law(specification: Specification, stages: Stages) -> StagedLaw:
    """For work that cannot go on without it."""
    if (law := staged_law(specification, stages)) is None:
        raise InputError(
            f"there is no exact law for {stages.text!r}, as exact settling is out of reach: it "
            "covers up to 5 letters of 26, and longer displays only where they are clear enough to "
            "prune; `sample` and `run` still give the network's draws"
        )
    return law


@dataclass(frozen=True)
class StagedSettlement(Settlement):
    """Each cycle's distance is to the posterior of the display that is `shown` during it.

    `words`, likeliest first, and `letters` are the law after the last cycle.
    """

    shown: list[str] = field(repr=False)
    words: dict[str, float] = field(repr=False)
    letters: list[dict[str, float]] = field(repr=False)

    def to_frame(self) -> Any:
        return super().to_frame().assign(shown=self.shown)


def staged_settlement(staged: StagedLaw, record: dict[str, Any]) -> StagedSettlement:
    specification, stages = staged.references[0].specification, staged.stages
    kl, distance, shown = [], [], []
    with progress("listing cycles", stages.cycles) as advance:
        for cycle in range(1, stages.cycles + 1):
            # Given the word, the letters already follow the posterior, so only the words differ.
            law, reference = staged.law(cycle), staged.reference(cycle)
            kl.append(kl_divergence(law.words, reference.law.log_word))
            distance.append(total_variation(law.words, reference.words))
            shown.append(reference.display.text)
            advance(1)
    words = zip(specification.words, law.words.tolist(), strict=True)
    return StagedSettlement(
        stages.text,
        None,
        staged.error_bound,
        kl,
        distance,
        record,
        shown,
        dict(sorted(words, key=lambda item: -item[1])),
        [dict(zip(specification.font.letters, row, strict=True)) for row in law.letters.tolist()],
    )
