"""A published claim with what was measured, as plain data that a report can lay out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from miasuite.support.output import jsonable
from miasuite.support.presenting import Plotted

MCCLELLAND, DAWSON = "McClelland (2013)", "Dawson, The Analog Perceptron"


@dataclass(frozen=True)
class Check:
    """`holds` is computed from `measured` by `criterion`.

    It is not `decided`, and so does not hold, when the measurement is too noisy to say.
    """

    criterion: str
    measured: float | None
    holds: bool
    decided: bool = True

    @property
    def met(self) -> str:
        return "yes" if self.holds else "no" if self.decided else "undecided"


def at_most(what: str, measured: float | None, limit: float) -> Check:
    holds = measured is not None and bool(measured <= limit)
    return Check(f"{what} is at most {limit:.3g}", measured, holds)


def at_least(what: str, measured: float | None, limit: float) -> Check:
    holds = measured is not None and bool(measured >= limit)
    return Check(f"{what} is at least {limit:.3g}", measured, holds)


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Series:
    """`style` is line, dashed, dots or joined (dots on a line). `error` is half a bar's length.

    Series with the same `colour` belong together; one with no label stays out of the legend.
    """

    label: str
    x: Any
    y: Any
    style: str = "line"
    error: Any = None
    colour: int | None = None


@dataclass(frozen=True)
class Chart:
    """With `bars`, every series has the same categories as its x. `log` names axes: x, y or xy."""

    caption: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    bars: bool = False
    log: str = ""
    title: str = ""


@dataclass(frozen=True)
class Claim:
    """`says` is the source's claim in our words, and `method` what we did to test it.

    One that is not `counted` had its design tuned to the result, so it can confirm nothing.
    """

    title: str
    source: str
    says: str
    method: str
    checks: Sequence[Check]
    tables: Sequence[Table] = ()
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
