"""The claim about three cues, two of which may interact. The design is ours."""

import numpy as np

from miasuite.models.contingency import Contingency, all_patterns
from miasuite.network.perceptron.analog import activity, train
from miasuite.studies.claims.claim import (
    DAWSON,
    Chart,
    Claim,
    ClaimTable,
    Series,
    Setting,
    at_least,
)
from miasuite.studies.claims.cues import r_squared
from miasuite.support.arrays import Floats

# The mean R² and its standard deviation in the slides' Table 5-20.
PUBLISHED = {
    "independent": (0.93, 0.04),
    "high AND": (0.82, 0.03),
    "high XOR": (0.52, 0.05),
    "low AND": (0.95, 0.01),
    "low XOR": (0.90, 0.03),
}
PERCEPTRONS = 100
_EACH_PATTERN, _TRIALS, _RATE = 200, 50_000, 0.01
_PATTERNS = all_patterns(3)


def reward_probabilities(condition: str) -> Floats:
    """The chance of reward for each pattern. Its sources act apart, and so make a noisy OR."""
    a, b, c = _PATTERNS.T
    if condition == "independent":
        sources = [0.7 * a, 0.6 * b, 0.3 * c]
    else:
        level, logic = condition.split()
        sources = [
            0.7 * a,
            (0.6 if level == "high" else 0.3) * (b & c if logic == "AND" else b ^ c),
        ]
    return np.asarray(1 - np.prod(1 - np.array(sources), axis=0))


def _responses(probabilities: Floats, rng: np.random.Generator) -> Floats:
    """One perceptron's responses, after training on a simulated set of trials of its own."""
    rewards = rng.binomial(_EACH_PATTERN, probabilities)
    table = Contingency(tuple("ABC"), np.column_stack([rewards, _EACH_PATTERN - rewards]))
    return activity(train(table, _TRIALS, _RATE, rng)[1][-1], _PATTERNS)


def interacting_cues(setting: Setting) -> Claim:
    rows, means, deviations, typical = [], {}, [], {}
    for condition, published in PUBLISHED.items():
        truth, rng = reward_probabilities(condition), setting.rng("three cues", condition)
        responses = [_responses(truth, rng) for _ in range(PERCEPTRONS)]
        fits = np.array([r_squared(response, truth) for response in responses], dtype=float)
        means[condition], typical[condition] = float(fits.mean()), np.mean(responses, axis=0)
        deviations.append(float(fits.std(ddof=1)))
        rows.append([condition, *(f"{x:.2f}" for x in (fits.mean(), deviations[-1], *published))])
    others = min(mean for condition, mean in means.items() if condition != "high XOR")
    eased = min(means[f"low {logic}"] - means[f"high {logic}"] for logic in ("AND", "XOR"))
    slides, slides_sd = zip(*PUBLISHED.values(), strict=True)
    labels = ["".join(np.array(list("ABC"))[pattern]) or "none" for pattern in _PATTERNS]
    return Claim(
        "Interacting cues defeat the perceptron",
        f"{DAWSON}, Tables 5-18 and 5-20",
        "With three cues, perceptrons estimate the reward well unless two cues interact. They do "
        "worst when the interaction is an XOR that carries a high reward.",
        "The slides do not give the design, so this one is ours. Cue A rewards with probability "
        "0.7, and the AND or XOR of B and C with 0.6 (high) or 0.3 (low), combined as a noisy OR; "
        "independent cues reward with 0.7, 0.6 and 0.3. It was chosen to land near the published "
        f"values, so it shows that such a design exists and confirms nothing. Each of "
        f"{PERCEPTRONS} perceptrons a condition "
        f"learns from its own {_EACH_PATTERN} simulated trials of every pattern.",
        [
            at_least(
                "the gap in R² from high XOR up to the next worst", others - means["high XOR"], 0.15
            ),
            at_least("the smaller gain in R² from high to low reward", eased, 0.02),
        ],
        [
            ClaimTable(
                "R² between responses and the probabilities of reward.",
                ["condition", "our mean", "our SD", "published mean", "published SD"],
                rows,
            )
        ],
        [
            Chart(
                "Means, with one standard deviation each way.",
                "",
                "R²",
                [
                    Series("published", list(means), slides, error=slides_sd),
                    Series("ours", list(means), list(means.values()), error=deviations),
                ],
                bars=True,
            ),
            Chart(
                "High XOR: no sum of weights can favour B alone and C alone but not both.",
                "cues present",
                "probability of reward",
                [
                    Series("true", labels, reward_probabilities("high XOR")),
                    Series("perceptrons' mean", labels, typical["high XOR"]),
                ],
                bars=True,
            ),
        ],
        counted=False,
    )
