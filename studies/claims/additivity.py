"""Logistic additivity: do stimulus and context add up in log p(A) / p(B)?

The odds are those of the two letters themselves. Accuracy in a forced choice would not do: it
holds guesses, which break additivity even for the exact posterior.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, chdtrc, chdtri, logit, ndtri

from miasuite.models.display import Display
from miasuite.models.draws import Draws
from miasuite.models.specification import Specification
from miasuite.studies.claims.crossing import DEFAULT_BOUND, Crossing
from miasuite.studies.claims.methods import method_marginals
from miasuite.support.arrays import Bools, Floats
from miasuite.support.errors import InputError
from miasuite.support.progress import progress

# A condition counts when each letter was drawn this often: below it, log odds are not Gaussian.
LEAST_COUNT = 20
SIGNIFICANCE = 0.001
# An interaction under this, in a network that draws nothing, is rounding error.
ROUNDING = 1e-9
_BATCHES = 32
WITHIN, BEYOND, UNDECIDED = "within", "beyond", "undecided"
# The chance that the truth lies past one given end of an interval.
_TAIL = 0.005

# The log odds, their standard error, and the lowest and highest that the counts allow.
_Measured = tuple[float, float, float, float]


@dataclass(frozen=True)
class Equivalence:
    """Whether an interaction is shown to lie within `bound`, beyond it, or neither: its `outcome`.

    A test of significance rewards a noisy measurement with a pass. Here noise can only withhold
    one. `lower` and `upper` hold the true interaction of the measured conditions 99 times in 100.
    `unexplained` counts those that were not measured and that the additive fit does not account
    for; any of them withholds `within`.
    """

    outcome: str
    bound: float
    lower: float | None = None
    upper: float | None = None
    unexplained: int = 0


@dataclass(frozen=True, eq=False)
class Interaction:
    """How far log odds (context, level) are from additive. An unmeasured condition has NaN.

    log_odds: log p(A) / p(B), and `standard_error` its Monte Carlo error.
    interaction: the root mean square of what is left after the best additive fit.
    monte_carlo_error: the interaction that sampling alone is expected to leave.
    p_value: of the chi-square test of additivity; None without sampling.
    additive: whether no interaction was detected; None when too few conditions were measured.
    equivalence: whether the interaction is shown to be small.
    """

    log_odds: Floats
    standard_error: Floats
    conditions: int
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

    def condition(display: Display) -> _Measured:
        marginals = method_marginals(method, specification, display, **options)
        pool = marginals.log_letters[crossing.position]
        odds = pool[first] - pool[second]
        return odds, 0.0, odds, odds

    return _over_conditions(crossing, condition, bound)


def sampled_interaction(
    specification: Specification,
    crossing: Crossing,
    draw: Callable[[Display], Draws],
    bound: float = DEFAULT_BOUND,
) -> Interaction:
    """The interaction of a network that gives draws. `draw` needs a random stream a display."""
    pair = [specification.font.index[letter] for letter in crossing.letters]

    def condition(display: Display) -> _Measured:
        draws = draw(display)
        measured = drawn_log_odds(draws, crossing.position, *pair)
        assert draws.letters is not None
        counts = (draws.letters[:, crossing.position, None] == pair).sum(axis=0)
        return *measured, *plausible_log_odds(*counts)

    return _over_conditions(crossing, condition, bound)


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
    """Fit log odds = f(context) + g(level) to the measured conditions, and size up what is left.

    `ranges` (context, level, 2) holds the log odds that each condition's counts allow.
    """
    measured = np.isfinite(log_odds)
    contexts, levels = np.indices(log_odds.shape)
    whole = np.dstack([np.eye(len(log_odds))[contexts], np.eye(log_odds.shape[1])[levels]])
    design, values, errors = whole[measured], log_odds[measured], standard_error[measured]
    conditions = len(values)
    freedom = conditions - int(np.linalg.matrix_rank(design)) if conditions else 0
    if freedom == 0:
        unknown = Equivalence(UNDECIDED, bound)
        return Interaction(log_odds, standard_error, conditions, None, None, None, None, unknown)
    fit = np.linalg.pinv(design, rcond=1e-10)
    left_over = np.eye(conditions) - design @ fit
    size = float(np.sqrt(np.mean((left_over @ values) ** 2)))
    noise = (left_over * errors**2) @ left_over / conditions

    # A letter may be too rare to count just because of a huge interaction, so the fit must
    # predict each missing condition, to within the most that the bound would leave to one.
    reach = whole[~measured] @ fit
    unexplained = ~np.isclose(reach @ design, whole[~measured], atol=1e-6).all(axis=1)
    if ranges is not None:
        spread, room = np.sqrt(reach**2 @ errors**2), bound * np.sqrt(conditions)
        unexplained |= contradicted(reach @ values, spread, ranges[~measured], room)
    equivalence = equivalence_of(size, noise, bound, int(unexplained.sum()))

    p_value, additive = None, bool(size < ROUNDING * max(1.0, np.abs(values).max()))
    if errors.any():
        effects = np.linalg.lstsq(design / errors[:, None], values / errors, rcond=1e-10)[0]
        p_value = float(chdtrc(freedom, (((values - design @ effects) / errors) ** 2).sum()))
        additive = p_value >= SIGNIFICANCE
    chance = float(np.sqrt(noise.trace()))
    return Interaction(
        log_odds, standard_error, conditions, size, chance, p_value, additive, equivalence
    )


def _over_conditions(
    crossing: Crossing, condition: Callable[[Display], _Measured], bound: float
) -> Interaction:
    table = np.empty((len(crossing.contexts), len(crossing.levels), 4))
    with progress("Stimulus × context", table[..., 0].size) as advance:
        for context, level in np.ndindex(table.shape[:2]):
            table[context, level] = condition(crossing.displays[context][level])
            advance(1)
    return interaction_of(table[..., 0], table[..., 1], bound, table[..., 2:])


def equivalence_of(size: float, noise: Floats, bound: float, unexplained: int) -> Equivalence:
    """The interval for ‖θ‖, given `size` = ‖θ + ε‖ with ε Gaussian of the covariance `noise`.

    Upper end: the length is at least its part along θ, which is ‖θ‖ plus one Gaussian. Lower end:
    it is at most ‖θ‖ + ‖ε‖, and ‖ε‖² is near a scaled chi-square (Satterthwaite).
    """
    lower = upper = size
    if noise.any():
        variances = np.linalg.eigvalsh(noise)
        scale = (variances**2).sum() / variances.sum()
        lower = max(0.0, size - float(np.sqrt(scale * chdtri(variances.sum() / scale, _TAIL))))
        upper = size - float(ndtri(_TAIL) * np.sqrt(variances.max()))
    within = upper <= bound and not unexplained
    outcome = BEYOND if lower > bound else WITHIN if within else UNDECIDED
    return Equivalence(outcome, bound, lower, upper, unexplained)


def plausible_log_odds(a: int, b: int) -> tuple[float, float]:
    """The range of log odds that two counts allow, however small they are (Clopper-Pearson)."""
    return (
        float(logit(betaincinv(a, b + 1, _TAIL))) if a else -np.inf,
        -float(logit(betaincinv(b, a + 1, _TAIL))) if b else np.inf,
    )


def contradicted(predicted: Floats, error: Floats, ranges: Floats, room: float) -> Bools:
    """Which predictions (condition,) lie further than `room` and their `error` outside `ranges`."""
    outside = np.maximum(ranges[:, 0] - predicted, predicted - ranges[:, 1])
    return np.asarray(outside > room - ndtri(_TAIL) * error)
