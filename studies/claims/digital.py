"""The claim about the digital perceptron, whose activation is a step."""

import numpy as np

from miasuite.models.contingency import all_patterns
from miasuite.network.perceptron import step
from miasuite.studies.claims.claim import DAWSON, Chart, Claim, Series, Table, at_least, at_most
from miasuite.studies.claims.perceptron import MATCHED, REWARDS
from miasuite.studies.claims.setting import Setting
from miasuite.support.arrays import Bools

# The convergence theorem allows 51 errors here at most, and an epoch without one is the end.
_EPOCHS, _TRIALS = 60, 4_000


def _learns(truth: Bools) -> bool:
    patterns = all_patterns(2)
    weights = step.train(np.tile(patterns, (_EPOCHS, 1)), np.tile(truth, _EPOCHS))[-1]
    return bool((step.activity(weights, patterns) == truth).all())


def step_perceptron(setting: Setting) -> Claim:
    """Whether a step unit learns just what a threshold can compute, and holds no probability."""
    functions = all_patterns(4)
    # Only XOR and its negation pit one diagonal of the truth table against the other.
    both, x, y, neither = functions.T
    crossed = (both == neither) & (x == y) & (both != x)
    learned = np.array([_learns(truth) for truth in functions])

    rng, stimuli = setting.rng("step"), np.eye(len(REWARDS), dtype=bool)
    shown = rng.integers(len(REWARDS), size=_TRIALS)
    path = step.train(stimuli[shown], rng.random(_TRIALS) < REWARDS[shown])
    late = np.array([step.activity(weights, stimuli) for weights in path[_TRIALS // 2 :]])
    columns = {"p(reward)": REWARDS, "last activity": late[-1], "mean activity": late.mean(axis=0)}
    return Claim(
        "A step unit learns logic, and not probabilities",
        f"{DAWSON}, on the digital perceptron",
        "The traditional perceptron has a step for its activation, and is a McCulloch-Pitts neuron "
        "that can be trained. It takes an analog activation to match a probability of reward.",
        f"We trained one by Rosenblatt's rule on each of the {len(functions)} logical functions of "
        f"two cues, {(~crossed).sum()} of which a threshold can compute. Another had {_TRIALS:,} "
        "simulated trials of four stimuli that are rewarded only some of the time.",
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
        [
            Table(
                "The mean is over the second half of training.",
                list(columns),
                list(zip(*columns.values(), strict=True)),
            )
        ],
        [
            Chart(
                "At any moment the unit is on or off. It never settles, and only its mean over "
                "trials follows the reward.",
                "stimulus",
                "activity",
                [Series(name, list("ABCD"), column) for name, column in columns.items()],
                bars=True,
            )
        ],
    )
