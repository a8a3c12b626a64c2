"""The tables and sentences of `priors`, for the terminal and the report alike."""

from miasuite.reports.fit_tables import Rows
from miasuite.studies.priors.contrasts import Outcome
from miasuite.studies.priors.predictive import Accuracy
from miasuite.studies.priors.sensitivity import Sensitivity


def outcome_table(results: list[Outcome], compares: str) -> Rows:
    """The normalised evidence has a column only where it is not the plain one."""
    is_plain = all(row.normalised_log_evidence == row.log_evidence for row in results)
    header = ["display", compares, "best word", "its p", "KL", "log evidence"]
    header += ["normalised"] * (not is_plain) + ["log Bayes factor"]
    rows = [
        [
            row.display,
            row.prior,
            row.best_word + (f" (tied with {row.ties:,})" if row.ties else ""),
            row.best_probability,
            round(row.kl_from_first, 12),
            _nats(row.log_evidence),
            *[_nats(row.normalised_log_evidence)] * (not is_plain),
            row.log_bayes_factor and round(row.log_bayes_factor, 9),
            row.cycles_needed,
            row.verdict + (f": {row.cause.replace('_', ' ')}" if row.cause else ""),
        ]
        for row in results
    ]
    return [*header, "cycles needed", "network"], rows


def accuracy_table(accuracy: list[Accuracy], length: int, rule: str) -> Rows:
    rows = [
        [
            row.experimenter,
            row.perceiver,
            f"{row.accuracy:.1%}",
            f"{100 * row.loss:.1f} ± {100 * row.loss_se:.1f}" if row.loss_se else "–",
        ]
        for row in accuracy
        if (row.length, row.rule) == (length, rule)
    ]
    return ["experimenter's prior", "perceiver's prior", "correct", "points lost ± SE"], rows


def flip_sentence(sensitivity: Sensitivity) -> str:
    low, *_, high = sensitivity.exponents
    flips = [
        f"from {flip.before} to {flip.after} at {flip.exponent:.3g}" for flip in sensitivity.flips
    ]
    word, curve = next(iter(sensitivity.words.items()))
    steady = (
        f"is never overtaken: {word} goes from a probability of {curve[0]:.2g} to {curve[-1]:.2g}"
    )
    change = "flips " + ", then ".join(flips) if flips else steady
    return f"As the exponent of frequency goes from {low:g} to {high:g}, the best word {change}."


def _nats(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"
