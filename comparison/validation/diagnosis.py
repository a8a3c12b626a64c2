"""Why the draws are off. A fault is named only if, with it allowed for, little error is left."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from miasuite.comparison.judge.blind_spot import TOLERANCES
from miasuite.comparison.judge.dependence import PERIODIC
from miasuite.comparison.judge.guards import PASS
from miasuite.comparison.judge.protocols import Drawn, Law
from miasuite.comparison.judge.verdict import LOCAL, MISMATCH, UNEVEN_WEIGHTS, Judgement, judge
from miasuite.comparison.settling.law import exact_settling
from miasuite.comparison.validation.details import DrawCensus
from miasuite.comparison.validation.suspects import (
    FACTOR,
    FEATURE_NOISE,
    IMPOSSIBLE_STATE,
    LETTER_NOISE,
    LOST_MODE,
    NONWORD,
    PERIODIC_CHAIN,
    PRIOR,
    TEMPERATURE,
    WORD_SHARES,
    Fault,
    Suspect,
    Suspects,
    entries,
    most_distinct,
)
from miasuite.models.draws import NamedDraws
from miasuite.models.exact.partition import state_label
from miasuite.models.exact.posterior import Posterior
from miasuite.models.exact.tables import Factor, Tables
from miasuite.models.exact.word_posterior import WordPosterior
from miasuite.support.limits import DEFAULT_MAX_CYCLES

# The share of the measured KL that a fault must explain, and the log likelihood by which it must
# beat another that is to go unnamed.
_ENOUGH, _MARGIN = 0.9, 5.0
_FEWEST_DRAWS, _MOST_ENTRIES, _MOST_NAMED = 200, 10_000_000, 3
# Longer displays take too long to settle exactly, for the sake of one suspect.
_SETTLED_LENGTH = 4
# The share of the draws that may stray into a region which is still called lost.
_STRAYS = 1e-4


def faults_of(
    target: Posterior,
    census: DrawCensus,
    judgement: Judgement,
    tolerance: float,
    rng: np.random.Generator,
) -> list[Fault]:
    """The faults behind a mismatch: none, one, or a few that these draws cannot tell apart."""
    if judgement.dependence and judgement.dependence.kind == PERIODIC:
        return [Fault(PERIODIC_CHAIN, estimate=judgement.dependence.lag)]
    if judgement.verdict != MISMATCH or judgement.cause == UNEVEN_WEIGHTS:
        return []
    tables = _tables(target)
    if np.isneginf(census.log_p).any():
        return [_impossible(tables, census)]
    chains = judgement.diagnostics
    thinning = max(1, round(chains.draws / chains.ess)) if chains else 1
    step = max(thinning, -(-len(census.distinct) // max(most_distinct(tables, census.given), 1)))
    if step > 1:
        worth = census.effective * thinning / step
        census = DrawCensus.of(target.law, census.draws, worth, rng, step)
    if census.effective < _FEWEST_DRAWS or entries(tables) > _MOST_ENTRIES:
        return []

    best, *rivals = _best(target, tables, census, tolerance)
    # What can fit any draws at all explains nothing.
    is_free = best.is_table and {*best.scope} == {*census.given}
    if is_free or (len(census.distinct) == 2 and best.fault.kind != LOST_MODE):
        return []
    gain = best.gain - best.cost / census.effective
    share = _explained(gain, best.law(), census.draws, tolerance, rng)
    # Where one unknown all but marks a mode, a factor on it all but mimics the mode's loss.
    if share < _ENOUGH or best.fault.kind == FACTOR:
        lost = _lost_region(census, tolerance, rng)
        if share < _ENOUGH or any((each.explains or 0) > share for each in lost):
            return lost
    return [_in_own_units(replace(each.fault, explains=share), target) for each in (best, *rivals)]


def _best(target: Posterior, tables: Tables, census: DrawCensus, tolerance: float) -> list[Suspect]:
    """The likeliest suspect, and then any that is about as likely and says something else."""
    suspects = Suspects(tables, census, isinstance(target, WordPosterior))

    def score(each: Suspect) -> float:
        return each.gain * census.effective - each.cost

    found = [e for e in suspects if e.fault.kind != TEMPERATURE or (e.fault.scale or 0) > 0]
    if isinstance(target, WordPosterior) and target.specification.has_nonword:
        found.append(suspects.nonword())
    is_in_words = max(found, key=score).fault.kind in (PRIOR, WORD_SHARES, LOST_MODE)
    if (
        is_in_words
        and 0 in census.given
        and target.is_standard
        and len(target.law.columns) - 1 <= _SETTLED_LENGTH
        and (settling := exact_settling(target))
        and (last := settling.first_cycle_below(tolerance, DEFAULT_MAX_CYCLES))
    ):
        found.append(suspects.stopped_early(settling, last))

    best, *others = sorted(found, key=score, reverse=True)
    named = {(best.fault.kind, best.scope): best}
    for each in (each for each in others if score(each) > score(best) - _MARGIN):
        # A free table, or a part of a word model's term, can mimic what a simpler fault does.
        is_within = best.is_table and {*best.scope} < {*each.scope}
        is_mimic = is_within or (each.is_table and not best.is_table)
        if not is_mimic and not (
            isinstance(target, WordPosterior) and each.fault.kind == FACTOR != best.fault.kind
        ):
            named.setdefault((each.fault.kind, each.scope), each)
    return list(named.values())[:_MOST_NAMED]


def _explained(
    gain: float, law: Law, draws: Drawn, tolerance: float, rng: np.random.Generator
) -> float:
    """The gain, as a share of itself and the error that is still found against the changed law;
    or 0, if that error is more than a match could hide."""
    if gain <= tolerance:
        return 0.0
    after = judge(law, draws, tolerance, rng, LOCAL)
    left = [after.kl.estimate, after.surest_kl.estimate * (after.surest_kl.lower > 0)]
    if after.fine_cells and after.fine_cells.outcome != PASS:
        left.append(after.fine_cells.estimate)
    is_small = after.surest_kl.lower <= TOLERANCES * tolerance
    return float(gain / (gain + max(left))) if is_small else 0.0


def _lost_region(census: DrawCensus, tolerance: float, rng: np.random.Generator) -> list[Fault]:
    """A mode that no one value marks: the states beyond all the draws, in the direction in which
    the marginals fall short. It explains the mismatch if exact draws from it mend the others."""
    law, count = census.law, len(census.kind)
    if census.weights is not None:
        return []
    short = {column: law.marginals[column] - census.table((column,)) for column in census.given}

    def depth(states: np.ndarray) -> np.ndarray:
        return np.asarray(sum(each[states[:, column]] for column, each in short.items()))

    edge = np.quantile(depth(census.states), 1 - _STRAYS, method="higher") + 1e-9
    exact = law.draw_states(count, rng)
    is_lost = depth(exact) > edge
    share = float(is_lost.mean())
    if not 20 * _STRAYS < share < 0.99:
        return []
    mended = np.where(is_lost[:, None], exact, census.states[rng.permutation(count)])
    draws = NamedDraws(census.named(mended))
    # The error that is left lies among the sampler's own draws, which were diluted.
    explained = _explained(-np.log1p(-share) * (1 - share), law, draws, tolerance, rng)
    marks = sorted(short, key=lambda column: -short[column].max())[:_MOST_NAMED]
    label = state_label([law.columns[c] for c in marks], [int(short[c].argmax()) for c in marks])
    fault = Fault(LOST_MODE, f"the states around {label}", estimate=share, explains=explained)
    return [fault] if explained >= _ENOUGH else []


def _impossible(tables: Tables, census: DrawCensus) -> Fault:
    is_impossible = np.isneginf(census.log_p)
    state = census.distinct[np.where(is_impossible, census.shares, -1.0).argmax()]
    where = census.label(state)
    for name, factors in tables.terms.items():
        for each in (each for each in factors if {*each.scope} <= {*census.given}):
            if np.isneginf(each.at(state[None])).all():
                columns = [tables.columns[column] for column in each.scope]
                label = state_label(columns, state[list(each.scope)].tolist())
                where = f"{label}, which `{name}` rules out"
    return Fault(IMPOSSIBLE_STATE, where, estimate=float(census.shares[is_impossible].sum()))


def _tables(target: Posterior) -> Tables:
    """The terms of the target's law, each over the temperature."""
    scaled = {
        name: [Factor(scope, table / target.temperature) for scope, table in each]
        for name, each in target.tables.terms.items()
    }
    return replace(target.tables, terms=scaled)


def _in_own_units(fault: Fault, target: Posterior) -> Fault:
    """A scale as the temperature, the prior's exponent or the reliability that it stands for."""
    if fault.scale is None:
        return fault
    if fault.kind == TEMPERATURE:
        return replace(fault, estimate=target.temperature / fault.scale)
    if not isinstance(target, WordPosterior):
        return fault
    model = target.specification
    if fault.kind == NONWORD:
        estimate = expit(logit(model.nonword_probability) + model.temperature * np.log(fault.scale))
    elif target.is_standard and fault.kind == PRIOR:
        estimate = fault.scale
    elif target.is_standard and fault.kind == LETTER_NOISE:
        others = np.log(len(model.font.letters) - 1)
        estimate = expit(fault.scale * (logit(model.letter_reliability) + others) - others)
    elif target.is_standard and fault.kind == FEATURE_NOISE:
        estimate = expit(fault.scale * logit(model.feature_reliability))
    else:
        return fault
    return replace(fault, estimate=float(estimate))
