"""Classic experiments with a brief display and a mask, on MIA and on the 1981 model.

These are findings about people. Only their directions are tested, and no setting is fitted.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from miasuite.models.display import UNOBSERVED
from miasuite.network.sampling import stage_ends
from miasuite.network.variants.ia1981 import stage_responses
from miasuite.network.weights import Network
from miasuite.studies.claims.claim import (
    STANDARD_ERRORS,
    Chart,
    Claim,
    ClaimCheck,
    ClaimTable,
    Series,
    Setting,
    at_least,
    at_most,
    english,
)
from miasuite.studies.claims.reicher import (
    FEW,
    LETTER,
    MANY,
    NONWORD,
    PSEUDOWORD,
    WORD,
    LetterPair,
    constraint_pairs,
    reicher_pairs,
)
from miasuite.studies.design.items import forced_choice
from miasuite.support.arrays import Floats, Ints

_PAIRS_A_POSITION, _MASK_CYCLES, _TRIALS_A_VIEW = 40, 3, 10
# The accuracy at this cycle of the mask is the one that is tested.
_READ_AT = 1
# An advantage counts as none under this share of the lead of a word over a letter alone. A bound
# on accuracy itself would pass any network that the mask brings near to chance.
_NO_ADVANTAGE = 0.25
# No lead is smaller than this and still a lead: two networks that are alike differ by rounding.
_LEAST_LEAD = 0.001

# Each stage's feature values (display, position, feature), and its cycles.
Stacked = Sequence[tuple[Ints, int]]


class Observer(NamedTuple):
    """A network, the `cycles` of its brief display, and the share of features `visible` to it.

    `letters(stages, feedback, rng, threads)` gives each display's letter probabilities at the end
    of each stage, shape (stage, display, position, letter).
    """

    letters: Callable[[Stacked, bool, np.random.Generator, int | None], Floats]
    cycles: int
    visible: float


def _mia(stages: Stacked, feedback: bool, rng: np.random.Generator, threads: int | None) -> Floats:
    specification = english()
    network = Network.from_specification(specification)
    network = network if feedback else replace(network, feedback=0.0)
    shares = np.zeros((len(stages), len(stages[0][0]), *network.letter_word.shape[:2]))
    display = np.arange(shares.shape[1]).repeat(_TRIALS_A_VIEW)[:, None]
    ends = stage_ends(network, stages, _TRIALS_A_VIEW, rng, threads=threads)
    for share, draws in zip(shares, ends, strict=True):
        np.add.at(share, (display, np.arange(share.shape[1]), draws.joint()[1]), 1 / _TRIALS_A_VIEW)
    return shares


def _ia1981(stages: Stacked, feedback: bool, *_: object) -> Floats:
    ends = stage_responses(english(), stages, feedback=feedback)
    return np.array([response.letters for response in ends])


# MIA reads a clear letter at once and without error, so its exposure is a share of the features.
# The 1981 model takes time instead.
OBSERVERS = {"MIA": Observer(_mia, 3, 0.4), "the 1981 model": Observer(_ia1981, 15, 1.0)}


def _accuracy(
    name: str, pairs: Sequence[LetterPair], condition: str, setting: Setting, early: bool = False
) -> Floats:
    """Forced-choice accuracy as the mask comes and after each of its cycles, shape (cycle, pair).

    With `early`, the context is first shown alone for as long again. Every condition hides the
    same features, and a letter alone gets no help from words.
    """
    observer, specification = OBSERVERS[name], english()
    font, rng = specification.font, setting.rng("masks", name)
    views = min(max(setting.trials // (30 * len(pairs)), 5), 100) if observer.visible < 1 else 1
    texts = [pair.shown(condition, letter) for pair in pairs for letter in pair.letters]
    values = np.repeat([specification.display(text).values for text in texts], views, axis=0)
    values[rng.random(values.shape) >= observer.visible] = UNOBSERVED
    trial, position = np.arange(len(values)), np.repeat([p.position for p in pairs], 2 * views)
    letters = np.array([[font.index[letter] for letter in pair.letters] for pair in pairs])
    target, foil = (np.repeat(each, views) for each in (letters, letters[:, ::-1]))

    mask = np.broadcast_to(
        font.matrix[font.index["X"]] | font.matrix[font.index["O"]], values.shape
    )
    stages = [(values, observer.cycles), *[(mask.astype(np.int8), 1)] * _MASK_CYCLES]
    if early:
        context = values.copy()
        context[trial, position] = UNOBSERVED
        stages.insert(0, (context, observer.cycles))
    seen = observer.letters(stages, condition != LETTER, rng, setting.threads)[int(early) :]
    right = forced_choice(seen[:, trial, position, target], seen[:, trial, position, foil])
    return np.asarray(right.reshape(len(right), len(pairs), -1).mean(axis=-1))


def _margin(gaps: Floats, contexts: Sequence[str]) -> float:
    """The margin of error of the mean gap. Pairs that share one of `contexts` count as one."""
    units = np.unique(contexts, return_inverse=True)[1] if contexts else np.arange(len(gaps))
    sums = np.bincount(units, gaps - gaps.mean())
    return float(STANDARD_ERRORS * sums.std(ddof=1) * np.sqrt(len(sums)) / len(gaps))


def _leads(what: str, better: Floats, worse: Floats, contexts: Sequence[str] = ()) -> ClaimCheck:
    gaps = better[_READ_AT] - worse[_READ_AT]
    mean, margin = float(gaps.mean()), _margin(gaps, contexts)
    check = at_least(what, mean, max(margin, _LEAST_LEAD))
    return replace(check, decided=check.holds or mean + margin < _LEAST_LEAD)


def _level(what: str, gaps: Floats, bound: float, contexts: Sequence[str] = ()) -> ClaimCheck:
    """Whether the mean of `gaps` is surely under `bound`, surely over it, or neither."""
    mean, margin = float(gaps.mean()), _margin(gaps, contexts)
    check = at_most(f"{what} ({mean:.2g}), plus its margin,", mean + margin, bound)
    return replace(check, decided=check.holds or bool(mean - margin > bound))


def _method(pairs: Sequence[LetterPair], design: str) -> str:
    mia, old = OBSERVERS.values()
    return (
        f"We simulated forced choices within {len(pairs)} pairs of letters, {design}. Each letter "
        f"is shown in turn, and a letter alone gets no help from words. MIA sees {mia.visible:.0%} "
        f"of the features for {mia.cycles} cycles, and the 1981 model all of them for "
        f"{old.cycles}. Then comes a mask of X and O overlaid, and the answer is read after its "
        f"first cycle. The margins are {STANDARD_ERRORS} standard errors over pairs, and an "
        "effect that is too near its limit to call is undecided."
    )


def _shown(scores: dict[str, dict[str, Floats]]) -> tuple[list[ClaimTable], list[Chart]]:
    """The mean accuracy of each network and condition, through the mask."""
    cycles = list(range(_MASK_CYCLES + 1))
    means = {
        name: {condition: score.mean(axis=1) for condition, score in conditions.items()}
        for name, conditions in scores.items()
    }
    table = ClaimTable(
        "Accuracy as the mask comes, and after each of its cycles. Chance is 0.5.",
        ["network", "condition", "at its onset", *(f"cycle {cycle}" for cycle in cycles[1:])],
        [[name, key, *mean.tolist()] for name in means for key, mean in means[name].items()],
    )
    charts = [
        Chart(
            f"Accuracy under the mask, for {name}.",
            "cycles of the mask",
            "accuracy",
            [Series(condition, cycles, mean, "joined") for condition, mean in conditions.items()],
            title=name,
        )
        for name, conditions in means.items()
    ]
    return [table], charts


def _pairs(setting: Setting) -> list[LetterPair]:
    return reicher_pairs(english().lexicon, _PAIRS_A_POSITION, setting.rng("masks", "items"))


def masked_superiority(setting: Setting) -> Claim:
    """Whether words and pseudowords beat a letter alone under a mask, at the size of `setting`."""
    pairs, conditions = _pairs(setting), (WORD, PSEUDOWORD, NONWORD, LETTER)
    scores = {n: {c: _accuracy(n, pairs, c, setting) for c in conditions} for n in OBSERVERS}
    names = {WORD: "a word", PSEUDOWORD: "a pseudoword", NONWORD: "a non-word"}
    names[LETTER] = "a letter alone"
    return Claim(
        "Words and pseudowords under a mask",
        "Reicher (1969); McClelland and Johnston (1977)",
        "When a brief display is masked, people see a letter better in a word than alone or among "
        "unrelated letters. They also see it better in a pronounceable pseudoword than alone.",
        _method(pairs, "each in a word, a pseudoword, a reordered non-word and alone"),
        [
            _leads(f"in {name}, the lead of {names[a]} over {names[b]}", score[a], score[b])
            for name, score in scores.items()
            for a, b in ((WORD, LETTER), (WORD, NONWORD), (PSEUDOWORD, LETTER))
        ],
        *_shown(scores),
    )


def constraint(setting: Setting) -> Claim:
    """Whether a context that allows few words helps no more than one that allows many."""
    pairs, conditions = constraint_pairs(english().lexicon), ("high", "low", LETTER)
    scores = {n: {c: _accuracy(n, pairs, c, setting) for c in conditions} for n in OBSERVERS}
    checks, contexts = [], [pair.contexts["low"] for pair in pairs]
    for name, score in scores.items():
        gaps = score["high"][_READ_AT] - score["low"][_READ_AT]
        checks += [
            # Without it, a network that ignores its words would pass.
            _leads(
                f"in {name}, the lead of low constraint over a letter alone",
                score["low"],
                score[LETTER],
                contexts,
            ),
            _level(
                f"in {name}, the lead of high over low constraint",
                gaps,
                _NO_ADVANTAGE * (score["low"] - score[LETTER])[_READ_AT].mean(),
                contexts,
            ),
        ]
    return Claim(
        "Stronger constraint brings no advantage",
        "Johnston (1978)",
        "People see a letter better in a word than alone, but no better when the other letters "
        "leave few words possible than when they leave many.",
        _method(
            pairs,
            f"each at one position of a context that allows at most {FEW} words and of one that "
            f"allows at least {MANY}, as near in frequency as the lexicon permits",
        )
        + f" Only {len(set(contexts))} contexts of low constraint serve the pairs, so those that "
        "share one count as one in the errors. By our choice, no advantage means surely under "
        f"{_NO_ADVANTAGE:.0%} of the lead of low constraint over a letter alone.",
        checks,
        *_shown(scores),
    )


def contextual_enhancement(setting: Setting) -> Claim:
    """Whether a context that comes early helps a letter whose own exposure stays the same."""
    pairs, conditions = _pairs(setting), (WORD, PSEUDOWORD)
    scores = {
        name: {
            f"{condition}, {timing}": _accuracy(name, pairs, condition, setting, timing == "early")
            for condition in conditions
            for timing in ("early", "together")
        }
        for name in OBSERVERS
    }
    return Claim(
        "Contextual enhancement",
        "Rumelhart and McClelland (1982)",
        "People see a letter better when the other letters of its word come on before it, though "
        "the letter itself is shown no longer. The same holds in a pronounceable pseudoword. "
        "(The 1982 simulations changed some of the model's parameters, and we keep those of 1981.)",
        _method(pairs, "with a context that comes with the letter, or is shown twice as long"),
        [
            _leads(
                f"in {name}, the gain from an early context in a {condition}",
                score[f"{condition}, early"],
                score[f"{condition}, together"],
            )
            for name, score in scores.items()
            for condition in conditions
        ],
        *_shown(scores),
    )
