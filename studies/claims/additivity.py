"""Logistic additivity: do stimulus and context add up in log p(A) / p(B)?

The odds are those of the two letters themselves. Accuracy in a forced choice would not do: it
holds guesses, which break additivity even for the exact posterior.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from miasuite.comparison.settling.law import exact_settling
from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.exact.word_posterior import posterior_of
from miasuite.models.specification import Specification
from miasuite.studies.claims.crossing import DEFAULT_BOUND, Crossing
from miasuite.studies.claims.equivalence import (
    UNDECIDED,
    Equivalence,
    contradicted,
    equivalence_of,
    plausible_log_odds,
)
from miasuite.studies.claims.methods import method_marginals
from miasuite.support.arrays import Floats
from miasuite.support.errors import InputError
from miasuite.support.progress import progress

# A cell counts when each letter was drawn this often: below it, log odds are far from Gaussian.
LEAST_COUNT = 20
SIGNIFICANCE = 0.001
# An interaction under this, in a network that draws nothing, is rounding error.
ROUNDING = 1e-9
_BATCHES = 32

# The log odds, their standard error, and the lowest and highest that the counts allow.
_Cell = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Interaction:
    """Arrays have shape (context, level), with NaN in a cell that could not be measured.

    log_odds: log p(A) / p(B), and `standard_error` its Monte Carlo error.
    interaction: the root mean square of what is left after the best additive fit.
    monte_carlo_error: the interaction that sampling alone is expected to leave.
    p_value: of the chi-square test of additivity; None without sampling.
    additive: whether no interaction was detected; None when too few cells were measured to tell.
    equivalence: whether the interaction is shown to be small.
    """

    log_odds: Floats
    standard_error: Floats
    cells: int
    interaction: float | None
    monte_carlo_error: float | None
    p_value: float | None
    additive: bool | None
    equivalence: Equivalence


def computed_interaction(
    specification: Specification,
    crossing: Crossing,
    method: str,
    bound: float = DEFAULT_BOUND,
    **options: int,
) -> Interaction:
    """The interaction of the `method`, which gives probabilities and is run with `options`."""
    first, second = (specification.font.index[letter] for letter in crossing.letters)

    def cell(display: Display) -> _Cell:
        marginals = method_marginals(method, specification, display, **options)
        pool = marginals.log_letters[crossing.position]
        odds = pool[first] - pool[second]
        return odds, 0.0, odds, odds

    return _over_cells(crossing, cell, bound)


def sampled_interaction(
    specification: Specification,
    crossing: Crossing,
    draw: Callable[[Display], Draws],
    bound: float = DEFAULT_BOUND,
) -> Interaction:
    """The interaction of a network that gives draws. `draw` needs a random stream a display."""
    pair = [specification.font.index[letter] for letter in crossing.letters]

    def cell(display: Display) -> _Cell:
        draws = draw(display)
        measured = drawn_log_odds(draws, crossing.position, *pair)
        assert draws.letters is not None
        counts = (draws.letters[:, crossing.position, None] == pair).sum(axis=0)
        return *measured, *plausible_log_odds(*counts)

    return _over_cells(crossing, cell, bound)


def drawn_log_odds(draws: Draws, position: int, first: int, second: int) -> tuple[float, float]:
    """The log ratio of two letters' counts, and its standard error by the delta method."""
    if draws.letters is None:
        raise InputError("additivity is about letters, and this sampler gives words only")
    is_first, is_second = (draws.letters[:, position] == letter for letter in (first, second))
    a, b = is_first.sum(), is_second.sum()
    if min(a, b) < LEAST_COUNT:
        return np.nan, np.nan
    influence = is_first / a - is_second / b
    if draws.chain_lengths is not None:
        # Successive states are alike, so it is long stretches that are independent.
        influence = np.array([part.sum() for part in np.array_split(influence, _BATCHES)])
    variance = (influence**2).sum() * len(influence) / (len(influence) - 1)
    return float(np.log(a / b)), float(np.sqrt(max(variance, 1 / a + 1 / b)))


def interaction_of(
    log_odds: Floats,
    standard_error: Floats,
    bound: float = DEFAULT_BOUND,
    ranges: Floats | None = None,
) -> Interaction:
    """Fit log odds = f(context) + g(level) to the measured cells, and size up what is left.

    `ranges` (context, level, 2) holds the log odds that each cell's counts allow.
    """
    measured = np.isfinite(log_odds)
    contexts, levels = np.indices(log_odds.shape)
    whole = np.dstack([np.eye(len(log_odds))[contexts], np.eye(log_odds.shape[1])[levels]])
    design, values, errors = whole[measured], log_odds[measured], standard_error[measured]
    cells = len(values)
    freedom = cells - int(np.linalg.matrix_rank(design)) if cells else 0
    if freedom == 0:
        unknown = Equivalence(UNDECIDED, bound)
        return Interaction(log_odds, standard_error, cells, None, None, None, None, unknown)
    fit = np.linalg.pinv(design, rcond=1e-10)
    left_over = np.eye(cells) - design @ fit
    size = float(np.sqrt(np.mean((left_over @ values) ** 2)))
    noise = (left_over * errors**2) @ left_over / cells

    # A letter may be too rare to count just because of a huge interaction, so the fit must
    # predict each missing cell, to within the most that the bound would leave to one cell.
    reach = whole[~measured] @ fit
    unexplained = ~np.isclose(reach @ design, whole[~measured], atol=1e-6).all(axis=1)
    if ranges is not None:
        spread, room = np.sqrt(reach**2 @ errors**2), bound * np.sqrt(cells)
        unexplained |= contradicted(reach @ values, spread, ranges[~measured], room)
    equivalence = equivalence_of(size, noise, bound, int(unexplained.sum()))

    p_value, additive = None, bool(size < ROUNDING * max(1.0, np.abs(values).max()))
    if errors.any():
        effects = np.linalg.lstsq(design / errors[:, None], values / errors, rcond=1e-10)[0]
        p_value = float(chdtrc(freedom, (((values - design @ effects) / errors) ** 2).sum()))
        additive = p_value >= SIGNIFICANCE
    chance = float(np.sqrt(noise.trace()))
    return Interaction(
        log_odds, standard_error, cells, size, chance, p_value, additive, equivalence
    )


def cycles_for_crossing(
    specification: Specification, crossing: Crossing, trials: int, max_cycles: int
) -> int:
    """Cycles after which so many trials cannot tell MIA from the posterior on any of the displays.

    A KL of 0.05 / trials moves a chi-square statistic by 0.1 at most.
    """
    needed = 1
    for display in (display for row in crossing.displays for display in row):
        settling = exact_settling(posterior_of(specification, display))
        if settling is None:
            raise InputError("this model is too large to work out when it settles: give --cycles N")
        cycles = settling.first_cycle_below(0.05 / trials, max_cycles)
        if cycles is None:
            raise InputError(
                f"the network has not settled on {display.text} by cycle {max_cycles:,}: raise "
                "--max-cycles, or give --cycles N to measure it unsettled"
            )
        needed = max(needed, cycles)
    return needed


def _over_cells(crossing: Crossing, cell: Callable[[Display], _Cell], bound: float) -> Interaction:
    table = np.empty((len(crossing.contexts), len(crossing.levels), 4))
    with progress("Stimulus × context", table[..., 0].size) as advance:
        for context, level in np.ndindex(table.shape[:2]):
            table[context, level] = cell(crossing.displays[context][level])
            advance(1)
    return interaction_of(table[..., 0], table[..., 1], bound, table[..., 2:])
