"""What all claims share: the form of a tested claim, the size of a simulation, the yardsticks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from miasuite.models.lexicon import ENGLISH
from miasuite.models.specification import Specification
from miasuite.studies.design.world import World
from miasuite.support.arrays import Floats, Ints
from miasuite.support.limits import DEFAULT_TOLERANCE, DEFAULT_TRIALS
from miasuite.support.output import jsonable
from miasuite.support.presenting import Plotted
from miasuite.support.seeds import generator

MCCLELLAND, DAWSON = "McClelland (2013)", "Dawson, The Analog Perceptron"


@dataclass(frozen=True)
class ClaimCheck:
    """One `criterion` of a claim, with what was `measured` and whether it `holds`.

    It is not `decided`, and so does not hold, when the measurement is too noisy to say.
    """

    criterion: str
    measured: float | None
    holds: bool
    decided: bool = True

    @property
    def met(self) -> str:
        return "yes" if self.holds else "no" if self.decided else "undecided"


def at_most(what: str, measured: float | None, limit: float) -> ClaimCheck:
    holds = measured is not None and bool(measured <= limit)
    return ClaimCheck(f"{what} is at most {limit:.3g}", measured, holds)


def at_least(what: str, measured: float | None, limit: float) -> ClaimCheck:
    holds = measured is not None and bool(measured >= limit)
    return ClaimCheck(f"{what} is at least {limit:.3g}", measured, holds)


@dataclass(frozen=True)
class ClaimTable:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


def column_table(caption: str, columns: Mapping[str, Iterable[Any]]) -> ClaimTable:
    return ClaimTable(caption, list(columns), list(zip(*columns.values(), strict=True)))


@dataclass(frozen=True)
class Series:
    """The points of a chart in one `style`: line, dashed, dots or joined (dots on a line).

    `error` is half a bar's length. Series with the same `colour` belong together; one with no
    label stays out of the legend.
    """

    label: str
    x: Any
    y: Any
    style: str = "line"
    error: Any = None
    colour: int | None = None


@dataclass(frozen=True)
class Chart:
    """A figure as data. With `bars`, all series have one x. `log` names axes: x, y or xy."""

    caption: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    bars: bool = False
    log: str = ""
    title: str = ""


def bar_chart(caption: str, x_label: str, y_label: str, x: Any, ys: Mapping[str, Any]) -> Chart:
    """A chart with a group of bars for each category of `x`, and in it a bar from each of `ys`."""
    series = [Series(name, x, y) for name, y in ys.items()]
    return Chart(caption, x_label, y_label, series, bars=True)


@dataclass(frozen=True)
class Claim:
    """A tested claim: `says` is the source's claim in our words, and `method` what we did.

    One that is not `counted` had its design tuned to the result, so it can confirm nothing.
    """

    title: str
    source: str
    says: str
    method: str
    checks: Sequence[ClaimCheck]
    tables: Sequence[ClaimTable] = ()
    charts: Sequence[Chart] = ()
    counted: bool = True

    @property
    def holds(self) -> bool:
        return self.counted and all(check.holds for check in self.checks)

    @property
    def verdict(self) -> str:
        if not self.counted:
            return "not counted"
        met = {check.met for check in self.checks}
        if "no" in met:
            return "holds in part" if "yes" in met else "does not hold"
        return "undecided" if "undecided" in met else "holds"


@dataclass(frozen=True)
class Reproduction(Plotted):
    """Each claim by name, with its `holds`, `verdict`, `checks`, `tables` and `charts`."""

    claims: Mapping[str, Claim] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)
    _command: str = field(repr=False, default="")

    def to_dict(self) -> dict[str, Any]:
        claims = [
            {"name": name, "holds": claim.holds, "verdict": claim.verdict, **jsonable(claim)}
            for name, claim in self.claims.items()
        ]
        for claim in claims:
            del claim["charts"]
        return {**self.provenance, "claims": claims}

    def to_frame(self) -> Any:
        """One row a criterion."""
        import pandas as pd

        return pd.DataFrame(
            {"claim": name, **jsonable(check)}
            for name, claim in self.claims.items()
            for check in claim.checks
        )


# A frequency this many standard errors from its expectation comes once in 150,000 by chance.
STANDARD_ERRORS = 4.5
EXACT = 1e-10
# A gap in probability that is plainly more than rounding, and large enough to matter.
DISTORTION = 0.01
AMBIGUOUS = "[FH][EO]A[RT]"


@dataclass(frozen=True)
class Setting:
    trials: int
    seed: int
    threads: int | None = None

    def rng(self, *purpose: str | int) -> np.random.Generator:
        return generator(self.seed, "reproduce", *purpose)

    @property
    def tolerance(self) -> float:
        """The usual tolerance at the usual trials, and as fine as the trials allow otherwise."""
        return DEFAULT_TOLERANCE * DEFAULT_TRIALS / self.trials


@lru_cache(maxsize=4)
def english(temperature: float = 1.0) -> Specification:
    return World(ENGLISH, temperature=temperature).specification(4)


def shares(choices: Ints, options: int) -> Floats:
    return np.asarray(np.bincount(choices, minlength=options) / len(choices))


def standard_error(share: Floats | float, trials: int) -> Floats:
    """A frequency's standard error, plus 1 / trials for counts too small to be Gaussian."""
    return np.asarray(np.sqrt(share * (1 - share) / trials) + 1 / trials)


def within_error(
    what: str, found: Floats | float, expected: Floats | float, trials: int
) -> ClaimCheck:
    errors = np.abs(np.asarray(found) - expected) / standard_error(expected, trials)
    return at_most(f"{what}, in standard errors,", float(errors.max()), STANDARD_ERRORS)
