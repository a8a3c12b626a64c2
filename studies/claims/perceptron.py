"""Claims about the analog perceptron: Bayes' rule, probability matching and naive Bayes."""

import numpy as np

from miasuite.models.contingency import Contingency, all_patterns
from miasuite.network.perceptron import bayes, online
from miasuite.network.perceptron.descent import descend
from miasuite.network.perceptron.unit import activity
from miasuite.studies.claims.charts import cues_chart, weights_chart
from miasuite.studies.claims.claim import (
    DAWSON,
    Chart,
    Claim,
    Series,
    Table,
    at_least,
    at_most,
)
from miasuite.studies.claims.cues import side_by_side
from miasuite.studies.claims.setting import (
    DISTORTION,
    EXACT,
    Setting,
)
from miasuite.support.arrays import Floats

# How near an answer must be after batch training, and after training trial by trial.
TRAINED, MATCHED = 1e-6, 0.02
REWARDS = np.array([0.2, 0.4, 0.6, 0.8])
_PERCEPTRONS, _TRIALS, _RATE = 10, 40_000, 0.01


def posterior_perceptron(_: Setting) -> Claim:
    table = Contingency(("E",), np.array([[8.0, 95], [2, 895]]))
    epochs, path, _converged = descend(table)
    closed_form, answers = bayes.naive_weights(table), side_by_side(table, path[-1])
    columns = {
        "slides": np.array([0.0776699, 3.629241, -6.103677]),
        "closed form": np.array([answers.full_bayes[0], *closed_form, *bayes.delta_p(table)]),
        "trained": np.array([answers.perceptron[0], *path[-1], -np.diff(answers.perceptron)[0]]),
    }
    slides, exact, trained = columns.values()
    cells = [[f"{x:.7f}".rstrip("0") for x in column] for column in (slides, exact, trained)]
    pymc = [f"{answers.pymc[0]:.7f}", "–", "–", f"{-np.diff(answers.pymc)[0]:.7f}"]
    rows = list(zip(["P(H | E)", "w", "θ", "ΔP"], [*cells[0], "–"], *cells[1:], pymc, strict=True))
    return Claim(
        "A perceptron learns Bayes' rule",
        DAWSON,
        "A logistic unit trained on a 2 × 2 table comes to output the posterior. Its weight is the "
        "log odds ratio, its bias the log odds without the cue, and its two outputs differ by ΔP.",
        "We trained one by gradient descent on the mammogram table (8, 95, 2, 895) until it "
        "converged, beside the closed form and a PyMC model of the table.",
        [
            at_most(
                "the closed form's miss from the slides",
                float(abs(exact[:3] - slides).max()),
                TRAINED,
            ),
            at_most(
                "the trained unit's miss from the closed form",
                float(abs(trained - exact).max()),
                TRAINED,
            ),
            at_most(
                "PyMC's miss from the closed form",
                float(abs(answers.pymc - answers.full_bayes).max()),
                EXACT,
            ),
        ],
        [Table("H is cancer, and E a positive mammogram.", ["quantity", *columns, "PyMC"], rows)],
        [weights_chart(table, epochs, path, closed_form, "epochs")],
    )


def _learning_curves(operant: bool, rng: np.random.Generator) -> tuple[list[int], Floats]:
    """The mean response (record, stimulus). Each stimulus has an input unit of its own."""
    stimuli, patterns = np.eye(len(REWARDS), dtype=bool), all_patterns(len(REWARDS))
    is_stimulus = (patterns[:, None] == stimuli).all(axis=-1)
    table = Contingency(tuple("ABCD"), is_stimulus @ np.column_stack([REWARDS, 1 - REWARDS]))
    runs = [online.train(table, _TRIALS, _RATE, rng, operant=operant) for _ in range(_PERCEPTRONS)]
    responses = [[activity(weights, stimuli) for weights in path] for _, path in runs]
    return runs[0][0], np.mean(responses, axis=0)


