"""Make examples/counterbalanced.csv from the built-in lexicon.

pip install pyspellchecker==0.9.1
python scripts/build_items.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
from spellchecker import SpellChecker

import miasuite
from miasuite.studies.claims.reicher import LETTER, reicher_pairs

PAIRS_A_POSITION = 20


def main() -> None:
    # Words that the lexicon lacks are still words to a reader, so none may be a pseudoword.
    english = {word.upper() for word in SpellChecker(language="en").word_frequency.dictionary}
    lexicon = miasuite.specification(4).lexicon
    pairs = reicher_pairs(lexicon, PAIRS_A_POSITION, np.random.default_rng(0), english)
    rows = [
        {
            "set": number,
            "condition": condition,
            "display": pair.shown(condition, target),
            "position": pair.position + 1,
            "target": target,
            "foil": foil,
            "lexicon": "no" if condition == LETTER else "yes",
        }
        for number, pair in enumerate(pairs, 1)
        for condition in pair.contexts
        for target, foil in (pair.letters, pair.letters[::-1])
    ]
    path = Path(__file__).parents[1] / "examples" / "counterbalanced.csv"
    pd.DataFrame(rows).to_csv(path, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
