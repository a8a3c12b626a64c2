"""Dawson's claims: Bayes' rule, probability matching, naive Bayes, the step unit, the marbles."""

import numpy as np

from miasuite.models.contingency import Contingency, all_patterns
from miasuite.network.perceptron import bayes, step
from miasuite.network.perceptron.analog import activity, descend, train
from miasuite.network.variants import bayes_units
from miasuite.studies.claims import units
from miasuite.studies.claims.claim import (
    DAWSON,
    DISTORTION,
    EXACT,
    Chart,
    Claim,
    ClaimTable,
    Series,
    Setting,
    at_least,
    at_most,
    bar_chart,
    column_table,
    within_error,
)
from miasuite.studies.claims.cues import cues_chart, side_by_side, weights_chart
from miasuite.support.arrays import Bools, Floats

# How near an answer must be after batch training, and after training trial by trial.
TRAINED, MATCHED = 1e-6, 0.02
REWARDS = np.array([0.2, 0.4, 0.6, 0.8])
_PERCEPTRONS, _TRIALS, _RATE = 10, 40_000, 0.01
# The convergence theorem allows a step unit 51 errors here, and an epoch without one is the end.
_STEP_EPOCHS, _STEP_TRIALS = 60, 4_000
# The share of white marbles in the slides' bag, and in a rival of our own.
_WHITE, _DRAWS = np.array([0.25, 0.75]), 5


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
        [
            ClaimTable(
                "H is cancer, and E a positive mammogram.", ["quantity", *columns, "PyMC"], rows
            )
        ],
        [weights_chart(table, epochs, path, closed_form, "epochs")],
    )


