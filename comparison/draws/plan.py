"""How much sampling to do, and how strictly to judge it."""

from dataclasses import dataclass
from typing import Any

from miasuite.support import limits
from miasuite.support.errors import InputError, number_within, whole_number


@dataclass(frozen=True)
class Plan:
    """The settings of a run and its verdict. `tolerance` is in nats; no `threads` is every core."""

    trials: int = limits.DEFAULT_TRIALS
    cycles: int | str = "auto"
    max_cycles: int = limits.DEFAULT_MAX_CYCLES
    tolerance: float = limits.DEFAULT_TOLERANCE
    seed: int = limits.DEFAULT_SEED
    threads: int | None = None
    engine: str = "compiled"
    scope: str = "full"

    def __post_init__(self) -> None:
        whole_number("the number of trials", self.trials, 1, limits.MAX_TRIALS)
        if self.cycles != "auto":
            whole_number("the number of cycles, unless auto,", self.cycles, 1, limits.MAX_CYCLES)
        whole_number("the limit on cycles", self.max_cycles, 1, limits.MAX_CYCLES)
        number_within("the tolerance", self.tolerance, *limits.TOLERANCES)
        whole_number("the seed", self.seed, 0, limits.MAX_SEED)
        if self.threads is not None:
            whole_number("the number of threads", self.threads, 1, limits.MAX_THREADS)
        if self.engine not in ("compiled", "plain"):
            raise InputError(f"the engine must be compiled or plain, not {self.engine!r}")
        if self.scope not in ("full", "local"):
            raise InputError(f"the scope must be full or local, not {self.scope!r}")

    @property
    def fixed_cycles(self) -> int | None:
        return None if self.cycles == "auto" else int(self.cycles)

    @property
    def settled_kl(self) -> float:
        """The exact KL at which the network counts as settled: a tenth of the tolerance."""
        return self.tolerance / 10

    def describe(self) -> dict[str, Any]:
        """What bears on the result, other than the seed. The number of threads does not."""
        return {
            "trials": self.trials,
            "cycles": self.cycles,
            "max_cycles": self.max_cycles,
            "tolerance": self.tolerance,
            "engine": self.engine,
        }
