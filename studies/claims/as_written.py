"""Two networks that the paper describes in words alone, built as the words have them."""

import numpy as np

from miasuite.comparison.judge.divergence import total_variation
from miasuite.network.variants import bayes_units, iterative
from miasuite.network.variants.catalogue import REFERENCE
from miasuite.studies.claims import survey
from miasuite.studies.claims.claim import MCCLELLAND, Chart, Claim, Series, Table, at_most
from miasuite.studies.claims.methods import method_marginals
from miasuite.studies.claims.setting import EXACT, Setting, english
from miasuite.studies.claims.small_models import features_posterior
from miasuite.studies.claims.units import LETTER
from miasuite.support.arrays import Floats

_STEPS, _SHOWN = 200, 50


def continuous_one_way(_: Setting) -> Claim:
    """Whether softmax activations, sent one way through MIA's weights, give the marginals."""
    specification, gaps, worst = english(), [], []
    texts = (*survey.DISPLAYS, "WOR[RK]", "_OO[RK]")
    for display in map(specification.display, texts):
        exact, literal, mended = (
            method_marginals(name, specification, display)
            for name in (REFERENCE, "continuous", "unidirectional")
        )
        gaps.append(
            [
                total_variation(getattr(found, pool), getattr(exact, pool))
                for found in (literal, mended)
                for pool in ("words", "letters")
            ]
        )
        p, letter = np.unravel_index(
            abs(literal.letters - exact.letters).argmax(), exact.letters.shape
        )
        unit = f"{specification.font.letters[letter]} at {p + 1}"
        worst.append([display.text, unit, exact.letters[p, letter], literal.letters[p, letter]])
    columns = np.array(gaps).T
    return Claim(
        "Continuous activations, sent one way, are exact",
        f"{MCCLELLAND}, on what was wrong with the original model",
        "Keep MIA's weights, let the activations be the softmax's continuous values, and let them "
        "flow one way as in Figure 7A. They should then be exactly the probabilities, because the "
        "softmax undoes the logs in the net inputs.",
        "We built that network. Its net input is Σ a·log p, a mean of logs, where Eq. 8 needs "
        "log Σ a·p, the log of a mean. The two agree when the sending pool has just one unit on, "
        "as the feature pools have, and as every pool has in MIA. So the text needs one more "
        "change: each pool must send log Σ a·p, as our unidirectional method does.",
        [
            at_most(f"the largest total variation over {pool}", float(column.max()), EXACT)
            for pool, column in zip(("words", "letters"), columns, strict=False)
        ],
        [
            Table(
                "The letter that is furthest from its posterior.",
                ["display", "letter", "posterior", "activation"],
                worst,
            ),
            Table(
                "Total variation from PyMC: as written, and with log Σ a·p.",
                ["display", "words", "letters", "words, changed", "letters, changed"],
                [[text, *row] for text, row in zip(texts, gaps, strict=True)],
            ),
        ],
        [
            Chart(
                "The network as written. An exact one would leave no bars.",
                "",
                "total variation",
                [Series("words", texts, columns[0]), Series("worst letters", texts, columns[1])],
                bars=True,
            )
        ],
    )


def iterative_softmax(_: Setting) -> Claim:
    """Whether units that inhibit each other by their activations come to the softmax."""
    net = bayes_units.net_input(*LETTER.for_units)
    posterior = features_posterior(LETTER.prior, LETTER.present, LETTER.seen)
    courses = {
        "divided by Σ ρ": iterative.divided_by_activations(net, _STEPS),
        "divided by what Σ ρ builds up": iterative.divided_by_inhibition(net, _STEPS),
    }
    plain, built_up = (course[-1] for course in courses.values())

    def miss(activations: Floats) -> float:
        return float(abs(activations - posterior).max())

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
            at_most("dividing by Σ ρ, the largest miss from the posterior", miss(plain), EXACT),
            at_most("that miss once the sum is scaled to 1", miss(plain / plain.sum()), EXACT),
            at_most("with a divisor that builds up, the largest miss", miss(built_up), EXACT),
        ],
        [
            Table(
                "The final activations.",
                ["unit", "posterior", *courses],
                list(zip("TUI", posterior, plain, built_up, strict=True)),
            )
        ],
        [
            Chart(
                "The unit for T. The dashed line is its posterior.",
                "step",
                "activation",
                [
                    *(
                        Series(n, np.arange(1, _SHOWN + 1), c[:_SHOWN, 0])
                        for n, c in courses.items()
                    ),
                    Series("", (1, _SHOWN), [posterior[0]] * 2, "dashed"),
                ],
            )
        ],
    )
