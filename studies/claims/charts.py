"""The charts that a command's own report shares with the papers' claims."""

from collections.abc import Sequence

from miasuite.models.contingency import Contingency
from miasuite.studies.claims.additivity import Interaction
from miasuite.studies.claims.claim import Chart, Series
from miasuite.studies.claims.crossing import Crossing
from miasuite.studies.claims.cues import History, SideBySide
from miasuite.support.arrays import Floats

# Patterns past this many go into a scatter plot, not into bars.
_MOST_BARS = 8


def additivity_chart(crossing: Crossing, measured: Interaction, network: str) -> Chart:
    first, second = crossing.letters
    sampled = measured.p_value is not None
    rows = zip(crossing.contexts, measured.log_odds, measured.standard_error, strict=True)
    return Chart(
        f"{network}: the lines are parallel if stimulus and context add."
        + (" Bars span two standard errors each way." if sampled else ""),
        f"features that favour {first} (+) or {second} (−)",
        f"log p({first}) / p({second})",
        [
            Series(context, crossing.levels, odds, "joined", 2 * error if sampled else None)
            for context, odds, error in rows
        ],
        title=network,
    )


def cues_chart(table: Contingency, answers: SideBySide, caption: str) -> Chart:
    y_label = f"P({table.outcome} | cues)"
    estimates = {"naive Bayes": answers.naive_bayes, "perceptron": answers.perceptron}
    if len(table.patterns) > _MOST_BARS:
        series = [Series(name, answers.full_bayes, y, "dots") for name, y in estimates.items()]
        diagonal = Series("equal", (0, 1), (0, 1), "dashed")
        return Chart(caption, "full Bayes", y_label, [diagonal, *series])
    labels = [table.label(pattern) for pattern in table.patterns]
    columns = {"full Bayes": answers.full_bayes, **estimates}
    return Chart(
        caption, "", y_label, [Series(n, labels, y) for n, y in columns.items()], bars=True
    )


def weights_chart(
    table: Contingency, steps: Sequence[int], path: Floats, closed_form: Floats, unit: str
) -> Chart:
    series = []
    for i, name in enumerate([*(f"w, {cue}" for cue in table.cues), "θ"]):
        series.append(Series(name, steps, path[:, i], colour=i))
        series.append(Series("", (0, steps[-1]), [closed_form[i]] * 2, "dashed", colour=i))
    caption = "The weights during training. Dashed lines are the closed-form (naive Bayes) weights."
    return Chart(caption, unit, "weight", series)


def training_charts(history: History) -> list[Chart]:
    table, answers = history.table, history.answers
    caption = "The probability of the outcome for each pattern of cues."
    return [
        cues_chart(table, answers, caption),
        weights_chart(table, history.steps, history.path, history.closed_form, history.unit),
    ]
