"""The summaries of the model's parts, and of its posteriors. A part's first block is one line."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from heapq import nlargest
from typing import TYPE_CHECKING, Any

import numpy as np

from miasuite.reports.blocks import Blocks, Table, likeliest

if TYPE_CHECKING:
    from miasuite.comparison.claims.methods import Posterior
    from miasuite.models.display import Display
    from miasuite.models.draws import Draws
    from miasuite.models.exact.model_reference import AnyReference
    from miasuite.models.exact.posterior import Exact
    from miasuite.models.font import Font
    from miasuite.models.lexicon import Lexicon
    from miasuite.models.specification import Specification
    from miasuite.network.weights import Network

_WORDS, _DRAWS = 10, 5


def _display(display: Display) -> Blocks:
    yield repr(display.text)
    stages = getattr(display, "stages", None)
    if stages:
        yield Table(["shown", "cycles"], [(each.text, cycles) for each, cycles in stages.parts])
        return
    kinds = (display.present, display.absent, ~display.observed)
    counts = np.sum(kinds, axis=2).T.tolist()
    header = ["position", "features present", "absent", "unobserved"]
    yield Table(header, [[position, *row] for position, row in enumerate(counts, 1)])


def _lexicon(lexicon: Lexicon) -> Blocks:
    yield f"{lexicon.name}: {len(lexicon.words):,} words of {lexicon.length} letters"
    rows = zip(lexicon.words, lexicon.counts, strict=True)
    yield Table(["commonest words", "count"], nlargest(_WORDS, rows, key=lambda row: row[1]))


def _font(font: Font) -> Blocks:
    yield f"{font.name}: {len(font.letters):,} letters of {len(font.features):,} features"
    patterns = ["".join("01"[has] for has in pattern[:64]) for pattern in font.patterns]
    title = "features" if len(font.features) <= 64 else "first 64 features"
    yield Table(["letter", title], list(zip(font.letters, patterns, strict=True)))


def _specification(specification: Specification) -> Blocks:
    numbers = {name.replace("_", " "): f"{x:g}" for name, x in specification.parameters.items()}
    model = {} if specification.model is None else {"model": specification.model.name}
    settings = {"prior": specification.prior.name, **numbers, **model}
    words = next(_lexicon(specification.lexicon))
    yield "; ".join([str(words), *(f"{name} {value}" for name, value in settings.items())])
    rows = [("lexicon", words), ("font", next(_font(specification.font))), *settings.items()]
    yield Table(["part", "value"], rows)


def _network(network: Network) -> Blocks:
    positions, letters, words = network.letter_word.shape
    yield (
        f"{words:,} words, {positions} positions of {letters:,} letters; "
        f"temperature {network.temperature:g}, feedback {network.feedback:g}"
    )
    arrays = {n: getattr(network, n) for n in ("word_bias", "letter_word", "feature_letter")}
    rows = [(name, str(a.shape), float(a.min()), float(a.max())) for name, a in arrays.items()]
    yield Table(["weights", "shape", "least", "greatest"], rows)


def _draws(draws: Draws) -> Blocks:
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


def _marginals(words: Mapping[str, float], letters: Sequence[Mapping[str, float]]) -> Blocks:
    yield Table(["word", "probability"], nlargest(_WORDS, words.items(), key=lambda row: row[1]))
    rows = [(position, likeliest(pool)) for position, pool in enumerate(letters, 1)]
    yield Table(["position", "likeliest letters"], rows)


def _posterior(result: Posterior) -> Blocks:
    if result.log_evidence is None:
        yield f"{result.display}: the responses of {result.method}, which are not the posterior"
    else:
        model = result.provenance["settings"]["model"]
        is_plain = "model" not in model and model["temperature"] == 1
        which = "" if is_plain else " (the plain sum, not normalised over displays)"
        yield f"{result.display}: log evidence {result.log_evidence:.6f}{which}"
    yield from _marginals(result.words, result.letters)
    if result.latents:
        rows = [(name, likeliest(pool)) for name, pool in result.latents.items()]
        yield Table(["unknown", "likeliest values"], rows)


def _reference(reference: AnyReference) -> Blocks:
    model = reference.specification
    yield f"{reference.label}: log evidence {reference.log_evidence:.6f}"
    yield from _marginals(
        dict(zip(model.words, reference.words.tolist(), strict=True)),
        [dict(zip(model.font.letters, row, strict=True)) for row in reference.letters.tolist()],
    )


def _exact(exact: Exact) -> Blocks:
    yield f"The exact posterior: log evidence {exact.log_evidence:.6f}"
    rows = [
        (
            f"{name}{list(index) or ''}",
            ", ".join(
                f"P({exact.values[name][value]}) = {p[index][value]:.4f}"
                for value in np.argsort(-p[index], kind="stable")[:4]
            ),
        )
        for name, p in exact.marginals.items()
        for index in np.ndindex(p.shape[:-1])
    ]
    yield Table(["unknown", "likeliest values"], rows)


PARTS: dict[str, Callable[[Any], Blocks]] = {
    "Display": _display,
    "Draws": _draws,
    "Font": _font,
    "Lexicon": _lexicon,
    "Network": _network,
    "Specification": _specification,
}
POSTERIORS: dict[str, Callable[[Any], Blocks]] = {
    "Exact": _exact,
    "ModelReference": _reference,
    "Posterior": _posterior,
    "Reference": _reference,
}
