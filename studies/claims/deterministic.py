"""Claims about the deterministic networks: two that are exact, and three that are not."""

from itertools import islice

import numpy as np
from scipy.special import logit

from miasuite.comparison.judge.divergence import total_variation
from miasuite.models.display import Display
from miasuite.models.lexicon import Lexicon
from miasuite.models.specification import Specification
from miasuite.network.variants import ia1981
from miasuite.network.variants.catalogue import REFERENCE
from miasuite.studies.claims import survey
from miasuite.studies.claims.claim import (
    DISTORTION,
    EXACT,
    MCCLELLAND,
    Chart,
    Claim,
    ClaimTable,
    Series,
    Setting,
    at_least,
    at_most,
    bar_chart,
    english,
)
from miasuite.studies.claims.crossing import DEFAULT_BOUND
from miasuite.studies.claims.methods import method_marginals

_PROCEDURES = ("unidirectional", "pearl")
_DISPLAYS_EACH = 10
# Any wrong network has an error. This one must be nearer to counting twice than once.
_NEARER_TWICE = 1.5


def generated_model(length: int, rng: np.random.Generator) -> Specification:
    """Random words, counts, reliabilities and temperature; odd lengths get the non-word unit."""
    words = ["".join(row) for row in rng.choice(list("ABCDEFGH"), (60, length))]
    counts = {word: float(rng.lognormal(0, 2)) for word in words}
    return Specification(
        Lexicon.from_counts(counts, "generated"),
        letter_reliability=rng.uniform(0.6, 0.99),
        feature_reliability=rng.uniform(0.6, 0.99),
        nonword_probability=0.1 * (length % 2),
        temperature=rng.uniform(0.5, 2),
    )


def exact_procedures(setting: Setting) -> Claim:
    rng, rows, pairs = setting.rng("exact"), [], []
    for model in (generated_model(length, rng) for length in range(2, 7)):
        gaps = np.zeros(len(_PROCEDURES))
        for _ in range(_DISPLAYS_EACH):
            display = Display.from_values(
                rng.integers(-1, 2, (model.length, len(model.font.features)))
            )
            answers = [method_marginals(name, model, display) for name in (REFERENCE, *_PROCEDURES)]
            flat = np.array([[*a.words, *a.letters.ravel(), a.log_evidence] for a in answers])
            gaps = np.maximum(gaps, np.abs(flat[1:] - flat[0]).max(axis=1))
            pairs.append([a.letters[0].max() for a in answers])
        rows.append([model.length, len(model.words), model.temperature, *gaps.tolist()])
    exact, *found = np.array(pairs).T
    series = [Series(n, exact[i::2], found[i][i::2], "dots") for i, n in enumerate(_PROCEDURES)]
    return Claim(
        "Two procedures give the exact marginals",
        f"{MCCLELLAND}, Eq. 8 and Figure 7",
        "One can find a letter's posterior without interaction, by gathering the other positions' "
        "evidence apart for each position. Pearl's procedure does all positions at once: each "
        "letter pool divides its own message out of what the words send back.",
        f"We generated {len(rows)} lexicons with random settings and {_DISPLAYS_EACH} random "
        "displays for each, and compared every word, every letter and the log evidence with PyMC.",
        [
            at_most(f"the largest difference for {name}", np.max([r[3 + i] for r in rows]), EXACT)
            for i, name in enumerate(_PROCEDURES)
        ],
        [
            ClaimTable(
                "The largest difference from PyMC.", ["length", "words", "T", *_PROCEDURES], rows
            )
        ],
        [
            Chart(
                "The likeliest first letter of each display; the procedures take turns.",
                "PyMC",
                "procedure",
                [*series, Series("equal", (0.0, 1.0), (0.0, 1.0), "dashed")],
            )
        ],
    )


