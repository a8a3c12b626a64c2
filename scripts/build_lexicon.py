"""Derive the built-in lexicon, models/data/english.csv, from pyspellchecker's subtitle counts.

pip install pyspellchecker==0.9.1
python scripts/build_lexicon.py
"""

import codecs
from importlib.metadata import version
from pathlib import Path

from spellchecker import SpellChecker

SOURCE_VERSION = "0.9.1"
LENGTHS = range(3, 8)
WORDS_PER_LENGTH = 1200

# Slurs and obscenities among the frequent words (model-labelled), in ROT13 to spare the reader.
LEFT_OUT = """
    nff nffrf nffubyr onfgneq ovgpu ovgpurf obbo obbof pbpx penc penccl phag qvpx qbhpur snt
    shpx shpxrq shpxre shpxref shpxvat shpxf tbqqnza tbl tlc ubzb ubf wnc avttre avttref cvff
    cvffrq cvffrf cvffvat cevpx chffl funt fuvg fuvggl fyhg gvg gvgf gheq juber juberf jbt jbc
    lvq
"""


def main() -> None:
    if version("pyspellchecker") != SOURCE_VERSION:
        raise SystemExit(f"the lexicon is frozen at pyspellchecker {SOURCE_VERSION}")
    counts = SpellChecker(language="en").word_frequency.dictionary
    left_out = set(codecs.decode(LEFT_OUT, "rot13").split())
    words = [word for word in counts if word.isascii() and word.isalpha() and word not in left_out]
    words.sort(key=lambda word: (-counts[word], word))
    lines = ["word,count"]
    for length in LENGTHS:
        kept = [word for word in words if len(word) == length][:WORDS_PER_LENGTH]
        lines += [f"{word.upper()},{counts[word]}" for word in kept]
    target = Path(__file__).parents[1] / "models" / "data" / "english.csv"
    target.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