def probability_matching(setting: Setting) -> Claim:
    curves = {
        name: _learning_curves(name == "operant", setting.rng(name))
        for name in ("standard", "operant")
    }
    final = {name: curve[-len(curve) // 2 :].mean(axis=0) for name, (_, curve) in curves.items()}
    return Claim(
        "Activity matches the probability of reward",
        DAWSON,
        "A perceptron that is rewarded only some of the time ends with an activity equal to the "
        "probability of reward. That holds too when it must respond in order to learn.",
        f"We trained {_PERCEPTRONS} perceptrons each way, on {_TRIALS:,} simulated trials of four "
        f"stimuli, at a learning rate of {_RATE}. An operant unit responds with the probability "
        "that its activity gives, and learns only then.",
        [
            at_most(
                f"the largest miss after {name} training", float(abs(y - REWARDS).max()), MATCHED
            )
            for name, y in final.items()
        ],
        [
            Table(
                "Mean activity over the second half of training.",
                ["p(reward)", *final],
                list(zip(REWARDS, *final.values(), strict=True)),
            )
        ],
        [
            Chart(
                f"The mean response under {name} training. Dashed lines are the reward rates.",
                "trials",
                "activity",
                [
                    line
                    for i, p in enumerate(REWARDS)
                    for line in (
                        Series(f"{p:g}", trials, curve[:, i], colour=i),
                        Series("", (0, _TRIALS), (p, p), "dashed", colour=i),
                    )
                ],
                title=name,
            )
            for name, (trials, curve) in curves.items()
        ],
    )


def naive_bayes(_: Setting) -> Claim:
    patterns, present = all_patterns(2), np.array([[0.8, 0.3], [0.6, 0.1]])
    given_outcome = np.where(patterns[..., None], present, 1 - present).prod(axis=1)
    tables = {
        "independent": Contingency(("X", "Y"), given_outcome * [400, 600]),
        "dependent": Contingency(
            ("X", "Y"), np.array([[280.0, 120], [60, 20], [40, 20], [20, 440]])
        ),
    }
    found = {name: side_by_side(table, descend(table).path[-1]) for name, table in tables.items()}
    columns = {
        name: np.array([a.full_bayes, a.pymc, a.naive_bayes, a.perceptron])
        for name, a in found.items()
    }

    def gap(cues: str, way: str) -> float:
        return float(abs(found[cues].perceptron - getattr(found[cues], way)).max())

    return Claim(
        "With several cues, the perceptron is naive Bayes",
        f"{DAWSON}, Eqs. 4-4, 4-5 and 4-19",
        "A perceptron adds its cues' weights, so it is blind to how cues interact, and its weights "
        "can be read as those of naive Bayes. With conditionally independent cues, nothing is lost "
        "by that.",
        "We made up two tables, one with conditionally independent cues and one without, and "
        "trained a unit on each. Every criterion is the largest gap between that unit and another "
        "answer. Naive Bayes weighs each cue alone, and training weighs them together, so they "
        "can differ though both are additive.",
        [
            at_most("with independent cues, the gap to PyMC", gap("independent", "pymc"), TRAINED),
            at_most(
                "with independent cues, the gap to naive Bayes",
                gap("independent", "naive_bayes"),
                TRAINED,
            ),
            at_least("with dependent cues, the gap to PyMC", gap("dependent", "pymc"), DISTORTION),
            at_most(
                "with dependent cues, the gap to naive Bayes",
                gap("dependent", "naive_bayes"),
                DISTORTION,
            ),
        ],
        [
            Table(
                "P(H | pattern). ~ marks an absent cue.",
                ["cues", "pattern", "full Bayes", "PyMC", "naive Bayes", "perceptron"],
                [
                    [name, tables[name].label(p), *row]
                    for name, values in columns.items()
                    for p, row in zip(patterns, values.T, strict=True)
                ],
            )
        ],
        [
            cues_chart(tables[name], answers, f"Conditionally {name} cues.")
            for name, answers in found.items()
        ],
    )
