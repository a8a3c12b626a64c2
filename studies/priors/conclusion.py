"""What a comparison of priors or models shows, in sentences."""

from collections.abc import Sequence

from miasuite.studies.priors.contrasts import Contrast, Outcome
from miasuite.support.tables.table import listing

_SHOWN = 10


def conclude(results: Sequence[Outcome], contrasts: Sequence[Contrast], compares: str) -> str:
    """How far the posterior moves comes first: a word can collapse, and still be likeliest."""
    pairs = [(contrast, pair) for contrast in contrasts for pair in contrast.pairs]
    if not pairs:
        return f"Only one {compares} was given, so nothing is compared."
    contrast, pair = max(pairs, key=lambda each: round(each[1].total_variation, 12))
    sides = [
        r
        for r in results
        if r.display == contrast.display and r.prior in (pair.prior, pair.against)
    ]
    flipped = [each.display for each in contrasts if any(pair.flips for pair in each.pairs)]
    sentences = [
        f"The {compares} moves up to {pair.total_variation:.1%} of the posterior over words.",
        f"That is on {contrast.display}, where {', and '.join(map(_likeliest, sides))}.",
    ]
    if flipped:
        share = f"{len(flipped):,} of the {len(contrasts):,} displays: " * (len(contrasts) > 1)
        sentences.append(f"It changes the likeliest word on {share}{listing(flipped, _SHOWN)}.")
    reasons = dict.fromkeys(each.not_normalised for each in results if each.not_normalised)
    sentences += [f"No Bayes factor is given where {reason}." for reason in reasons]
    return " ".join(sentences)


def _likeliest(outcome: Outcome) -> str:
    word = f"{outcome.ties + 1:,} words tie" if outcome.ties else f"{outcome.best_word} leads"
    return f"{word} at {outcome.best_probability:.2g} under {outcome.prior}"