def _learning_curves(operant: bool, rng: np.random.Generator) -> tuple[list[int], Floats]:
    """The mean response (record, stimulus). Each stimulus has an input unit of its own."""
    stimuli, patterns = np.eye(len(REWARDS), dtype=bool), all_patterns(len(REWARDS))
    is_stimulus = (patterns[:, None] == stimuli).all(axis=-1)
    table = Contingency(tuple("ABCD"), is_stimulus @ np.column_stack([REWARDS, 1 - REWARDS]))
    runs = [train(table, _TRIALS, _RATE, rng, operant=operant) for _ in range(_PERCEPTRONS)]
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
            column_table(
                "Mean activity over the second half of training.", {"p(reward)": REWARDS, **final}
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
            ClaimTable(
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


def _learns(truth: Bools) -> bool:
    patterns = all_patterns(2)
    weights = step.train(np.tile(patterns, (_STEP_EPOCHS, 1)), np.tile(truth, _STEP_EPOCHS))[-1]
    return bool((step.activity(weights, patterns) == truth).all())


def step_perceptron(setting: Setting) -> Claim:
    """Whether a step unit learns just what a threshold can compute, and holds no probability."""
    functions = all_patterns(4)
    # Only XOR and its negation pit one diagonal of the truth table against the other.
    both, x, y, neither = functions.T
    crossed = (both == neither) & (x == y) & (both != x)
    learned = np.array([_learns(truth) for truth in functions])

    rng, stimuli = setting.rng("step"), np.eye(len(REWARDS), dtype=bool)
    shown = rng.integers(len(REWARDS), size=_STEP_TRIALS)
    path = step.train(stimuli[shown], rng.random(_STEP_TRIALS) < REWARDS[shown])
    late = np.array([step.activity(weights, stimuli) for weights in path[_STEP_TRIALS // 2 :]])
    columns = {"p(reward)": REWARDS, "last activity": late[-1], "mean activity": late.mean(axis=0)}
    return Claim(
        "A step unit learns logic, and not probabilities",
        f"{DAWSON}, on the digital perceptron",
        "The traditional perceptron has a step for its activation, and is a McCulloch-Pitts neuron "
        "that can be trained. It takes an analog activation to match a probability of reward.",
        f"We trained one by Rosenblatt's rule on each of the {len(functions)} logical functions of "
        f"two cues, {(~crossed).sum()} of which a threshold can compute. Another had "
        f"{_STEP_TRIALS:,} simulated trials of four stimuli that are rewarded only some of the "
        "time.",
        [
            at_least(
                "the number of threshold functions learned",
                int(learned[~crossed].sum()),
                (~crossed).sum(),
            ),
            at_most("the number of others learned", int(learned[crossed].sum()), 0),
            at_least(
                "under partial reward, the activity's mean miss from the probability",
                float(abs(late - REWARDS).mean()),
                5 * MATCHED,
            ),
        ],
        [column_table("The mean is over the second half of training.", columns)],
        [
            bar_chart(
                "At any moment the unit is on or off. It never settles, and only its mean over "
                "trials follows the reward.",
                "stimulus",
                "activity",
                list("ABCD"),
                columns,
            )
        ],
    )


def _drawn(colours: str) -> units.WorkedExample:
    present = np.tile(_WHITE[:, None], _DRAWS)
    return units.WorkedExample(colours, present, [c == "W" for c in colours])


def bags_of_marbles(setting: Setting) -> Claim:
    """Whether units answer the slides' a priori question and their a posteriori one."""
    forward, backward = _drawn("WWBBB"), _drawn("WWWBB")
    _, likelihood, given = forward.for_units
    chance = float(np.exp(bayes_units.net_input(np.ones(2), likelihood, given)[0]))
    simulated = setting.rng("marbles").random((setting.trials, _DRAWS)) < _WHITE[0]
    share = float((simulated == forward.seen).all(axis=1).mean())

    patterns = all_patterns(_DRAWS)
    counts = np.where(patterns[..., None], _WHITE, 1 - _WHITE).prod(axis=1)
    weights = descend(Contingency(tuple("12345"), counts)).path[-1]
    ways = {name: p for name, p in units.answers(backward).items() if p is not None}
    trained, exact = float(activity(weights, np.array([backward.seen]))[0]), ways["PyMC"]
    whites = np.arange(_DRAWS + 1)
    sequences = np.arange(_DRAWS) < whites[:, None]
    formula = [
        bayes_units.bayes_formula(*backward._replace(seen=row).for_units)[0]
        for row in sequences.tolist()
    ]
    return Claim(
        "From a bag to its marbles, and back",
        f"{DAWSON}, on a priori and a posteriori probability",
        "Knowing that a bag is 25% white, one can say how likely the draws WWBBB are. The inverse "
        "problem is to say, from the draws WWWBB, how likely it is that they came from that bag. "
        "That takes rival hypotheses, and Bayes' rule.",
        "The slides give no answers and no rival, so we added a bag that is 75% white and as "
        f"likely. We drew {setting.trials:,} simulated handfuls for the first question. For the "
        "second we also trained a perceptron, with each of the five draws as a cue.",
        [
            within_error("the simulated draws' miss from e^net", share, chance, setting.trials),
            at_most(
                "the largest difference between PyMC, formula and units",
                float(np.ptp(list(ways.values()))),
                EXACT,
            ),
            at_most("the trained perceptron's miss from PyMC", abs(trained - exact), TRAINED),
        ],
        [
            ClaimTable(
                "The bag is the one that is 25% white.",
                ["question", "way", "answer"],
                [
                    ["p(WWBBB | bag)", "e^net, with no bias", f"{chance:.6f}"],
                    ["p(WWBBB | bag)", "simulated", f"{share:.6f}"],
                    *(
                        ["p(bag | WWWBB)", name, f"{p:.6f}"]
                        for name, p in {**ways, "trained perceptron": trained}.items()
                    ),
                ],
            )
        ],
        [
            Chart(
                "Each white marble in place of a black one divides the odds by nine.",
                "white marbles among five",
                "p(the 25% bag)",
                [
                    Series("Bayes' formula", whites, formula),
                    Series("perceptron", whites, activity(weights, sequences), "dots"),
                ],
            )
        ],
    )
