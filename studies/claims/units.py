"""Claims about one pool of units: Bayes' formula, choice, winner-take-all and iteration."""

from typing import NamedTuple

import numpy as np

from miasuite.comparison.judge.divergence import total_variation
from miasuite.network.variants import bayes_units, iterative, winner_take_all
from miasuite.studies.claims.claim import (
    EXACT,
    MCCLELLAND,
    STANDARD_ERRORS,
    Chart,
    Claim,
    ClaimTable,
    Series,
    Setting,
    at_least,
    at_most,
    bar_chart,
    column_table,
    shares,
    standard_error,
    within_error,
)
from miasuite.studies.claims.small_models import features_posterior
from miasuite.support.arrays import Floats


class WorkedExample(NamedTuple):
    """A question for Bayes' rule: `present` is p(feature | hypothesis), and None is not `seen`."""

    question: str
    present: Floats
    seen: list[bool | None]

    @property
    def prior(self) -> Floats:
        return np.full(len(self.present), 1 / len(self.present))

    @property
    def for_units(self) -> tuple[Floats, Floats, Floats]:
        """Prior, likelihood and given, with a unit for present and then one for absent."""
        given = [value is state for state in (True, False) for value in self.seen]
        return self.prior, np.hstack([self.present, 1 - self.present]), np.array(given, dtype=float)


# The steps of the iterative softmax that are run, and those that its chart shows.
_STEPS, _SHOWN = 200, 50
# Table 1: the letters T, U and I by the top bar, the middle upright and the bottom bar.
_T_U_I = np.where([[1, 1, 0], [0, 0, 1], [1, 1, 1]], 0.95, 0.05)
LONG_HAIR = WorkedExample("p(woman | long hair)", np.array([[0.8], [0.3]]), [True])
LETTER = WorkedExample("p(T | top, no middle, no bottom)", _T_U_I, [True, False, False])
MISSING = WorkedExample("p(T | top, middle, bottom not seen)", _T_U_I, [True, True, None])


def answers(example: WorkedExample) -> dict[str, float | None]:
    """The posterior of the first hypothesis, each way. A logistic unit needs just two."""
    inputs, is_binary = example.for_units, len(example.present) == 2
    return {
        "formula": float(bayes_units.bayes_formula(*inputs)[0]),
        "softmax pool": float(bayes_units.softmax_pool(*inputs)[0]),
        "logistic unit": bayes_units.logistic_unit(*inputs) if is_binary else None,
        "PyMC": float(features_posterior(example.prior, example.present, example.seen)[0]),
    }


def bayes_by_units(_: Setting) -> Claim:
    found = {example.question: answers(example) for example in (LONG_HAIR, LETTER, MISSING)}
    woman, letter, missing = ([p for p in row.values() if p is not None] for row in found.values())
    ways = list(found[LONG_HAIR.question])
    rows = [
        [q, *("–" if p is None else f"{p:.6f}" for p in row.values())] for q, row in found.items()
    ]
    pools = {
        "bottom absent": MISSING._replace(seen=[True, True, False]),
        "bottom not seen": MISSING,
    }
    bars = {name: bayes_units.softmax_pool(*example.for_units) for name, example in pools.items()}
    spread = max(float(np.ptp(row)) for row in (woman, letter, missing))
    return Claim(
        "Units compute Bayes' formula",
        f"{MCCLELLAND}, Eqs. 1, 5 and 6, and Table 1",
        "Give each unit the log of a prior as its bias and the logs of likelihoods as its weights, "
        "and the softmax returns the posterior. For two hypotheses, one logistic unit is enough. "
        "Evidence that is missing sends no input, which differs from a feature seen to be absent.",
        "We worked the paper's two examples, and one with a hidden feature, by the formula, by "
        "units, and by summing out a PyMC model.",
        [
            at_most("the miss from 0.727 for long hair", max(abs(p - 0.727) for p in woman), 5e-4),
            at_most("the miss from 0.9048 for T", max(abs(p - 0.9048) for p in letter), 5e-5),
            at_most("the largest difference between two ways", spread, EXACT),
        ],
        [ClaimTable("A logistic unit takes two hypotheses only.", ["question", *ways], rows)],
        [
            bar_chart(
                "The top bar and the upright are present. An absent bottom bar decides for T; a "
                "hidden one leaves T and I level.",
                "letter unit",
                "activation",
                list("TUI"),
                bars,
            )
        ],
    )


