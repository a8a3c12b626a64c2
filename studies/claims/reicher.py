"""Counterbalanced items for forced choice between two letters, made from a lexicon.

Both letters of a pair make a word with one context, and each is shown in turn. So a liking for
one letter, or for the commoner word, cancels, and guessing from the context gains nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations, pairwise, permutations
from typing import NamedTuple

import numpy as np

from miasuite.models.lexicon import Lexicon
from miasuite.support.arrays import Floats

WORD, PSEUDOWORD, NONWORD, LETTER = "word", "pseudoword", "non-word", "letter"
_VOWELS, _CONSONANTS = "AEIOU", "BCDFGHJKLMNPRSTVWZ"
# The words that a context allows: at most this many if it constrains strongly, at least if weakly.
FEW, MANY = 3, 8


class LetterPair(NamedTuple):
    """Two `letters` for one `position`, from 0, and by condition a context with `_` there."""

    position: int
    letters: tuple[str, str]
    contexts: dict[str, str]

    def shown(self, condition: str, letter: str) -> str:
        """The display of that condition, with `letter` at the probed position."""
        return _put(self.contexts[condition], self.position, letter)


def reicher_pairs(
    lexicon: Lexicon, each: int, rng: np.random.Generator, others: Collection[str] = ()
) -> list[LetterPair]:
    """Up to `each` pairs a position, in a word, a pseudoword, a non-word and alone.

    A pseudoword changes one letter of the context, a vowel for a vowel or a consonant for a
    consonant, so that each two neighbours stand at that place in some word. A non-word reorders
    the context so that the fewest do. Neither is in the lexicon or in `others`, and no word
    serves twice.
    """
    legal = {pair for word in lexicon.words for pair in enumerate(pairwise(word))}
    known, used = {*lexicon.words, *others}, set[str]()
    frames, found = list(_frames(lexicon).items()), defaultdict[int, list[LetterPair]](list)

    def illegal(context: str, position: int, letters: tuple[str, str]) -> list[int] | None:
        strings = [_put(context, position, letter) for letter in letters]
        if known.intersection(strings):
            return None
        return [len(set(enumerate(pairwise(string))) - legal) for string in strings]

    for index in rng.permutation(len(frames)):
        frame, completions = frames[index]
        position = frame.index("_")
        free = [each for each in completions if _put(frame, position, each) not in used]
        if len(free) < 2 or len(found[position]) == each:
            continue
        first, second = rng.choice(free, 2, replace=False).tolist()
        letters = (first, second)
        changed = [c for c in _changes(frame) if illegal(c, position, letters) == [0, 0]]
        mixed = {c: min(illegal(c, position, letters) or [0]) for c in _orders(frame, position)}
        if changed and max(mixed.values()) > 0:
            contexts = {
                WORD: frame,
                PSEUDOWORD: changed[rng.integers(len(changed))],
                NONWORD: max(mixed, key=mixed.__getitem__),
                LETTER: "_" * len(frame),
            }
            found[position].append(LetterPair(position, letters, contexts))
            used.update(_put(frame, position, letter) for letter in letters)
    return [pair for position in sorted(found) for pair in found[position]]


def constraint_pairs(lexicon: Lexicon) -> list[LetterPair]:
    """The same two letters at the same position, in a `high` and a `low` constraint, and alone.

    Of the contexts that fit, the two are taken whose words are nearest in log frequency.
    """
    contexts = defaultdict[tuple[int, tuple[str, str]], tuple[list[str], list[str]]](
        lambda: ([], [])
    )
    for frame, completions in _frames(lexicon).items():
        if len(completions) <= FEW or len(completions) >= MANY:
            for letters in combinations(sorted(completions), 2):
                contexts[frame.index("_"), letters][len(completions) >= MANY].append(frame)

    def log_counts(frame: str, letters: tuple[str, str]) -> Floats:
        return np.log([lexicon.counts[lexicon.index[frame.replace("_", c)]] for c in letters])

    pairs = []
    for (position, letters), (strong, weak) in contexts.items():
        gaps = [
            (np.abs(log_counts(high, letters) - log_counts(low, letters)).sum(), high, low)
            for high in strong
            for low in weak
        ]
        if gaps:
            _, high, low = min(gaps)
            shown = {"high": high, "low": low, LETTER: "_" * lexicon.length}
            pairs.append(LetterPair(position, letters, shown))
    return pairs


def _put(string: str, position: int, letter: str) -> str:
    return string[:position] + letter + string[position + 1 :]


def _frames(lexicon: Lexicon) -> dict[str, list[str]]:
    """Each word with one position blank, and the letters that make a word of it."""
    frames = defaultdict(list)
    for word in lexicon.words:
        for position, letter in enumerate(word):
            frames[_put(word, position, "_")].append(letter)
    return frames


def _changes(frame: str) -> Iterator[str]:
    for position, letter in enumerate(frame):
        if letter != "_":
            kind = _VOWELS if letter in _VOWELS else _CONSONANTS
            yield from (_put(frame, position, other) for other in kind if other != letter)


def _orders(frame: str, position: int) -> Iterator[str]:
    for order in map("".join, permutations(frame.replace("_", ""))):
        yield f"{order[:position]}_{order[position:]}"