def double_counting(_: Setting) -> Claim:
    specification, crossing = english(), survey.crossing()
    letter, context = crossing.letters[0], crossing.contexts[1]
    runs: dict[str, tuple[str, dict[str, int]]] = {
        "PyMC": (REFERENCE, {}),
        "Pearl": ("pearl", {}),
        "undivided, 1 cycle": ("double-counting", {"cycles": 1}),
        "undivided, 20 cycles": ("double-counting", {"cycles": 20}),
    }
    unit = crossing.position, specification.font.index[letter]
    found = {
        label: np.array(
            [
                method_marginals(m, specification, d, **options).letters[unit]
                for d in crossing.displays[1]
            ]
        )
        for label, (m, options) in runs.items()
    }
    exact, pearl, once, _later = found.values()
    rows = [
        [level, *(f"{p:.5f}" for p in ps)]
        for level, *ps in zip(crossing.levels, *found.values(), strict=True)
    ]
    series = [
        Series(n, crossing.levels, logit(p), "joined") for n, p in found.items() if n != "Pearl"
    ]
    return Claim(
        "Feedback counts evidence twice, unless it is divided out",
        f"{MCCLELLAND}, on what was wrong with the original model",
        "If real-valued words hear from all the letters and send all of it back, each letter gets "
        "its own evidence a second time, and its activation is no longer its posterior.",
        f"We varied the evidence for {letter} in {context}, where both letters make a word, and "
        "ran the same network with and without Pearl's division.",
        [
            at_least(
                "the largest error without the division", float(abs(once - exact).max()), DISTORTION
            ),
            at_least(
                "the evidence's effect on the log odds without it, over its true effect,",
                float(np.diff(logit(once[[0, -1]]))[0] / np.diff(logit(exact[[0, -1]]))[0]),
                _NEARER_TWICE,
            ),
            at_most("the largest error with it", float(abs(pearl - exact).max()), EXACT),
        ],
        [
            ClaimTable(
                f"p({letter}) in the last position.", [f"features for {letter}", *found], rows
            )
        ],
        [
            Chart(
                "Without the division the network is too sure of itself.",
                f"features that favour {letter}",
                f"log odds of {letter}",
                series,
            )
        ],
    )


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
    caption = "The network as written. An exact one would leave no bars."
    bars = {"words": columns[0], "worst letters": columns[1]}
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
            ClaimTable(
                "The letter that is furthest from its posterior.",
                ["display", "letter", "posterior", "activation"],
                worst,
            ),
            ClaimTable(
                "Total variation from PyMC: as written, and with log Σ a·p.",
                ["display", "words", "letters", "words, changed", "letters, changed"],
                [[text, *row] for text, row in zip(texts, gaps, strict=True)],
            ),
        ],
        [bar_chart(caption, "", "total variation", texts, bars)],
    )


def original_model(setting: Setting) -> Claim:
    specification, cycles = english(), np.arange(1, 41)
    display, index = specification.display("WOR[RK]"), specification.font.index
    words, letters = map(
        np.array, zip(*islice(ia1981.activations(specification, display), len(cycles)), strict=True)
    )
    word_lines = [
        Series(w, cycles, words[:, specification.lexicon.index[w]])
        for w in ("WORK", "WORD", "WEAK")
    ]
    letter_lines = [Series(c, cycles, letters[:, 3, index[c]]) for c in "KRD"]
    exact, given = (
        method_marginals(name, specification, display).letters[3] for name in (REFERENCE, "ia-1981")
    )
    gap = total_variation(exact, given)
    return Claim(
        "The 1981 model shows context effects, but is not Bayesian",
        f"{MCCLELLAND}, on what was wrong with the original model",
        "The original interactive activation model shows how words help letters. But its "
        "activation rule bends the evidence before the softmax sees it, so its responses are not "
        "posteriors, and are not logistically additive.",
        f"We ran it with its own parameters for {len(cycles)} cycles on {display.text}, whose last "
        "position fits K and R equally, and on the additivity experiment.",
        [
            at_least(
                "K's lead over R in response probability",
                float(given[index["K"]] - given[index["R"]]),
                0.5,
            ),
            at_least("that pool's total variation from the posterior", gap, DISTORTION),
            at_least(
                "the interaction", survey.interaction("ia-1981", setting).interaction, DEFAULT_BOUND
            ),
        ],
        [
            ClaimTable(
                "The last position.",
                ["letter", "posterior", "1981 response"],
                [[c, exact[index[c]], given[index[c]]] for c in "KRD"],
            )
        ],
        [
            Chart(
                "WORK wins, and inhibits its neighbours.",
                "cycle",
                "activation",
                word_lines,
                title="words",
            ),
            Chart(
                "Feedback lifts K above R, but nothing pushes R down.",
                "cycle",
                "activation",
                letter_lines,
                title="last letter",
            ),
        ],
    )