def response_policies(setting: Setting) -> Claim:
    net = bayes_units.net_input(*LETTER.for_units)
    trials, rng = setting.trials, setting.rng("choice")
    temperatures = np.geomspace(0.1, 100, 13)
    # From PyMC, so that a wrong softmax cannot agree with itself.
    posterior = features_posterior(LETTER.prior, LETTER.present, LETTER.seen)
    expected = posterior ** (1 / temperatures[:, None])
    expected /= expected.sum(axis=1, keepdims=True)
    found = np.array([shares(bayes_units.match(net, trials, rng, t), 3) for t in temperatures])
    truth = rng.choice(3, trials, p=posterior)
    right = {
        "maximising": np.mean(truth == bayes_units.maximise(net)),
        "matching (T = 1)": np.mean(truth == bayes_units.match(net, trials, rng)),
        "T = 100": np.mean(truth == bayes_units.match(net, trials, rng, 100.0)),
    }
    gain = float(right["maximising"] - right["matching (T = 1)"])
    margin = STANDARD_ERRORS * float(standard_error(gain, trials))
    series = [
        Series(label, temperatures, values[:, i], style, colour=i)
        for i, letter in enumerate("TUI")
        for label, values, style in ((letter, expected, "line"), ("", found, "dots"))
    ]
    return Claim(
        "Maximising, matching and temperature",
        f"{MCCLELLAND}, on decision policies",
        "Choosing the likeliest hypothesis is right most often. Choosing each as often as its "
        "posterior is probability matching. Temperature spans these and goes on to guessing.",
        f"We let the T, U, I pool choose {trials:,} times at each of {len(temperatures)} "
        "temperatures, and scored policies against letters drawn from the posterior.",
        [
            within_error(
                "the largest miss from the posterior to the 1 / T", found, expected, trials
            ),
            at_least("the share that maximises at T = 0.1", float(found[0, 0]), 0.999),
            at_most(
                "the miss from even guessing at T = 100", float(abs(found[-1] - 1 / 3).max()), 0.05
            ),
            at_least("maximising's lead over matching", gain, margin),
        ],
        [ClaimTable("Simulated trials.", ["policy", "share right"], list(right.items()))],
        [
            Chart(
                "Lines are the tempered posterior, and dots the choices. U and I coincide.",
                "temperature",
                "share of choices",
                series,
                log="x",
            )
        ],
    )


def noisy_winner(setting: Setting) -> Claim:
    posterior, trials = np.array([0.5, 0.25, 0.15, 0.07, 0.03]), setting.trials
    rules = {
        "extreme-value noise": winner_take_all.with_extreme_value_noise,
        "Gaussian noise": winner_take_all.with_gaussian_noise,
    }
    found = {
        name: shares(rule(np.log(posterior), trials, setting.rng(name)), len(posterior))
        for name, rule in rules.items()
    }
    extreme, gaussian = found.values()
    columns, units = {"softmax": posterior, **found}, list("ABCDE")
    allowed = 0.05 + float(standard_error(posterior, trials).sum())
    return Claim(
        "Winner-take-all with noise is the softmax",
        f"{MCCLELLAND}, on noise in the net input",
        "If every net input gets noise and the largest wins, the choices follow the softmax: "
        "exactly if the noise has the extreme-value distribution, and nearly if it is Gaussian.",
        f"Five units competed {trials:,} times under each noise, with the two variances equal. "
        "We take “nearly” as 0.05 in total variation, plus the sampling error.",
        [
            within_error("the largest miss with extreme-value noise", extreme, posterior, trials),
            at_most(
                "the total variation with Gaussian noise",
                total_variation(gaussian, posterior),
                allowed,
            ),
        ],
        [column_table("The share of wins.", {"unit": units, **columns})],
        [bar_chart("Who wins, by the kind of noise.", "unit", "share of wins", units, columns)],
    )


def iterative_softmax(_: Setting) -> Claim:
    """Whether units that inhibit each other by their activations come to the softmax."""
    net = bayes_units.net_input(*LETTER.for_units)
    posterior = features_posterior(LETTER.prior, LETTER.present, LETTER.seen)
    courses = {
        "divided by Σ ρ": iterative.divided_by_activations(net, _STEPS),
        "divided by what Σ ρ builds up": iterative.divided_by_inhibition(net, _STEPS),
    }
    final = {name: course[-1] for name, course in courses.items()}
    divided, built_up = final.values()

    def miss(activations: Floats) -> float:
        return float(abs(activations - posterior).max())

    lines = [Series(n, np.arange(1, _SHOWN + 1), c[:_SHOWN, 0]) for n, c in courses.items()]
    lines.append(Series("", (1, _SHOWN), [posterior[0]] * 2, "dashed"))
    return Claim(
        "The softmax can be reached by iteration",
        f"{MCCLELLAND}, on lateral inhibition",
        "Units need not inhibit each other by their exponentiated net inputs. If net inputs build "
        "up gradually, and the denominator relies on the activations ρ, the pool should converge "
        "to the same result.",
        f"The paper gives no equation, so we ran two readings for {_STEPS} steps on the T, U, I "
        "pool. The plain one divides by Σ ρ, which can rest only where Σ ρ is the square root of "
        "the softmax's denominator. In the other, the divisor grows while Σ ρ is above 1 and "
        "shrinks while it is below.",
        [
            at_most("dividing by Σ ρ, the largest miss from the posterior", miss(divided), EXACT),
            at_most("that miss once the sum is scaled to 1", miss(divided / divided.sum()), EXACT),
            at_most("with a divisor that builds up, the largest miss", miss(built_up), EXACT),
        ],
        [column_table("The final activations.", {"unit": "TUI", "posterior": posterior, **final})],
        [Chart("The unit for T. The dashed line is its posterior.", "step", "activation", lines)],
    )
