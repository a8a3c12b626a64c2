"""The summaries of a model's parts. The first block of each is one line."""

from heapq import nlargest

import numpy as np

from miasuite.models.draws import Draws
from miasuite.models.font import Font
from miasuite.models.lexicon import Lexicon
from miasuite.models.specification import Specification
from miasuite.network.weights import Network
from miasuite.reports.blocks import Blocks, Table

_WORDS, _DRAWS = 10, 5


def lexicon_summary(lexicon: Lexicon) -> Blocks:
    yield f"{lexicon.name}: {len(lexicon.words):,} words of {lexicon.length} letters"
    rows = zip(lexicon.words, lexicon.counts, strict=True)
    yield Table(["commonest words", "count"], nlargest(_WORDS, rows, key=lambda row: row[1]))


def font_summary(font: Font) -> Blocks:
    yield f"{font.name}: {len(font.letters):,} letters of {len(font.features):,} features"
    patterns = ["".join("01"[has] for has in pattern[:64]) for pattern in font.patterns]
    title = "features" if len(font.features) <= 64 else "first 64 features"
    yield Table(["letter", title], list(zip(font.letters, patterns, strict=True)))


def specification_summary(specification: Specification) -> Blocks:
    numbers = {name.replace("_", " "): f"{x:g}" for name, x in specification.parameters.items()}
    model = {} if specification.model.is_standard else {"model": specification.model.name}
    settings = {"prior": specification.prior.name, **numbers, **model}
    words = next(lexicon_summary(specification.lexicon))
    yield "; ".join([str(words), *(f"{name} {value}" for name, value in settings.items())])
    rows = [("lexicon", words), ("font", next(font_summary(specification.font))), *settings.items()]
    yield Table(["part", "value"], rows)


def network_summary(network: Network) -> Blocks:
    positions, letters, words = network.letter_word.shape
    yield (
        f"{words:,} words, {positions} positions of {letters:,} letters; "
        f"temperature {network.temperature:g}, feedback {network.feedback:g}"
    )
    arrays = {n: getattr(network, n) for n in ("word_bias", "letter_word", "feature_letter")}
    rows = [(name, str(a.shape), float(a.min()), float(a.max())) for name, a in arrays.items()]
    yield Table(["weights", "shape", "least", "greatest"], rows)


def draws_summary(draws: Draws) -> Blocks:
    lengths = draws.chain_lengths
    how = "independent" if lengths is None else f"in {len(lengths):,} chains"
    weighted = "" if draws.log_weight is None else ", weighted"
    yield f"{len(draws):,} draws of {', '.join(draws.named)}; {how}{weighted}"
    columns = {**draws.named, "log_weight": draws.log_weight, "log_q": draws.log_q}
    first = {
        name: [np.array2string(np.ravel(v), threshold=32) if np.ndim(v) else v.item() for v in head]
        for name, values in columns.items()
        if values is not None and len(head := np.asarray(values)[:_DRAWS])
    }
    yield Table(["draw", *first], list(zip(range(_DRAWS), *first.values(), strict=False)))
