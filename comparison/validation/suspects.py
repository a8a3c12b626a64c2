"""The faults that a mismatch may come from, each fitted to the draws by maximum likelihood.

A suspect is the model with one thing changed. Its gain, the mean log ratio of the changed law to
the posterior over the draws, is the part of their KL that the change accounts for.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, xlogy

from miasuite.comparison.judge.protocols import Law
from miasuite.comparison.settling.law import Settling
from miasuite.comparison.validation.details import DrawCensus
from miasuite.models.exact.elimination import order_for
from miasuite.models.exact.factor_law import FactorLaw
from miasuite.models.exact.partition import state_label
from miasuite.models.exact.tables import Factor, Tables, merged, total_at
from miasuite.support.arrays import Floats, log

TEMPERATURE, PRIOR, FACTOR = "temperature", "prior", "factor"
LETTER_NOISE, FEATURE_NOISE = "letter_noise", "feature_noise"
WORD_SHARES, LOST_MODE, STOPPED_EARLY = "word_shares", "lost_mode", "stopped_early"
IMPOSSIBLE_STATE, PERIODIC_CHAIN, NONWORD = "impossible_state", "periodic_chain", "nonword"

_OF_WORD_TERMS = {"word": PRIOR, "letters": LETTER_NOISE, "features": FEATURE_NOISE}
_SCALES = (-2.0, 60.0)
# In log odds, so that those scales reach far enough down.
_ODDS_STEP = 4.0
# The terms and the scopes that are fitted, of those that look the furthest off.
_MOST_FITTED = 3
# Times the gain of the word's own table, for a wider one to be a suspect.
_BEYOND_WORDS = 1.05
# Expected draws from which a table's entry is fitted by itself, and a value's absence means much.
_FITTED, _MISSED = 5, 20
# Table entries that the likelihood of draws of only some unknowns may take.
_PARTIAL = 1_500_000


@dataclass(frozen=True)
class Fault:
    """A change to the model that gives the draws. `where` names its terms, unknowns or states.

    `scale` multiplies the log factors concerned, and is 1 in the model. `estimate` is the fault in
    its own units. `explains` is its share of the KL that was measured.
    """

    kind: str
    where: str | None = None
    scale: float | None = None
    estimate: float | None = None
    explains: float | None = None


@dataclass(frozen=True, eq=False)
class Suspect:
    """A fault as fitted to the draws, and the `law` that it gives.

    `cost` is the log likelihood that its freedom could gain on right draws. `scope` is that of the
    one factor which it changes, and `is_table` says that it changes every entry at will.
    """

    fault: Fault
    gain: float
    cost: float
    law: Callable[[], Law]
    scope: tuple[int, ...] = ()
    is_table: bool = False


class Suspects:
    """Each `Suspect` for draws that are held to `tables`; with `has_words`, a word model's."""

    def __init__(self, tables: Tables, census: DrawCensus, has_words: bool) -> None:
        self._tables, self._census, self._has_words = tables, census, has_words
        terms = {name: list(filter(_varies, merged(each))) for name, each in tables.terms.items()}
        self._terms = {name: factors for name, factors in terms.items() if factors}
        self._law = self._changed([])
        self._fitted = self._fitted_terms()

    def __iter__(self) -> Iterator[Suspect]:
        if self._terms:
            yield self._scaled(Fault(TEMPERATURE), self._tables.factors)
        for name in self._fitted:
            kind = _OF_WORD_TERMS.get(name, FACTOR) if self._has_words else FACTOR
            where = f"all of `{name}`" if kind == FACTOR else None
            yield self._scaled(Fault(kind, where), self._terms[name])
        given = set(self._census.given)
        scopes = {
            each.scope for each in self._tables.factors if each.scope and {*each.scope} <= given
        }
        scopes |= {(column,) for column in given}
        tables = [self._table(scope, len(scopes)) for scope in sorted(scopes)]
        if self._has_words and 0 in given:
            # A table over the word and a letter takes up any error in the words, and some noise.
            least = tables[0].gain * _BEYOND_WORDS
            tables[1:] = [each for each in tables[1:] if 0 not in each.scope or each.gain > least]
        tables.sort(key=lambda each: each.cost - each.gain * self._census.effective)
        for table in tables[:_MOST_FITTED]:
            yield table
            yield from self._scaled_factor(table, len(scopes))
        yield from filter(None, map(self._lost, self._census.given))

    def nonword(self) -> Suspect:
        """Another prior for the last unit of the word pool. Its `scale` multiplies the odds."""
        last = np.arange(self._tables.columns[0].size) == self._tables.columns[0].size - 1
        found = self._scaled(Fault(NONWORD), [Factor((0,), _ODDS_STEP * last)])
        odds = np.exp(_ODDS_STEP * ((found.fault.scale or 0) - 1))
        return replace(found, fault=Fault(NONWORD, scale=float(odds)))

    def stopped_early(self, settling: Settling, last: int) -> Suspect:
        """The MIA network at the cycle, up to `last`, whose words are most like the draws'."""
        q, log_p = self._census.table((0,)), log(self._law.marginals[0])

        def gain(cycles: int) -> float:
            return float((q[q > 0] * (settling.law(cycles).log_word[q > 0] - log_p[q > 0])).sum())

        spread = np.unique(np.geomspace(1, last, 30).round().astype(int)).tolist()
        near = spread.index(max(spread, key=gain))
        low, high = spread[max(near - 1, 0)], spread[min(near + 1, len(spread) - 1)]
        best = max(np.unique(np.linspace(low, high, 60).round().astype(int)).tolist(), key=gain)
        fault = Fault(STOPPED_EARLY, estimate=best)
        return Suspect(fault, gain(best), 0.5, lambda: settling.law(best))

    def _fitted_terms(self) -> list[str]:
        """The terms that are worth a scale of their own: not the whole model, nor one factor."""
        own = _OF_WORD_TERMS if self._has_words else {}
        names = [name for name, each in self._terms.items() if len(each) > 1 and name not in own]

        def shift(name: str) -> float:
            """The term's squared z-score, as if its factors were independent."""
            moments = np.array([self._moments(each) for each in self._terms[name]]).sum(axis=0)
            return float(moments[0] ** 2 / max(moments[1], 1e-300))

        names = sorted(names, key=shift, reverse=True)[:_MOST_FITTED]
        return [*(name for name in own if name in self._terms), *names] * (len(self._terms) > 1)

    def _moments(self, factor: Factor) -> tuple[float, float]:
        """The draws' mean of a log factor less the exact one, and its exact variance."""
        p, values = self._law.marginal(factor.scope), _finite(factor.table)
        values = values - (p * values).sum()
        shift = (self._census.table(factor.scope) * values).sum()
        return float(shift), float((p * values**2).sum())

    def _changed(self, extra: Sequence[Factor]) -> FactorLaw:
        factors = merged([*self._tables.factors, *extra])
        return FactorLaw(self._tables.variables, factors, leading=[0] * self._has_words)

    def _scaled(self, fault: Fault, factors: Sequence[Factor]) -> Suspect:
        census = self._census
        direction = [Factor(each.scope, _finite(each.table)) for each in factors]

        def law(scale: float) -> FactorLaw:
            return self._changed([Factor(scope, (scale - 1) * table) for scope, table in direction])

        # Not `census.is_whole`: the law of a census may already be the marginal of its columns.
        if len(census.given) == len(self._tables.columns):
            mean = float((census.shares * total_at(direction, census.distinct)).sum())

            def gain(scale: float) -> float:
                return (scale - 1) * mean - law(scale).log_total + self._law.log_total
        else:
            named, rng = census.named(census.distinct), np.random.default_rng(0)

            def gain(scale: float) -> float:
                ratios = law(scale).completed(named, rng)[2] - census.log_p
                return float((census.shares * ratios).sum())

        scale = _best_scale(gain)
        return Suspect(replace(fault, scale=scale), gain(scale), 0.5, lambda: law(scale))

    def _table(self, scope: tuple[int, ...], among: int) -> Suspect:
        """Any table on this scope. The best is the draws' own shares, with the rare ones pooled."""
        p, q = np.maximum(self._law.marginal(scope), 1e-300), self._census.table(scope)
        is_own = np.maximum(p, q / 2) * self._census.effective >= _FITTED
        ratio = np.where(is_own, q / p, q[~is_own].sum() / max(p[~is_own].sum(), 1e-300))
        half = (is_own.sum() - is_own.all()) / 2
        fault = Fault(FACTOR, self._where(scope))
        return Suspect(
            Fault(WORD_SHARES) if self._has_words and scope == (0,) else fault,
            float(xlogy(q, ratio).sum()),
            float(half + 3 * np.sqrt(half) + np.log(among) + 2),
            lambda: self._changed([Factor(scope, log(ratio))]),
            scope,
            is_table=True,
        )

    def _scaled_factor(self, table: Suspect, among: int) -> Iterator[Suspect]:
        scope = table.scope
        owners = self._owners(scope)
        if all(name in self._fitted and len(self._terms[name]) == 1 for name in owners):
            return
        values = _finite(next(each.table for each in self._tables.factors if each.scope == scope))
        log_p, mean = log(self._law.marginal(scope)), (self._census.table(scope) * values).sum()

        def gain(scale: float) -> float:
            return float((scale - 1) * mean - logsumexp(log_p + (scale - 1) * values))

        scale = _best_scale(gain)
        yield Suspect(
            Fault(FACTOR, self._where(scope), scale),
            gain(scale),
            float(0.5 + np.log(among)),
            lambda: self._changed([Factor(scope, (scale - 1) * values)]),
            scope,
        )

    def _lost(self, column: int) -> Suspect | None:
        """The values of one column that were never drawn, if some of them should have been."""
        p, worth = self._law.marginal((column,)), self._census.effective
        is_lost = self._census.table((column,)) == 0
        missed = np.flatnonzero(is_lost & (p * worth >= _MISSED))
        if not len(missed):
            return None
        named = sorted(missed.tolist(), key=lambda value: -p[value])[:_MOST_FITTED]
        labels = [state_label([self._tables.columns[column]], [value]) for value in named]
        more = len(missed) - len(named)
        where = ", ".join(labels) + (f" and {more:,} more" if more else "")
        # Right draws miss some rare values too.
        unseen = p * worth * np.exp(-p * worth)
        return Suspect(
            Fault(LOST_MODE, where, estimate=float(p[missed].sum())),
            float(-np.log(max(p[~is_lost].sum(), 1e-300))),
            float(0.5 + unseen.sum() + np.sqrt((unseen * p * worth).sum())),
            lambda: self._changed([Factor((column,), np.where(is_lost, -np.inf, 0.0))]),
        )

    def _owners(self, scope: tuple[int, ...]) -> list[str]:
        """The terms that have a factor on this scope."""
        return [name for name, each in self._terms.items() if any(f.scope == scope for f in each)]

    def _where(self, scope: tuple[int, ...]) -> str:
        over = ", ".join(f"`{self._tables.columns[column].name}`" for column in scope)
        owners = self._owners(scope)
        terms = " or ".join(f"`{name}`" for name in owners)
        return over if terms in ("", over) else f"{terms} over {over}"


def most_distinct(tables: Tables, given: Sequence[int]) -> int:
    """How many distinct draws of these columns alone can be fitted, since the others are summed."""
    if len(given) == len(tables.columns):
        return np.iinfo(np.int64).max
    scopes = [[column for column in each.scope if column not in given] for each in tables.factors]
    return _PARTIAL // max(order_for(scopes, tables.columns)[1], 1)


def entries(tables: Tables) -> int:
    """The work of one law that has these tables."""
    scopes = [each.scope for each in tables.factors]
    return order_for(scopes, tables.columns)[1] + sum(prod(f.table.shape) for f in tables.factors)


def _best_scale(gain: Callable[[float], float]) -> float:
    found = minimize_scalar(
        lambda u: -gain(float(np.sinh(u))), bounds=np.arcsinh(_SCALES), options={"xatol": 1e-4}
    )
    return float(np.sinh(found.x))


def _finite(table: Floats) -> Floats:
    """The table with 0 for what it rules out, which stays ruled out at any scale."""
    return np.where(table > -np.inf, table, 0.0)


def _varies(factor: Factor) -> bool:
    return bool(np.ptp(factor.table[factor.table > -np.inf]) > 1e-9)
