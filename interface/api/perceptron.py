"""`perceptron`: a logistic unit trained on a contingency table, beside Bayes' rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from miasuite.api.keywords import documented
from miasuite.api.reported import check_report_folder, write_report
from miasuite.support.errors import InputError, number_within, whole_number
from miasuite.support.files import handles_files
from miasuite.support.limits import DEFAULT_SEED, MAX_TRIALS
from miasuite.support.output import FilePath, provenance
from miasuite.support.seeds import generator

if TYPE_CHECKING:
    from miasuite.comparison.claims.cues import Perceptron


TRAININGS = ("batch", "standard", "operant")
DEFAULT_PRESENTATIONS, DEFAULT_RATE = 1_000_000, 0.005


@documented
@handles_files
def perceptron(
    data: Any,
    *,
    outcome: str | None = None,
    cues: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    smoothing: float = 0.0,
    training: str = "batch",
    trials: int | None = None,
    learning_rate: float | None = None,
    seed: int = DEFAULT_SEED,
    out: FilePath | None = None,
    force: bool = False,
    figures: str | None = None,
) -> Perceptron:
    """Train a logistic unit on a contingency table, beside Bayes' rule.

    Args:
        data: A file or DataFrame of trials or counts, or the four counts [a, b, c, d].
        outcome: The outcome's column.
        cues: The cues' columns, if not all the others.
        sheet: The sheet, in a workbook.
        smoothing: It is added to every cell first.
        training: "batch" descends until it converges. "standard" and "operant" learn from one trial
            at a time, drawn from the table.
        trials: How many to present one at a time (1,000,000).
        learning_rate: For training one trial at a time (0.005).

    Returns:
        The weights, as `trained` and in `closed_form`, each cue's `delta_p`, and the answers for
        each of the `patterns`.

    Examples:
        >>> import miasuite
        >>> result = miasuite.perceptron([8, 95, 2, 895])
        >>> round(result.trained["bias"], 3), round(result.closed_form["bias"], 3)
        (-6.104, -6.104)
    """
    number_within("the smoothing", smoothing, 0, 1e6)
    schedule = _schedule(training, trials, learning_rate)
    rng = generator(seed, "perceptron")
    check_report_folder(out, figures)

    from miasuite.models.reading.contingency_file import read_contingency

    named = [cues] if isinstance(cues, str) else list(cues)
    read = read_contingency(data, outcome=outcome, cues=named, sheet=sheet)
    settings = {"data": read.name, "smoothing": smoothing, "training": training, **schedule}
    record = provenance("perceptron", seed if schedule else None, **settings)

    from miasuite.comparison.claims.charts import training_charts
    from miasuite.comparison.claims.cues import train_beside_bayes

    result, history = train_beside_bayes(read, smoothing, training, schedule, rng, record)
    charts = dict(zip(("probabilities", "weights"), training_charts(history), strict=True))
    result = replace(result, _charts=charts)
    if out is not None:
        from miasuite.reports.networks import perceptron_page

        write_report(out, perceptron_page(result), result, figures)
    return result


def _schedule(training: str, trials: int | None, rate: float | None) -> dict[str, float]:
    if training not in TRAININGS:
        raise InputError(f"the training must be one of {', '.join(TRAININGS)}, not {training!r}")
    if training == "batch":
        if trials is not None or rate is not None:
            raise InputError("--trials and --learning-rate need --training standard or operant")
        return {}
    trials = DEFAULT_PRESENTATIONS if trials is None else trials
    rate = DEFAULT_RATE if rate is None else rate
    return {
        "trials": whole_number("the number of trials", trials, 1, MAX_TRIALS),
        "learning_rate": number_within("the learning rate", rate, 1e-6, 10),
    }
