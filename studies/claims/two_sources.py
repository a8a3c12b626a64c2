"""The claim that the 1981 model is not additive even with no feedback at all."""

from dataclasses import replace

import numpy as np

from miasuite.models.display import Display
from miasuite.models.lexicon import Lexicon
from miasuite.models.specification import Specification
from miasuite.network.variants import ia1981
from miasuite.network.variants.catalogue import REFERENCE
from miasuite.studies.claims.additivity import computed_interaction, interaction_of
from miasuite.studies.claims.charts import additivity_chart
from miasuite.studies.claims.claim import MCCLELLAND, Claim, Table, at_least, at_most
from miasuite.studies.claims.crossing import DEFAULT_BOUND, Crossing
from miasuite.studies.claims.setting import EXACT, Setting

# They differ in four features, which make two sources of two.
_LETTERS = ("F", "H")
_LEVELS = (-2, -1, 0, 1, 2)


def two_sources() -> tuple[Specification, Crossing]:
    """A letter alone, and a crossing in which a second source of features takes context's place.

    The one word is a letter that no display fits, so it never becomes active and sends nothing.
    """
    specification = Specification(Lexicon.from_counts({"X": 1}))
    font = specification.font
    patterns = font.matrix[[font.index[letter] for letter in _LETTERS]]
    sources = np.flatnonzero(patterns[0] != patterns[1]).reshape(2, -1)

    def shown(*levels: int) -> Display:
        values = specification.display(f"[{''.join(_LETTERS)}]").values.copy()
        for source, level in zip(sources, levels, strict=True):
            values[0, source[: abs(level)]] = patterns[int(level < 0), source[: abs(level)]]
        return Display.from_values(values, font)

    displays = tuple(tuple(shown(other, level) for level in _LEVELS) for other in _LEVELS)
    names = tuple(f"other source {level:+d}" for level in _LEVELS)
    return specification, Crossing(names, _LETTERS, 0, _LEVELS, displays)


def bottom_up_sources(_: Setting) -> Claim:
    """Whether two sets of features fail to add in the 1981 model, and its activations are why."""
    specification, crossing = two_sources()
    first, second = (specification.font.index[letter] for letter in _LETTERS)
    net = ia1981.LETTER_SCALE * np.array(
        [[ia1981.feature_input(specification, d)[0] for d in row] for row in crossing.displays]
    )
    odds = net[..., first] - net[..., second]
    found = {
        "the 1981 model": computed_interaction(specification, crossing, "ia-1981"),
        "a softmax of its net inputs": interaction_of(odds, np.zeros_like(odds)),
        "the posterior": computed_interaction(specification, crossing, REFERENCE),
    }
    original, of_net_inputs, _exact = (each.interaction for each in found.values())
    return Claim(
        "The 1981 model is not additive even without feedback",
        f"{MCCLELLAND}, reporting McClelland (1991)",
        "Feedback was blamed, but the original model fails logistic additivity even when two "
        "sources of bottom-up evidence are combined. The cause is that it takes the softmax of "
        "activations, and not of net inputs.",
        f"We showed one letter, with no word active. The four features that tell {_LETTERS[0]} "
        f"from {_LETTERS[1]} made two sources of two, crossed at {len(_LEVELS)} levels each.",
        [
            at_least("the interaction of the 1981 model", original, DEFAULT_BOUND),
            at_most("the interaction with a softmax of its net inputs", of_net_inputs, EXACT),
        ],
        [
            Table(
                "The root mean square left after the best additive fit, in log odds.",
                ["response", "interaction"],
                [[name, each.interaction] for name, each in found.items()],
            )
        ],
        [
            replace(
                additivity_chart(crossing, found[name], name),
                caption=f"From {name}. The lines are parallel if the two sources add.",
            )
            for name in list(found)[:2]
        ],
    )
