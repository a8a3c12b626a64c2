"""A fit's conclusion in sentences, which claim no more than the trials show."""

from collections.abc import Mapping

from miasuite.comparison.fits.clusters import MIN_ITEMS
from miasuite.comparison.fits.fit import Summary
from miasuite.comparison.fits.loo import Difference
from miasuite.support.tables.table import listing

_SHOWN = 6


def conclude(fits: Mapping[str, Summary], differences: list[Difference], items: int) -> list[str]:
    """`fits` are in their ranking. The sentence that names the best also says what to distrust."""
    best = next(iter(fits))
    against = [each for each in differences if each.better == best]
    beaten = [each.worse for each in against if each.separated]
    tied = [each.worse for each in against if not each.separated]
    unreliable = [name for name, fit in fits.items() if not fit.reliable]

    claim, sequel, caveats = f"Only {best} was fitted, so nothing is compared", [], []
    if items < MIN_ITEMS:
        claim = "No prior is separated from another" if against else claim
        caveats.append(
            f"there are too few items to tell what holds for others ({items}, and it takes {MIN_ITEMS})"
        )
    elif against:
        claim = f"The prior {best} ranks first over {items:,} items"
        claim += f", and predicts them clearly better than {_listed(beaten, 'and')}" * bool(beaten)
        sequel = [f"The data cannot separate it from {_listed(tied, 'or')}."] * bool(tied)
    if unreliable and items >= MIN_ITEMS:
        caveats.append(f"the fit is unreliable for {_listed(unreliable, 'and')}")
    if fits[best].misses_a_check:
        caveats.append(f"{best} fails a predictive check, so it does not describe these trials")
    joint = "; but " if against and items >= MIN_ITEMS else "; "
    return [claim + (joint + ", and ".join(caveats)) * bool(caveats) + ".", *sequel]


def measured_and_assumed(fits: Mapping[str, Summary], temperature: float) -> list[str]:
    """For responses. A perceiver raises its prior to the power 1 / T, so they cannot show both."""
    best, measured = next(iter(fits.values())), ""
    for name, fit in fits.items():
        if (found := fit.parameters.get("exponent")) and not measured:
            mean, lower, upper = (x / temperature for x in (found.mean, found.lower, found.upper))
            measured = f", which {name} measures as {mean:.2f} (95%: {lower:.2f} to {upper:.2f})"
    fixed = [f"{name} {value:g}" for name, value in best.fixed.items()]
    return [
        f"Responses show only a prior's exponent over the temperature{measured}.",
        f"The temperature was assumed to be {temperature:g}: half the exponent at half the "
        "temperature would weigh the words alike.",
        *[f"Also assumed: {listing(fixed, _SHOWN)}."] * bool(fixed),
    ]


def _listed(names: list[str], joint: str) -> str:
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
