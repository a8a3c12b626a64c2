"""Draws of the joint state."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from miasuite.support.arrays import Floats, Ints
from miasuite.support.errors import InputError
from miasuite.support.presenting import Summarised


@dataclass(frozen=True, eq=False)
class NamedDraws:
    """Draws of any model's unknowns, as indices of shape (draw, *the variable's shape).

    The other fields are as in `Draws`.
    """

    named: Mapping[str, Ints]
    chain_lengths: tuple[int, ...] | None = None
    log_weight: Floats | None = None
    log_q: Floats | None = None

    def __len__(self) -> int:
        return len(next(iter(self.named.values())))


@dataclass(frozen=True, eq=False)
class Draws(Summarised):
    """States as indices: `words` (draw,) into the word pool, `letters` (draw, position) into the
    alphabet. One of the two may be None.

    With `chain_lengths`, the draws are those Markov chains end to end; without, they are
    independent. `log_weight` (draw,) weights them. `log_q` (draw,) is the sampler's own log
    probability of each. `latents` holds a user's model's other unknowns, by name.
    """

    words: Ints | None
    letters: Ints | None
    chain_lengths: tuple[int, ...] | None = None
    _: KW_ONLY
    log_weight: Floats | None = None
    log_q: Floats | None = None
    latents: Mapping[str, Ints] = field(default_factory=dict)

    @classmethod
    def of(cls, draws: NamedDraws) -> "Draws":
        latents = dict(draws.named)
        words, letters = latents.pop("word", None), latents.pop("letters", None)
        return cls(
            words,
            letters,
            draws.chain_lengths,
            log_weight=draws.log_weight,
            log_q=draws.log_q,
            latents=latents,
        )

    def __post_init__(self) -> None:
        sizes = set()
        for name, axes in (("words", 1), ("letters", 2)):
            if getattr(self, name) is None:
                continue
            array = np.asarray(getattr(self, name))
            if array.ndim != axes or array.dtype.kind not in "iu":
                raise InputError(
                    f"draws: {name} must be a {axes}-dimensional array of integer indices, "
                    f"not {array.dtype} of shape {array.shape}"
                )
            object.__setattr__(self, name, array)
            sizes.add(len(array))
        if len(sizes) != 1 or sizes == {0}:
            raise InputError("draws: give words, letters or equally many of both, and at least one")
        for name, values in {
            "log_weight": self.log_weight,
            "log_q": self.log_q,
            **self.latents,
        }.items():
            if values is not None and np.shape(values)[:1] != (len(self),):
                raise InputError(f"draws: {name} needs one entry for each of {len(self):,} draws")
        if self.chain_lengths is not None:
            object.__setattr__(self, "chain_lengths", tuple(map(int, self.chain_lengths)))
            if sum(self.chain_lengths) != len(self) or min(self.chain_lengths) < 1:
                raise InputError("draws: the chain lengths must be positive and sum to the draws")

    def __len__(self) -> int:
        given = self.letters if self.words is None else self.words
        assert given is not None
        return len(given)

    @property
    def named(self) -> dict[str, Ints]:
        given = {"word": self.words, "letters": self.letters, **self.latents}
        return {name: values for name, values in given.items() if values is not None}

    @property
    def tested(self) -> str:
        """What these draws can speak for: `joint`, `words` or `letters`."""
        return "letters" if self.words is None else "words" if self.letters is None else "joint"

    def joint(self) -> tuple[Ints, Ints]:
        """Words and letters, for work that needs both."""
        if self.words is None or self.letters is None:
            raise InputError(f"these draws hold {self.tested} only, and both are needed here")
        return self.words, self.letters

    def responses(self) -> tuple[Ints, Ints]:
        """Words and letters, for work that takes each draw for a trial's answer."""
        if self.log_weight is not None:
            raise InputError(
                "a weighted draw is no trial's answer; `validate` judges weighted ones"
            )
        return self.joint()
