"""Claims about what words do for letters: the word superiority effect, and its time course."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from miasuite.models.display import UNOBSERVED
from miasuite.models.exact.word_posterior import marginals_of, posterior_of
from miasuite.models.specification import Specification
from miasuite.network.mia import first_letters
from miasuite.network.sampling import run_chains, run_trials
from miasuite.network.variants import ia1981
from miasuite.network.weights import Network
from miasuite.studies.claims import survey
from miasuite.studies.claims.claim import (
    MCCLELLAND,
    STANDARD_ERRORS,
    Chart,
    Claim,
    ClaimTable,
    Series,
    Setting,
    at_least,
    column_table,
    english,
    within_error,
)
from miasuite.studies.design.items import forced_choice
from miasuite.support.arrays import Floats, Ints

_ITEMS, _CYCLES = 1_000, 100
_VISIBILITIES = (0.1, 0.2, 0.3, 0.4, 0.6, 0.8)
_TESTED = 3


class Items(NamedTuple):
    """Forced choices: `strings` (item, position) by condition, and what each item asks."""

    strings: dict[str, Ints]
    position: Ints
    target: Ints
    foil: Ints


def reicher_items(specification: Specification, count: int, rng: np.random.Generator) -> Items:
    """Items whose two choices both make a word, so knowing words gives no edge in guessing."""
    frames = defaultdict(list)
    for index, word in enumerate(specification.lexicon.words):
        for p in range(len(word)):
            frames[p, word[:p] + word[p + 1 :]].append(index)
    pairs = [(p, a, b) for (p, _), words in frames.items() for a in words for b in words if a != b]
    position, shown, other = rng.choice(pairs, count).T
    words = specification.spellings[shown]
    is_target = np.arange(specification.length) == position[:, None]
    consonants = [
        i for i, letter in enumerate(specification.font.letters) if letter not in "AEIOUY"
    ]
    strings = {
        "word": words,
        "among consonants": np.where(is_target, words, rng.choice(consonants, words.shape)),
        "alone": np.where(is_target, words, UNOBSERVED),
    }
    return Items(strings, position, words[is_target], specification.spellings[other][is_target])


def _accuracy(items: Items, values: Ints, setting: Setting, rng: np.random.Generator) -> Floats:
    """Forced-choice accuracy by item, for MIA and the posterior. Any third letter is a guess."""
    specification, item = english(), np.arange(_ITEMS)
    each = max(10, setting.trials // (10 * _ITEMS))
    network = Network.from_specification(specification)
    _, letters = run_trials(network, values, each, _CYCLES, rng, threads=setting.threads).joint()
    seen = letters.reshape(_ITEMS, each, -1)[item, :, items.position]
    exact = marginals_of(specification, values).letters[item, items.position]
    pair = (items.target, items.foil)
    drawn = forced_choice(*((seen == each[:, None]).mean(axis=1) for each in pair))
    return np.array([drawn, forced_choice(*(exact[item, each] for each in pair))])


def word_superiority(setting: Setting) -> Claim:
    specification, rng = english(), setting.rng("word superiority")
    items = reicher_items(specification, _ITEMS, rng)
    matrix = specification.font.matrix.astype(np.int8)
    fog, scores = rng.random((_ITEMS, specification.length, matrix.shape[1])), {}
    for name, strings in items.strings.items():
        clear = np.where(strings[..., None] == UNOBSERVED, UNOBSERVED, matrix[strings])
        shown = (np.where(fog < visible, clear, UNOBSERVED) for visible in _VISIBILITIES)
        scores[name] = np.array([_accuracy(items, values, setting, rng) for values in shown])
    checks = []
    for name in list(scores)[1:]:
        lead = scores["word"][_TESTED, 0] - scores[name][_TESTED, 0]
        what = f"with {_VISIBILITIES[_TESTED]:.0%} visible, a word's lead over a letter {name}"
        checks.append(at_least(what, lead.mean(), STANDARD_ERRORS * lead.std() / np.sqrt(_ITEMS)))
    means = {name: score.mean(axis=-1) for name, score in scores.items()}
    of_mia = {name: mean[:, 0] for name, mean in means.items()}
    series = [
        Series(label, _VISIBILITIES, mean[:, model], style, colour=i)
        for i, (name, mean) in enumerate(means.items())
        for model, (label, style) in enumerate([(name, "joined"), ("", "dashed")])
    ]
    return Claim(
        "The word superiority effect",
        f"{MCCLELLAND}, after Reicher (1969)",
        "People see a letter more accurately in a word than by itself. The interactive models "
        "explain this by the support that a letter gets from the words it could be part of.",
        f"We simulated {_ITEMS:,} forced choices between two letters that both make a word, with "
        f"features hidden at random. MIA answers with the letter it holds after {_CYCLES} cycles, "
        f"and guesses if that is neither. The margins are {STANDARD_ERRORS} standard errors.",
        checks,
        [column_table("MIA's accuracy.", {"share of features visible": _VISIBILITIES, **of_mia})],
        [
            Chart(
                "Solid lines are MIA, and dashed ones the exact posterior.",
                "share of features visible",
                "accuracy",
                series,
            )
        ],
    )


def time_course(setting: Setting) -> Claim:
    specification, rng = english(), setting.rng("time course")
    network, trials = Network.from_specification(specification), setting.trials // survey.THRIFT
    texts, k, r = ("WOR[RK]", "_OO[RK]", "FOU[RK]"), *(specification.font.index[c] for c in "KR")
    cycles = max(40, *(survey.mia_cycles(text, setting.tolerance) for text in texts))
    mia, old, rows = [], [], []
    for i, display in enumerate(map(specification.display, texts)):
        first = first_letters(
            network, np.tile(network.bottom_up(display.values), (trials, 1, 1)), rng
        )
        _, letters = run_chains(
            network, display, trials, cycles, 0, rng, threads=setting.threads, start=first
        ).joint()
        course = (np.column_stack([first[:, 3], letters[:, 3].reshape(trials, -1)]) == k).mean(
            axis=0
        )
        exact = posterior_of(specification, display).letters[3, k]
        rows.append([display.text, course[0], course[1], course[-1], exact])
        mia += [
            Series(display.text, np.arange(41), course[:41], colour=i),
            Series("", (0, 40), [exact] * 2, "dashed", colour=i),
        ]
        responses = [
            m.letters[0, 3, k] / m.letters[0, 3, [k, r]].sum()
            for m in ia1981.stage_responses(specification, [(display, 1)] * 40)
        ]
        old.append(Series(display.text, np.arange(1, 41), responses))
    before, once, after, exact_ones = np.array([row[1:] for row in rows]).T
    return Claim(
        "Context arrives after the stimulus",
        f"{MCCLELLAND}, steps 1 to 7",
        "The first letters are chosen from the features alone. Context reaches them only through "
        "the words, as the network settles. (The paper leaves a fit to human time courses open.)",
        f"We followed {trials:,} trials on each of three displays whose last position fits K and R "
        "equally, and counted those that hold K after each cycle.",
        [
            within_error(
                "before any cycle, the displays' largest miss from their mean",
                before,
                before.mean(),
                trials,
            ),
            at_least(
                "after one cycle, the difference between WOR and FOU", once[0] - once[-1], 0.5
            ),
            within_error(
                f"after {cycles} cycles, the largest miss from the posterior",
                after,
                exact_ones,
                trials,
            ),
        ],
        [
            ClaimTable(
                "The share of trials that hold K.",
                ["display", "at the start", "1 cycle", f"{cycles} cycles", "posterior"],
                rows,
            )
        ],
        [
            Chart(
                "A clear context acts in a few cycles, and a partial one more slowly. Dashed "
                "lines are the posterior.",
                "cycle",
                "p(K)",
                mia,
                title="MIA",
            ),
            Chart(
                "In the 1981 model context builds up gradually.",
                "cycle",
                "p(K) / (p(K) + p(R))",
                old,
                title="the 1981 model",
            ),
        ],
    )
