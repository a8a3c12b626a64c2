"""What a posterior shows, and the result of `posterior`."""

from collections.abc import Mapping, Sequence
from heapq import nlargest

import numpy as np

from miasuite.models.exact.posterior import Posterior
from miasuite.models.exact.word_posterior import WordPosterior
from miasuite.reports.charts import draw_chart
from miasuite.reports.drawing import Figures
from miasuite.reports.summary import Passages, SummaryTable, likeliest
from miasuite.studies.claims.claim import Chart, Series
from miasuite.studies.claims.methods import PosteriorMarginals

_WORDS = 10
_BARS = 6


def marginals_figures(result: PosteriorMarginals) -> Figures:
    """The likeliest values of each pool."""
    quantity = "response probability" if result.log_evidence is None else "posterior probability"
    letters = {f"letter {place}": pool for place, pool in enumerate(result.letters, 1)}
    figures = {}
    for name, pool in {"word": result.words, **letters, **result.latents}.items():
        best = nlargest(_BARS, pool, key=pool.__getitem__)
        bars = Series("", best, [pool[value] for value in best])
        figures[name] = draw_chart(Chart("", name, quantity, [bars], bars=True))
    return figures


def marginals_summary(result: PosteriorMarginals) -> Passages:
    if result.log_evidence is None:
        yield f"{result.display}: the responses of {result.method}, which are not the posterior"
    else:
        model = result.provenance["settings"]["model"]
        is_normalised = "model" not in model and model["temperature"] == 1
        which = "" if is_normalised else " (the plain sum, not normalised over displays)"
        yield f"{result.display}: log evidence {result.log_evidence:.6f}{which}"
    yield from _marginals(result.words, result.letters)
    if result.latents:
        rows = [(name, likeliest(pool)) for name, pool in result.latents.items()]
        yield SummaryTable(["unknown", "likeliest values"], rows)


def word_posterior_summary(reference: WordPosterior) -> Passages:
    model = reference.specification
    evidence = f"log evidence {reference.log_evidence:.6f}"
    yield f"{reference.label}: {evidence if reference.is_posterior else 'the exact law at its end'}"
    yield from _marginals(
        dict(zip(model.words, reference.words.tolist(), strict=True)),
        [dict(zip(model.font.letters, row, strict=True)) for row in reference.letters.tolist()],
    )


def posterior_summary(exact: Posterior) -> Passages:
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
    yield SummaryTable(["unknown", "likeliest values"], rows)


def _marginals(words: Mapping[str, float], letters: Sequence[Mapping[str, float]]) -> Passages:
    yield SummaryTable(
        ["word", "probability"], nlargest(_WORDS, words.items(), key=lambda row: row[1])
    )
    rows = [(position, likeliest(pool)) for position, pool in enumerate(letters, 1)]
    yield SummaryTable(["position", "likeliest letters"], rows)
