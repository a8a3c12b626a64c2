"""One contingency table four ways: full Bayes, PyMC, naive Bayes and the trained perceptron."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from miasuite.models.contingency import Contingency
from miasuite.network.perceptron import bayes
from miasuite.network.perceptron.analog import activity, check_learnable, descend, train
from miasuite.studies.claims.claim import Chart, Series, bar_chart
from miasuite.studies.claims.small_models import contingency_posterior
from miasuite.support.arrays import Floats
from miasuite.support.output import Headed, jsonable
from miasuite.support.presenting import Plotted
from miasuite.support.progress import notice


@dataclass(frozen=True, eq=False)
class SideBySide:
    """P(H | pattern) four ways, shape (pattern,). The first two are NaN for an unseen pattern."""

    full_bayes: Floats
    pymc: Floats
    naive_bayes: Floats
    perceptron: Floats


def side_by_side(table: Contingency, trained: Floats) -> SideBySide:
    return SideBySide(
        bayes.full_bayes(table),
        contingency_posterior(table),
        activity(bayes.naive_weights(table), table.patterns),
        activity(trained, table.patterns),
    )


def r_squared(responses: Floats, probabilities: Floats) -> float | None:
    """The squared correlation over the patterns seen; None where either does not vary."""
    seen = np.isfinite(probabilities)
    if min(np.ptp(responses[seen]), np.ptp(probabilities[seen])) < 1e-9:
        return None
    return float(np.corrcoef(responses[seen], probabilities[seen])[0, 1] ** 2)


# Patterns past this many go into a scatter plot, not into bars.
_MOST_BARS = 8
_ANSWERS = {
    "full_bayes": "full Bayes",
    "pymc": "PyMC",
    "naive_bayes": "naive Bayes",
    "perceptron": "perceptron",
}


@dataclass(frozen=True)
class Perceptron(Headed, Plotted):
    """A logistic unit trained on a contingency table, beside Bayes' rule.

    `trained` and `closed_form` (naive Bayes) each hold `weights`, by cue, and `bias`.
    `patterns` has a row for each pattern of cues, with P(outcome | pattern) four ways. `r_squared`
    is between the unit's responses and full Bayes. `converged` is None unless training is batch.
    """

    source: str
    outcome: str
    trained: dict[str, Any]
    closed_form: dict[str, Any]
    delta_p: dict[str, float]
    r_squared: float | None
    converged: bool | None
    explanation: str = field(repr=False)
    warnings: list[str] = field(repr=False)
    patterns: list[dict[str, Any]] = field(repr=False)
    provenance: dict[str, Any] = field(repr=False)
    _charts: dict[str, Chart] = field(repr=False, compare=False)

    def to_frame(self) -> Any:
        """One row a pattern."""
        return pd.DataFrame(self.patterns).drop(columns="cues")

    def weights_table(self) -> tuple[list[str], list[list[str]]]:
        """A header and rows, for printing."""
        rows = [
            [cue, f"{weight:.6f}", f"{self.closed_form['weights'][cue]:.6f}", f"{change:.6f}"]
            for (cue, weight), change in zip(
                self.trained["weights"].items(), self.delta_p.values(), strict=True
            )
        ]
        bias = ["bias θ", f"{self.trained['bias']:.6f}", f"{self.closed_form['bias']:.6f}", ""]
        return ["weight", "trained", "closed form", "ΔP"], [*rows, bias]

    def patterns_table(self) -> tuple[list[str], list[list[str]]]:
        """A header and rows, for printing."""
        rows = [
            [row["pattern"], f"{row['with_outcome']:,.15g}", f"{row['without_outcome']:,.15g}"]
            + ["–" if row[key] is None else f"{row[key]:.7f}" for key in _ANSWERS]
            for row in self.patterns
        ]
        return ["pattern", self.outcome, f"~{self.outcome}", *_ANSWERS.values()], rows


def _weights(table: Contingency, weights: Floats) -> dict[str, Any]:
    *by_cue, bias = weights.tolist()
    return {"weights": dict(zip(table.cues, by_cue, strict=True)), "bias": bias}


def cues_chart(table: Contingency, answers: SideBySide, caption: str) -> Chart:
    y_label = f"P({table.outcome} | cues)"
    estimates = {"naive Bayes": answers.naive_bayes, "perceptron": answers.perceptron}
    if len(table.patterns) > _MOST_BARS:
        series = [Series(name, answers.full_bayes, y, "dots") for name, y in estimates.items()]
        diagonal = Series("equal", (0, 1), (0, 1), "dashed")
        return Chart(caption, "full Bayes", y_label, [diagonal, *series])
    labels = [table.label(pattern) for pattern in table.patterns]
    columns = {"full Bayes": answers.full_bayes, **estimates}
    return bar_chart(caption, "", y_label, labels, columns)


def weights_chart(
    table: Contingency, steps: Sequence[int], path: Floats, closed_form: Floats, unit: str
) -> Chart:
    series = []
    for i, name in enumerate([*(f"w, {cue}" for cue in table.cues), "θ"]):
        series.append(Series(name, steps, path[:, i], colour=i))
        series.append(Series("", (0, steps[-1]), [closed_form[i]] * 2, "dashed", colour=i))
    caption = "The weights during training. Dashed lines are the closed-form (naive Bayes) weights."
    return Chart(caption, unit, "weight", series)


def _patterns(table: Contingency, answers: SideBySide) -> list[dict[str, Any]]:
    columns = jsonable(answers)
    return [
        {
            "pattern": table.label(pattern),
            "cues": dict(zip(table.cues, pattern.tolist(), strict=True)),
            "with_outcome": float(table.counts[row, 0]),
            "without_outcome": float(table.counts[row, 1]),
            **{name: column[row] for name, column in columns.items()},
        }
        for row, pattern in enumerate(table.patterns)
    ]


def _explanation(table: Contingency, answers: SideBySide, length: str) -> str:
    unit, naive = (
        abs(estimate - answers.full_bayes)[table.seen].max()
        for estimate in (answers.perceptron, answers.naive_bayes)
    )
    return (
        f"After {length}, the largest gap between the perceptron and full Bayes is {unit:.6f}. "
        f"For naive Bayes it is {naive:.6f}."
    )


def _warnings(table: Contingency, smoothing: float, converged: bool | None) -> list[str]:
    warnings = []
    unseen = [table.label(pattern) for pattern in table.patterns[~table.seen]]
    if unseen:
        listed = "; ".join(unseen[:4]) + ("; ..." if len(unseen) > 4 else "")
        there = "is the smoothing alone" if smoothing else "is undefined"
        warnings.append(
            f"{len(unseen):,} of {len(table.patterns):,} cue patterns never occurred ({listed}). "
            f"Full Bayes {there} there; naive Bayes and the perceptron generalise from the rest."
        )
    if converged is False:
        warnings.append("Training reached its limit of epochs before the weights had converged.")
    return warnings


def train_beside_bayes(
    read: Contingency,
    smoothing: float,
    training: str,
    schedule: Mapping[str, float],
    rng: np.random.Generator,
    record: dict[str, Any],
) -> Perceptron:
    """Train a unit on a table. `schedule` has the trials and rate, or is empty for a batch."""
    table = read.smoothed(smoothing)
    if schedule:
        check_learnable(table)
        count, rate = schedule.values()
        steps, path = train(table, int(count), rate, rng, operant=training == "operant")
        converged = None
    else:
        steps, path, converged = descend(table)

    answers, closed_form = side_by_side(table, path[-1]), bayes.naive_weights(table)
    unit = "trials" if schedule else "epochs"
    caption = "The probability of the outcome for each pattern of cues."
    charts = {
        "probabilities": cues_chart(table, answers, caption),
        "weights": weights_chart(table, steps, path, closed_form, unit),
    }
    result = Perceptron(
        table.name,
        table.outcome,
        _weights(table, path[-1]),
        _weights(table, closed_form),
        dict(zip(table.cues, bayes.delta_p(table).tolist(), strict=True)),
        r_squared(answers.perceptron, answers.full_bayes),
        converged,
        _explanation(table, answers, f"{steps[-1]:,} {unit}"),
        _warnings(read, smoothing, converged),
        _patterns(read, answers),
        record,
        charts,
    )
    for warning in result.warnings:
        notice(warning)
    return result
