"""What an engine is asked to run."""

from dataclasses import dataclass

from miasuite.support.arrays import Ints


@dataclass(frozen=True, eq=False)
class Schedule:
    """`runs_each` runs on each display of `values` (display, position, feature).

    A run passes over `skip` cycles and keeps the states of the next `keep`. It starts blank, or
    from its row of `start` (run, position). Only the compiled MIA engine reads `random_order`.
    """

    values: Ints
    runs_each: int
    skip: int
    keep: int
    start: Ints | None = None
    random_order: bool = False

    @property
    def runs(self) -> int:
        return len(self.values) * self.runs_each

    @property
    def cycles(self) -> int:
        return self.skip + self.keep
