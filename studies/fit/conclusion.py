"""A fit's conclusion in sentences, which claim no more than the trials show."""

from collections.abc import Mapping

from miasuite.studies.fit.clusters import MIN_ITEMS
from miasuite.studies.fit.fit import Summary
from miasuite.studies.fit.loo import Difference
from miasuite.support.tables.table import listing

_SHOWN = 6


def conclude(fits: Mapping[str, Summary], differences: list[Difference], items: int) -> list[str]:
    """`fits` are in their ranking. The sentence that names the best also says what to distrust."""
    best = next(iter(fits))
    against = [each for each in differences if each.better == best]
    beaten = [each.worse for each in against if each.separated]
    tied = [each.worse for each in against if not each.separated]
    unreliable = [name for name, fit in fits.items() if not fit.reliable]

    caveats = [f"the fit is unreliable for {_listed(unreliable, 'and')}"] * bool(unreliable)
    if items < MIN_ITEMS:  # which makes every fit unreliable
        caveats = [f"the items are too few to tell ({items}, and it takes {MIN_ITEMS})"]
    if fits[best].misses_a_check:
        caveats.append(f"{best} fails a predictive check, so it does not describe these trials")
    but = ", and ".join(caveats)

    if not against:
        return [f"Only {best} was fitted, so nothing is compared{f'; {but}' * bool(but)}."]
    if items < MIN_ITEMS:
        return [f"No prior is separated from another: {but}."]
    claim = f"The prior {best} ranks first over {items:,} items"
    claim += f", and predicts them clearly better than {_listed(beaten, 'and')}" * bool(beaten)
    sequel = [f"The data cannot separate it from {_listed(tied, 'or')}."] * bool(tied)
    return [f"{claim}{f'; but {but}' * bool(but)}.", *sequel]


def measured_and_assumed(fits: Mapping[str, Summary], temperature: float) -> list[str]:
    """For responses. A perceiver raises its prior to the power 1 / T, so they cannot show both."""
    measured = ""
    if name := next((name for name in fits if "exponent" in fits[name].parameters), None):
        found = fits[name].parameters["exponent"]
        mean, lower, upper = (x / temperature for x in (found.mean, found.lower, found.upper))
        measured = f", which {name} measures as {mean:.2f} (95%: {lower:.2f} to {upper:.2f})"
    best = next(iter(fits.values()))
    fixed = [f"{name} {value:g}" for name, value in best.fixed.items()]
    return [
        f"Responses show only a prior's exponent over the temperature{measured}.",
        f"The temperature was assumed to be {temperature:g}: half the exponent at half the "
        "temperature would weigh the words alike.",
        *[f"Also assumed: {listing(fixed, _SHOWN)}."] * bool(fixed),
    ]


def _listed(names: list[str], joint: str) -> str:
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
